package yamlfile

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/txnsim/txnsim/internal/suggest"
)

// The functions in this file return values for Field.Read.

// NewStringReader returns a reader that stores a scalar in s.
func NewStringReader(s *string) func(Node) error {
	return func(n Node) error {
		*s = n.Text()
		if n.node.Kind != yaml.ScalarNode {
			return fmt.Errorf("expected a scalar, got %s", n.describeKind())
		}
		return nil
	}
}

// NewChoiceReader returns a reader that stores the lower-cased value in s, and rejects one that is not in choices.
func NewChoiceReader[S ~string](s *S, choices []S) func(Node) error {
	return func(n Node) error {
		*s = S(strings.ToLower(n.Text()))
		if !slices.Contains(choices, *s) {
			return fmt.Errorf("invalid value %q: %s", n.Text(), suggest.FormatChoices(string(*s), choices))
		}
		return nil
	}
}

// NewIntReader returns a reader that stores an integer in i.
func NewIntReader(i *int) func(Node) error { return newParsingReader(i, strconv.Atoi, "an integer") }

// NewBoolReader returns a reader that stores true or false in b.
func NewBoolReader(b *bool) func(Node) error {
	return newParsingReader(b, strconv.ParseBool, "true or false")
}

// NewDurationReader returns a reader that stores a duration such as 30s in d.
func NewDurationReader(d *time.Duration) func(Node) error {
	return newParsingReader(d, time.ParseDuration, "a duration with a unit, such as 30s or 250ms")
}

// newParsingReader stores the result of parse in target. expected describes valid input in the error message.
func newParsingReader[T any](target *T, parse func(string) (T, error), expected string) func(Node) error {
	return func(n Node) (err error) {
		*target, err = parse(strings.ToLower(n.Text()))
		if err != nil {
			return fmt.Errorf("invalid value %q: expected %s", n.Text(), expected)
		}
		return nil
	}
}

// NewVersionReader returns a reader that accepts the versions of a file format from 1 to latest.
func NewVersionReader(latest int) func(Node) error {
	return func(n Node) error {
		version, err := strconv.Atoi(n.Text())
		if err != nil || version < 1 || version > latest {
			return fmt.Errorf("unsupported format %q: this version of txnsim reads formats 1 to %d", n.Text(), latest)
		}
		return nil
	}
}
