package faultfile

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/txnsim/txnsim/sim"
)

var eventLiteral = regexp.MustCompile(`(?:\.[Cc]all\(|\.Signal\(|\.Point\(|\.prepare\(|Call += |Name\(\) string +\{ return )"([A-Za-z ]+)"`)

// A saved counterexample whose trigger is missing from builtinEvents would be rejected.
func TestEverySignalledEventIsListed(t *testing.T) {
	literalCount := 0
	for _, directory := range []string{"../../model", "../../app", "../../protocols"} {
		err := filepath.WalkDir(directory, func(path string, _ fs.DirEntry, err error) error {
			if err != nil || filepath.Ext(path) != ".go" || strings.HasSuffix(path, "_test.go") {
				return err
			}
			source, err := os.ReadFile(path)
			for _, match := range eventLiteral.FindAllStringSubmatch(string(source), -1) {
				literalCount++
				if !slices.Contains(builtinEvents, match[1]) {
					t.Errorf("%s signals %q, which is missing from builtinEvents", path, match[1])
				}
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	if literalCount < 70 {
		t.Errorf("found %d event names in the source, expected at least 70", literalCount)
	}
}

func TestResolveEventsNormalizesCaseAndRejectsTypos(t *testing.T) {
	for given, expected := range map[string]string{"endtxn": "EndTxn", "COMMIT": "COMMIT", "Commit": "Commit"} {
		fault := sim.Fault{Until: &sim.Trigger{Event: given}}
		err := ResolveEvents(fault)
		if err != nil || fault.Until.Event != expected {
			t.Errorf("%s resolved to %s (%v), expected %s", given, fault.Until.Event, err, expected)
		}
	}
	err := ResolveEvents(sim.Fault{On: &sim.Trigger{Event: "JoinGruop"}})
	if err == nil || !strings.Contains(err.Error(), "the nearest is JoinGroup") {
		t.Errorf("expected the nearest event in the error, got %v", err)
	}
}
