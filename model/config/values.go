package config

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/txnsim/txnsim/internal/suggest"
	"github.com/txnsim/txnsim/sim"
)

// maxDuration caps every duration, so that sums of timeouts cannot overflow.
const maxDuration = 10 * 365 * 24 * time.Hour

func parseInt(s string, minimum, maximum int64) (int64, error) {
	n, err := strconv.ParseInt(s, 10, 64)
	switch {
	case err != nil && !errors.Is(err, strconv.ErrRange):
		return 0, errors.New("expected an integer")
	case n < minimum:
		return 0, fmt.Errorf("expected at least %d", minimum)
	case n > maximum || err != nil:
		return 0, fmt.Errorf("expected at most %d", maximum)
	}
	return n, nil
}

func newIntKey(name, defaultValue string, minimum, maximum int64, field func(*Config) *int) Key {
	return Key{name, defaultValue, func(c *Config, s string) error {
		n, err := parseInt(s, minimum, maximum)
		*field(c) = int(min(n, maxInt))
		return err
	}}
}

func newDurationKey(name, defaultValue string, minimum int64, field func(*Config) *time.Duration) Key {
	return Key{name, defaultValue, func(c *Config, s string) error {
		n, err := parseInt(s, minimum, math.MaxInt64)
		*field(c) = time.Duration(min(n, maxDuration.Milliseconds())) * time.Millisecond
		return err
	}}
}

func newStringKey(name string, field func(*Config) *string) Key {
	return Key{name, "", func(c *Config, s string) error {
		*field(c) = s
		if s == "" {
			return errors.New("expected a non-empty string")
		}
		return nil
	}}
}

type choice[T any] struct {
	name  string
	value T
}

var booleans = []choice[bool]{{"true", true}, {"false", false}}

func parseChoice[T any](s string, choices []choice[T]) (value T, err error) {
	var names []string
	for _, c := range choices {
		if strings.EqualFold(s, c.name) {
			return c.value, nil
		}
		names = append(names, c.name)
	}
	return value, errors.New(suggest.FormatChoices(s, names))
}

func newEnumKey[T any](name, defaultValue string, choices []choice[T], field func(*Config) *T) Key {
	return Key{name, defaultValue, func(c *Config, s string) (err error) {
		*field(c), err = parseChoice(s, choices)
		return err
	}}
}

func newBoolKey(name, defaultValue string, field func(*Config) *bool) Key {
	return newEnumKey(name, defaultValue, booleans, field)
}

// parseFaults parses a list of fault profiles and kinds. The fault budget stays enabled
// unless the list contains "harsh".
func parseFaults(s string) (Faults, error) {
	defaultKinds := slices.DeleteFunc(sim.FaultKinds(), func(k sim.FaultKind) bool { return k.Descriptor().IsOptIn })
	choices := []choice[[]sim.FaultKind]{{"none", nil}, {"harsh", nil}, {"default", defaultKinds}}
	for _, kind := range sim.FaultKinds() {
		choices = append(choices, choice[[]sim.FaultKind]{string(kind), []sim.FaultKind{kind}})
	}
	tokens := strings.Fields(strings.ToLower(strings.ReplaceAll(s, ",", " ")))
	if len(tokens) == 0 || len(tokens) > 1 && slices.Contains(tokens, "none") {
		return Faults{}, errors.New("expected none, default, harsh or a list of fault kinds")
	}
	f := Faults{Name: strings.Join(tokens, ","), Harsh: slices.Contains(tokens, "harsh")}
	for _, token := range tokens {
		kinds, err := parseChoice(token, choices)
		if err != nil {
			return f, err
		}
		f.Kinds = append(f.Kinds, kinds...)
	}
	if f.Harsh && f.Kinds == nil {
		f.Kinds = slices.DeleteFunc(sim.FaultKinds(), func(k sim.FaultKind) bool { return k.Descriptor().IsExcludedFromHarsh })
	}
	slices.Sort(f.Kinds)
	f.Kinds = slices.Compact(f.Kinds)
	return f, nil
}
