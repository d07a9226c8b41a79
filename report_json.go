package txnsim

import (
	"encoding/json"
	"fmt"

	"github.com/txnsim/txnsim/internal/reportjson"
)

// MarshalJSON implements json.Marshaler.
func (r *Report) MarshalJSON() ([]byte, error) {
	out := reportjson.Report{
		Format: reportjson.Format, Scenario: r.Scenario.Name, Setup: r.Setup, Faults: r.Budget, Seed: r.Seed, Verdict: r.Verdict,
		Runs: r.Runs, Digest: fmt.Sprintf("%016x", r.Digest), Guarantees: r.Guarantees, Anomalies: []reportjson.Anomaly{},
		Doubts: r.Doubts, Interrupted: r.Interrupted, Reached: r.Reached,
		Stats: reportjson.NewStats(r.Stats, r.Wall),
	}
	if coverage := r.Coverage(); coverage != (Coverage{}) {
		out.Coverage = new(reportjson.Coverage(coverage))
	}
	if r.plannedRuns > 0 {
		buildID := r.buildID
		if buildID == "" { // computed lazily, because it requires trial runs
			buildID = r.simulator.buildID()
		}
		out.Campaign = &reportjson.Campaign{
			Version: buildID, Scenario: encodeScenario(r.Scenario, nil), Shard: r.Shard.String(), Planned: r.plannedRuns, Next: r.Next,
			Finished: r.isFinal && !r.Interrupted, Undecided: r.undecidedRunCount, FirstUndecided: r.firstUndecidedRun,
			FirstRunByClass: r.firstRunByClass,
		}
		if c := r.Counterexample; c != nil {
			out.Campaign.Counterexample = encodeScenario(c.Scenario, &c.Result.Schedule)
		}
	}
	if c := r.Counterexample; c != nil {
		out.Counterexample = reportjson.NewCounterexample(c.File, c.Page, len(c.Result.Schedule.Faults), c.Story)
		out.Counterexample.SetDefect(c.Defect, c.Library())
		out.Counterexample.RequiresExtension = c.RequiresExtension
		for _, a := range c.Result.Anomalies {
			out.Anomalies = append(out.Anomalies, reportjson.Anomaly{Kind: a.Kind, Guarantee: a.Guarantee, Text: a.Text})
		}
	}
	return json.Marshal(out)
}
