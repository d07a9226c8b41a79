package protocols_test

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/checker"
)

var update = flag.Bool("update", false, "search every variant for longRuns runs, and rewrite the table in docs/protocols.md")

const (
	docPath = "../docs/protocols.md"
	// The table is generated from longRuns runs of each variant. The test makes at least
	// quickRuns, and continues until it has found every violation in the table.
	longRuns, quickRuns = 1000, 20
)

// variants are the rows of the table: a built-in scenario, and overrides of its settings.
var variants = []string{
	"produce",
	"consume",
	"consume app.commit=before",
	"consume app.commit=async",
	"consume app.commit=auto",
	"consume app.commit=external",
	"consume app.commit=external app.fence=false",
	"transactions",
	"consume-transform-produce",
	"consume-transform-produce app.rewind=false",
	"idempotent-consumer",
	"idempotent-consumer app.dedupe=memory",
	"idempotent-consumer app.dedupe=none",
	"dual-write",
	"dual-write app.first=kafka",
	"outbox",
	"outbox app.dedupe=offset",
	"outbox app.relay=flag-first",
	"outbox app.relay=cursor",
	"kafka-2pc",
	"kafka-2pc app.keep=false",
	"kafka-2pc app.fence=false",
	"checkpoint-sink",
	"checkpoint-sink producer.transaction.two.phase.commit.enable=false app.restore=best-effort",
	"checkpoint-sink app.restore=skip",
	"checkpoint-sink app.abort=surviving",
	"checkpoint-sink app.sink=database",
	"checkpoint-sink app.sink=database app.restore=skip",
	"two-phase-commit",
	"two-phase-commit app.recovery=abort",
	"two-phase-commit app.recovery=none",
	"saga",
	"saga app.replay=redo",
	"saga app.replay=skip",
	"stream-processor",
	"source-connector",
}

// findViolations returns the guarantees that variant violates in a search. If expected is not
// nil, it stops once it has found them all.
func findViolations(t *testing.T, variant string, expected []txnsim.Guarantee) (violated []txnsim.Guarantee) {
	s := newSimulator(t, variant)
	for i := range longRuns {
		result := runSchedule(t, s, s.Schedule(1, i))
		if result.Verdict() == txnsim.Unknown {
			t.Fatalf("run %d leaves %v undecided", i, result.Undecided)
		}
		violated = append(violated, result.Violated()...)
		unseen := func(g txnsim.Guarantee) bool { return !slices.Contains(violated, g) }
		if expected != nil && i >= quickRuns && !slices.ContainsFunc(expected, unseen) {
			break
		}
	}
	return violated
}

const satisfiedCell, violatedCell = "holds", "**breaks**"

func formatRowLabel(variant string) string {
	if scenario, settings, found := strings.Cut(variant, " "); found {
		return fmt.Sprintf("| `%s` | `%s` |", scenario, strings.ReplaceAll(settings, " ", "` `"))
	}
	return fmt.Sprintf("| **`%s`** | |", variant)
}

func formatRow(variant string, violated []txnsim.Guarantee) string {
	line := formatRowLabel(variant)
	for _, g := range checker.Guarantees() {
		cell := satisfiedCell
		if slices.Contains(violated, g) {
			cell = violatedCell
		}
		line += " " + cell + " |"
	}
	return line + "\n"
}

// parseDocumentedViolations returns the guarantees that table lists as violated by variant.
func parseDocumentedViolations(table, variant string) []txnsim.Guarantee {
	_, cells, _ := strings.Cut(table, formatRowLabel(variant))
	cells, _, _ = strings.Cut(cells, "\n")
	violated := []txnsim.Guarantee{}
	for i, cell := range strings.Split(cells, "|") {
		if strings.Contains(cell, violatedCell) {
			violated = append(violated, checker.Guarantees()[i])
		}
	}
	return violated
}

func TestTableMatchesSearchResults(t *testing.T) {
	table := readSection(t, "table")
	rows := make([]string, len(variants))
	t.Run("search", func(t *testing.T) {
		for i, variant := range variants {
			t.Run(variant, func(t *testing.T) {
				t.Parallel()
				expected := parseDocumentedViolations(table, variant)
				if *update {
					expected = nil
				}
				rows[i] = formatRow(variant, findViolations(t, variant, expected))
			})
		}
	})
	head := "| Scenario | Settings |"
	for _, g := range checker.Guarantees() {
		head += " " + string(g) + " |"
	}
	if !t.Failed() && !slices.Contains(rows, "") { // -run can exclude rows
		checkGeneratedSection(t, "table", head+"\n"+strings.Repeat("|---", 2+len(checker.Guarantees()))+"|\n"+strings.Join(rows, ""))
	}
}

func TestDocsContainTheExample(t *testing.T) {
	source, err := os.ReadFile("guide_test.go")
	if err != nil {
		t.Fatal(err)
	}
	_, code, _ := strings.Cut(string(source), ")\n\n") // after the imports
	checkGeneratedSection(t, "example", "```go\n"+code+"```\n")
}

// splitDocAtSection returns the page's text before, in and after a generated section.
func splitDocAtSection(t *testing.T, name string) (before, body, after string) {
	page, err := os.ReadFile(docPath)
	begin, end := "<!-- begin "+name+" -->\n", "<!-- end "+name+" -->"
	before, rest, _ := strings.Cut(string(page), begin)
	body, after, found := strings.Cut(rest, end)
	if !found {
		t.Fatalf("%s has no section %q: %v", docPath, name, err)
	}
	return before + begin, body, end + after
}

func readSection(t *testing.T, name string) string {
	_, body, _ := splitDocAtSection(t, name)
	return body
}

// checkGeneratedSection compares a generated section with expected, or under -update rewrites
// it.
func checkGeneratedSection(t *testing.T, name, expected string) {
	before, body, after := splitDocAtSection(t, name)
	if body == expected {
		return
	}
	if *update {
		if err := os.WriteFile(docPath, []byte(before+expected+after), 0o666); err != nil {
			t.Fatal(err)
		}
		return
	}
	for line := range strings.Lines(expected) {
		if !strings.Contains(body, line) {
			t.Errorf("%s lacks the line: %s", docPath, line)
		}
	}
	t.Errorf("%s is out of date. If the change is intended, run: go test ./protocols -run 'Table|DocsContain' -timeout 1h -update", docPath)
}
