package txnsim_test

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/model/config"
)

var updateDefects = flag.Bool("update", false, "rewrite the generated tables in docs/defects.md")

func TestEveryDefectHasAScenario(t *testing.T) {
	for _, defect := range config.Defects() {
		if !slices.Contains(txnsim.Builtins(), "failures/"+defect.Name) {
			t.Errorf("there is no scenario failures/%s", defect.Name)
		}
	}
}

func TestPatternsAcceptOnlyUnfixedDefects(t *testing.T) {
	for _, name := range txnsim.Builtins() {
		// A known failure on an old release isolates one defect from the others of that release.
		if strings.HasPrefix(name, "failures/") {
			continue
		}
		scenario := txnsim.Builtin(name)
		for _, accepted := range scenario.Accept {
			defect, _ := config.FindDefect(accepted)
			if slices.ContainsFunc(defect.ListFixedReleases(config.Libraries()[0]), config.Version.IsReleased) {
				t.Errorf("%s accepts %s, which a release has fixed", name, accepted)
			}
		}
		version, err := config.ParseVersion(scenario.Settings["kafka.version"])
		if err != nil || !version.IsReleased() {
			t.Errorf("%s does not name a real release: %v, %v", name, version, err)
		}
	}
}

func TestStaleRestoreTargetAppliesOnlyToProtocolsThatRestoreState(t *testing.T) {
	for name, expected := range map[string]bool{"stream-processor": true, "source-connector": true, "consume-transform-produce": false} {
		scenario := txnsim.Builtin(name)
		scenario.Accept = nil
		isListed := slices.ContainsFunc(newSimulator(t, scenario).Defects(), func(d txnsim.Defect) bool { return d.Name == "stale-restore-target" })
		if isListed != expected {
			t.Errorf("%s: Defects includes stale-restore-target = %t, expected %t", name, isListed, expected)
		}
	}
}

func TestReportMentionsShrinkingOnlyIfShrunk(t *testing.T) {
	s := newSimulator(t, txnsim.Builtin("failures/retry-duplicates"))
	for _, skipShrink := range []bool{true, false} {
		report := s.Explore(t.Context(), txnsim.Options{SkipShrink: skipShrink})
		if report.Verdict != txnsim.Violated || strings.Contains(report.String(), "shrunk") == skipShrink {
			t.Errorf("with SkipShrink=%v, expected a violation that is labelled shrunk only if it was:\n%v", skipShrink, report)
		}
	}
}

func TestDefectTablesAreCurrent(t *testing.T) {
	const path, begin, end = "docs/defects.md", "<!-- begin generated -->\n", "<!-- end generated -->"
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	before, rest, _ := strings.Cut(string(page), begin)
	_, after, _ := strings.Cut(rest, end)
	expected := before + begin + formatDefectTable() + "\n## Releases and clients\n\n" + formatReleaseTable() + end + after
	if *updateDefects {
		err = os.WriteFile(path, []byte(expected), 0o666)
	} else if string(page) != expected {
		err = fmt.Errorf("%s is out of date: run go test -run DefectTables -update", path)
	}
	if err != nil {
		t.Error(err)
	}
}

// formatDefectTable returns the Markdown table of defects, with their fixes and workarounds.
func formatDefectTable() string {
	var b strings.Builder
	b.WriteString("| Defect | What goes wrong | Fixed in | Workaround |\n|---|---|---|---|\n")
	java := config.Libraries()[0]
	for _, defect := range config.Defects() {
		key, value := defect.PrimaryFixSetting()
		workarounds := []string{defect.SelectWorkaround(java)}
		for _, library := range config.Libraries()[1:] {
			workaround := defect.SelectWorkaround(library)
			if workaround != workarounds[0] {
				workarounds = append(workarounds, library.Name+": "+workaround)
			}
		}
		workarounds = slices.DeleteFunc(workarounds, func(text string) bool { return text == "" })
		fmt.Fprintf(&b, "| `%s`<br>%s | %s<br>`%s=%s` | %s | %s |\n", defect.Name, defect.Ticket, defect.Summary, key, value,
			defect.DescribeFixedIn(java), strings.Join(workarounds, "<br>"))
	}
	return b.String()
}

// formatReleaseTable returns the Markdown table of affected releases, by defect and client library.
func formatReleaseTable() string {
	var b strings.Builder
	b.WriteString("| Defect |")
	for _, library := range config.Libraries() {
		fmt.Fprintf(&b, " `%s` |", library.Name)
	}
	b.WriteString("\n|---|" + strings.Repeat("---|", len(config.Libraries())) + "\n")
	for _, defect := range config.Defects() {
		fmt.Fprintf(&b, "| `%s` |", defect.Name)
		for _, library := range config.Libraries() {
			fmt.Fprintf(&b, " %s |", formatAffectedRanges(defect, library))
		}
		b.WriteString("\n")
	}
	return b.String()
}

// formatAffectedRanges lists the maximal ranges of consecutive releases that have the defect.
func formatAffectedRanges(defect config.Defect, library config.Library) string {
	var ranges []string
	releases := config.Releases()
	for first := 0; first < len(releases); first++ {
		if !defect.AffectsRelease(releases[first], library) {
			continue
		}
		last := first
		for last+1 < len(releases) && defect.AffectsRelease(releases[last+1], library) {
			last++
		}
		switch last - first + 1 {
		case len(releases):
			return "all"
		case 1:
			ranges = append(ranges, releases[first].String())
		default:
			ranges = append(ranges, fmt.Sprintf("%v to %v", releases[first], releases[last]))
		}
		first = last
	}
	if len(ranges) == 0 {
		return "none"
	}
	return strings.Join(ranges, ", ")
}
