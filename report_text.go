package txnsim

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/txnsim/txnsim/internal/printable"
	"github.com/txnsim/txnsim/internal/reporttext"
)

// String formats the report as the command line does.
func (r *Report) String() string {
	var b strings.Builder
	if r.Counterexample != nil {
		r.writeViolation(&b)
	} else {
		r.writePass(&b)
	}
	return printable.EscapeText(b.String())
}

func (r *Report) writeViolation(b *strings.Builder) {
	c := r.Counterexample
	fmt.Fprintf(b, "%v\n", c)
	name, faultCount := printable.EscapeLine(r.Scenario.Name), reporttext.FormatCount(len(c.Result.Schedule.Faults), "fault")
	if r.Replayed != nil {
		fmt.Fprintf(b, "Replayed %s of %s.\n", faultCount, name)
		for _, reason := range describeUnfiredFaults(r.Replayed) {
			fmt.Fprintf(b, "  but %s\n", reason)
		}
	} else {
		size := " with " + faultCount
		if c.IsShrunk {
			size = " and shrunk to " + faultCount
		}
		fmt.Fprintf(b, "Found in run %s of %s (faults=%s, seed %d)%s, in %v.\n",
			humanize.Comma(int64(r.Next)), name, r.Budget, r.Seed, size, r.Wall.Round(time.Millisecond))
	}
	reporttext.WriteSetup(b, r.Setup)
	if environment := c.Result.Schedule.Environment; len(environment) > 0 {
		reporttext.WriteField(b, "workload", strings.Join(reporttext.FormatSettings(environment), ", "))
	}
	if r.Replayed == nil && len(r.Scenario.Fix) > 0 {
		fmt.Fprintf(b, "The fix is %s.\n", english.WordSeries(reporttext.FormatSettings(r.Scenario.Fix), "and"))
	}
}

func (r *Report) writePass(b *strings.Builder) {
	title, details := "OK", ""
	if r.plannedRuns > 0 { // with a rapid generator, the report has no seed
		details = fmt.Sprint(", seed ", r.Seed)
	}
	if r.Verdict == Unknown {
		title = "UNDECIDED"
	}
	if r.Shard.Count > 1 {
		details += ", shard " + r.Shard.String()
	}
	if r.Interrupted {
		details += ", then interrupted"
	}
	if r.Replayed != nil {
		fmt.Fprintf(b, "%s: this schedule does not reproduce a violation of %s.\n", title, reporttext.JoinGuarantees(r.Scenario.Expect))
	} else {
		fmt.Fprintf(b, "%s: no violation found in %s of %s (faults=%s%s).\n", title, reporttext.FormatCount(r.Runs, "run"), printable.EscapeLine(r.Scenario.Name), r.Budget, details)
	}
	for _, reason := range r.Doubts {
		fmt.Fprintf(b, "  but %s\n", reason)
	}
	if r.Replayed == nil {
		reporttext.WriteField(b, "checked", reporttext.JoinGuarantees(r.Scenario.Expect))
	}
	reporttext.WriteSetup(b, r.Setup)
	reporttext.WriteField(b, "omitted", "this release's defects that are not modelled: see docs/releases.md")
	reporttext.WriteField(b, "work", fmt.Sprintf("%s, %s, %s fired; %v simulated in %v", reporttext.FormatCount(r.Stats.Records, "record"),
		reporttext.FormatCount(r.Stats.CommittedTransactions, "committed transaction"), reporttext.FormatCount(r.Stats.FaultsFired, "fault"),
		r.Stats.Simulated().Round(time.Second), r.Wall.Round(time.Millisecond)))
	if r.Stats.FailedSends > 0 {
		reporttext.WriteField(b, "failed", reporttext.FormatCount(r.Stats.FailedSends, "send")+" not acknowledged; no-loss covers only acknowledged records")
	}
	if r.Stats.RecordsNotOwed > 0 {
		reporttext.WriteField(b, "skipped", reporttext.FormatCount(r.Stats.RecordsNotOwed, "record")+" written before a group with auto.offset.reset=latest started; no-loss does not cover them")
	}
	coverage := r.Coverage()
	if coverage.SingleFaults > 0 {
		reporttext.WriteField(b, "tried", coverage.describeSingleFaults())
	}
	if coverage.EventClasses > 0 {
		reporttext.WriteField(b, "coverage", coverage.describeGrowth())
	}
	if len(r.Reached) > 0 && r.Replayed == nil {
		b.WriteString("  runs that reached each hard case:\n")
		cases := slices.SortedFunc(maps.Keys(r.Reached), func(a, b Case) int { return cmp.Or(r.Reached[b]-r.Reached[a], cmp.Compare(a, b)) })
		for _, c := range cases {
			fmt.Fprintf(b, "  %9s  %s\n", humanize.Comma(int64(r.Reached[c])), c)
		}
	}
}
