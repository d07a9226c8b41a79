package suggest

import (
	"strings"
	"testing"
)

var names = []string{"no-loss", "atomic", "EndTxn"}

func TestFindNearest(t *testing.T) {
	for word, expected := range map[string]string{"noloss": "no-loss", "ATOMIC": "atomic", "endtx": "EndTxn", "atomique\xff": "atomic"} {
		if got := FindNearest(word, names); got != expected {
			t.Errorf("%q: got %q, expected %q", word, got, expected)
		}
	}
}

func TestFormatChoicesSuggestsOnlyWhenClose(t *testing.T) {
	const list = "expected one of no-loss, atomic, EndTxn"
	for word, expected := range map[string]string{
		"atmoic":                        "did you mean atomic? (" + list + ")",
		"ENDTXN":                        "did you mean EndTxn? (" + list + ")",
		"":                              list,
		"durable":                       list,
		strings.Repeat("atomic", 1<<20): list,
	} {
		if got := FormatChoices(word, names); got != expected {
			t.Errorf("%.20q: got %q, expected %q", word, got, expected)
		}
	}
}
