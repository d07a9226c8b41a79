package txnsim

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/txnsim/txnsim/checker"
	"github.com/txnsim/txnsim/internal/explain"
	"github.com/txnsim/txnsim/internal/explain/timeline"
	"github.com/txnsim/txnsim/internal/reporttext"
)

// Timeline is the space-time diagram of one run, or of two runs side by side.
type Timeline struct{ runs []timeline.Run }

// Timeline draws the run of a replay, or the counterexample of a search.
func (r *Report) Timeline() (*Timeline, error) {
	switch {
	case r.Counterexample != nil:
		return r.Counterexample.Timeline()
	case r.Replayed == nil:
		return nil, errors.New("Report.Timeline: Counterexample and Replayed are both nil; call Simulator.Replay first")
	}
	run := newTimelineRun(r.Scenario, r.Replayed)
	run.Verdict, run.Text = "OK", "This run keeps "+reporttext.JoinGuarantees(r.Scenario.Expect)+"."
	if r.Verdict == Unknown {
		run.Verdict, run.Text = "UNDECIDED", "No violation was found, but "+strings.Join(r.Doubts, ", and ")+"."
	}
	run.Story = run.Focus.Explain(run.Trace)
	return &Timeline{[]timeline.Run{run}}, nil
}

// Timeline draws the counterexample.
func (c *Counterexample) Timeline() (*Timeline, error) {
	run := newTimelineRun(c.Scenario, c.Result)
	run.Violated, run.Verdict, run.Story = true, c.formatHeadline(), c.Story
	run.Text, run.Details, _ = strings.Cut(c.Anomaly.Text, "\n")
	run.Fix = c.describeFix()
	if len(c.Result.History.Ops) == 0 { // the run was not traced, or did not reproduce
		return &Timeline{[]timeline.Run{run}}, nil
	}
	var porcupine strings.Builder
	anomalies := c.Result.Anomalies
	if i := slices.IndexFunc(anomalies, func(a checker.Anomaly) bool { return a.Guarantee == Linearizable }); i >= 0 {
		if err := checker.Visualize(&porcupine, c.Result.History, anomalies[i]); err != nil {
			return nil, err
		}
	}
	run.Focus, run.Porcupine = explain.NewFocus(run.Trace, c.Result.History, c.Anomaly), porcupine.String()
	return &Timeline{[]timeline.Run{run}}, nil
}

// describeFix returns the scenario's fix, unless it is already applied, and the defect of Kafka that
// causes the anomaly. If there is neither, it returns the command that tests a change.
func (c *Counterexample) describeFix() string {
	var sentences []string
	if !maps.Equal(c.Scenario.Fixed().Settings, c.Scenario.Settings.With()) {
		sentences = append(sentences, "The fix is "+english.WordSeries(reporttext.FormatSettings(c.Scenario.Fix), "and")+".")
	}
	if d := c.Defect; d != nil {
		sentences = append(sentences, fmt.Sprintf("This is Kafka's defect %s. Fixed in: %s.", d.Title(), d.DescribeFixedIn(c.library)))
		if workaround := d.SelectWorkaround(c.library); workaround != "" {
			sentences = append(sentences, "To avoid it: "+workaround+".")
		}
	}
	return cmp.Or(strings.Join(sentences, " "), "The scenario names no fix. To test one: txnsim replay FILE --set KEY=VALUE.")
}

func newTimelineRun(s Scenario, result *Result) timeline.Run {
	run := timeline.Run{Scenario: s.Name, About: s.About, Trace: result.Trace, Faults: result.Schedule.Faults}
	run.Settings = reporttext.FormatSettings(result.Schedule.Environment.With(s.Settings))
	for _, name := range s.Accept {
		run.Settings = append(run.Settings, "accept="+name)
	}
	return run
}

// Beside returns a timeline with other, a run of the same schedule, to the right of t, and marks where
// their outcomes diverge. If only one run has an anomaly, the other shows the events of the same records.
func (t *Timeline) Beside(other *Timeline) *Timeline {
	runs := []timeline.Run{t.runs[0], other.runs[0]}
	for i := range runs {
		own, opposite := &runs[i], &runs[1-i]
		changed := slices.DeleteFunc(slices.Clone(own.Settings), func(s string) bool { return slices.Contains(opposite.Settings, s) })
		own.Title = strings.Join(changed, ", ")
		if own.Title != "" {
			own.Title = "with " + own.Title
		}
		if opposite.Violated && !own.Violated {
			own.Focus = opposite.Focus.TranslateToTrace(opposite.Trace, own.Trace)
			own.Note = describeCounterparts(opposite, own)
			own.Story = own.Focus.Explain(own.Trace)
		}
	}
	return &Timeline{runs}
}

// describeCounterparts names up to 3 records in the focus of source that have another id in target, or none.
func describeCounterparts(source, target *timeline.Run) string {
	const maxSentenceCount = 3
	var sentences []string
	counterparts := explain.FindCounterparts(source.Trace, target.Trace)
	for _, id := range source.Focus.ListRecords() {
		counterpart, exists := counterparts[id]
		if !exists {
			sentences = append(sentences, fmt.Sprintf("The other run's record %d has no counterpart here.", id))
		} else if counterpart != id {
			sentences = append(sentences, fmt.Sprintf("The other run's record %d is record %d here.", id, counterpart))
		}
	}
	return strings.Join(sentences[:min(len(sentences), maxSentenceCount)], " ")
}

// WriteJSON writes the data that the page embeds to w. Its format may change between releases.
func (t *Timeline) WriteJSON(w io.Writer) error { return timeline.WriteJSON(w, t.runs...) }

// WriteHTML writes a self-contained HTML page to w.
func (t *Timeline) WriteHTML(w io.Writer) error { return timeline.WriteHTML(w, t.runs...) }

// WriteSVG writes the diagram of the story's events to w as a standalone SVG.
func (t *Timeline) WriteSVG(w io.Writer) error { return timeline.WriteSVG(w, t.runs...) }
