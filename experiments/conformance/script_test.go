package conformance

import (
	"reflect"
	"slices"
	"strings"
	"testing"
)

var v2, v1, unverified = ListTargets()[0], ListTargets()[1], ListTargets()[2]

func TestParseSelectsScriptsAndExpandsShorthands(t *testing.T) {
	text := "\uFEFF# about\r\n== both\r\nsend p t/0  a # why\r\n\r\nv1: txn p\r\n== new v2\nmember a g session=3s\n== hang unverified\nkill 1 nowait\n"
	for target, expected := range map[Target][]Script{
		v1:         {{"both", []string{"add p t/0", "produce p t/0 a", "txn p"}}},
		v2:         {{"both", []string{"produce p t/0 a"}}, {"new", []string{"join a g session=3s", "join a g", "sync a"}}},
		unverified: {{"hang", []string{"kill 1 nowait"}}},
	} {
		if actual, err := ParseScripts(text, target); err != nil || !reflect.DeepEqual(actual, expected) {
			t.Errorf("%s: got %q, %v; expected %q", target.Name, actual, err, expected)
		}
	}
}

func TestParseErrorsHaveLineNumbers(t *testing.T) {
	for text, expected := range map[string]string{
		"init p":             `line 1: step "init" precedes`,
		"==":                 "line 1: expected == NAME",
		"== a v3":            "line 1: expected == NAME",
		"== a\n\ncomit p":    `line 3: unknown step "comit p"`,
		"== a v1\nv1: oops":  `line 2: unknown step "oops"`,
		"== a\nsend nothing": "line 2: unknown step",
	} {
		if _, err := ParseScripts(text, v2); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%q: got %v, expected %q", text, err, expected)
		}
	}
}

func TestListFaultsReturnsBrokerFaultsInOrder(t *testing.T) {
	script := Script{Steps: []string{"topic t", "kill 1 nowait", "stop 2", "read t/0", "start 1"}}
	if actual, expected := script.ListFaults(), []string{"kill 1", "stop 2", "start 1"}; !slices.Equal(actual, expected) {
		t.Errorf("got %q, expected %q", actual, expected)
	}
}
