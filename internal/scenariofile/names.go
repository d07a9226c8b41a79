package scenariofile

import (
	"fmt"
	"slices"
	"strings"

	"github.com/txnsim/txnsim/checker"
	"github.com/txnsim/txnsim/internal/suggest"
	"github.com/txnsim/txnsim/model/config"
)

// ExactlyOnce expands to no-loss, no-duplicates and atomic.
const ExactlyOnce checker.Guarantee = "exactly-once"

// ParseDefects parses comma-separated lists of defect names. The result has no duplicates and is in the order
// of config.Defects.
func ParseDefects(lists ...string) ([]string, error) {
	requested := map[string]bool{}
	for name := range strings.FieldsSeq(strings.ReplaceAll(strings.Join(lists, " "), ",", " ")) {
		defect, err := config.FindDefect(name)
		if err != nil {
			return nil, err
		}
		requested[defect.Name] = true
	}
	var names []string
	for _, defect := range config.Defects() {
		if requested[defect.Name] {
			names = append(names, defect.Name)
		}
	}
	return names, nil
}

// ParseGuarantees parses comma-separated lists of guarantee names, and expands ExactlyOnce. The result is in
// the order of checker.Guarantees.
func ParseGuarantees[S ~string](names ...S) ([]checker.Guarantee, error) {
	known := append(checker.Guarantees(), ExactlyOnce)
	var requested []checker.Guarantee
	for _, list := range names {
		for name := range strings.FieldsSeq(strings.ToLower(strings.ReplaceAll(string(list), ",", " "))) {
			g := checker.Guarantee(name)
			switch {
			case g == ExactlyOnce:
				requested = append(requested, checker.NoLoss, checker.NoDuplicates, checker.Atomic)
			case slices.Contains(known, g):
				requested = append(requested, g)
			default:
				return nil, fmt.Errorf("unknown guarantee %q: %s", name, suggest.FormatChoices(name, known))
			}
		}
	}
	if len(requested) == 0 {
		return nil, fmt.Errorf("the list of guarantees is empty: %s", suggest.FormatChoices("", known))
	}
	return slices.DeleteFunc(checker.Guarantees(), func(g checker.Guarantee) bool { return !slices.Contains(requested, g) }), nil
}
