package txnsim

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/txnsim/txnsim/internal/reporttext"
	"github.com/txnsim/txnsim/sim"
)

// Report is the outcome of a search or a replay. It prints as text with String,
// and as the command line's JSON with encoding/json.
type Report struct {
	Scenario Scenario
	Setup    Setup
	Budget   string
	Seed     uint64

	Verdict    Verdict
	Guarantees map[Guarantee]Verdict
	// Doubts lists the reasons why a verdict is Unknown.
	Doubts []string
	// Counterexample is nil unless the verdict is Violated.
	Counterexample *Counterexample

	Shard Shard
	Runs  int
	// Next is the index of the last run plus 1, which is the 1-based number of a failing run.
	Next int
	// Digest is a hash of the events of every run, in order.
	Digest      uint64
	Stats       Stats
	Reached     map[Case]int // the number of runs that reached each coverage point
	Wall        time.Duration
	Interrupted bool

	// Replayed is the result of a replay, regardless of its verdict. It is nil for a search.
	Replayed *Result

	isFinal                              bool
	buildID                              string
	simulator                            *Simulator
	plannedRuns                          int
	undecidedRunCount, firstUndecidedRun int
	singleFaultCount, singleFaultTotal   int
	firstRunByClass                      map[string]int // by the hash of a class of event
}

func (s *Simulator) newReport() *Report {
	r := &Report{
		Verdict: Unknown, Scenario: s.scenario, Setup: s.newSetup(), Budget: s.Budget(),
		Guarantees: map[Guarantee]Verdict{}, Reached: map[Case]int{}, simulator: s,
	}
	for _, g := range s.scenario.Expect {
		r.Guarantees[g] = OK
	}
	return r
}

func (r *Report) addResult(index int, result *Result) {
	// Addition is commutative, so the digests of shards sum to that of the campaign.
	r.Digest += sim.HashCombine(sim.HashCombine(0, uint64(index)), result.Digest)
	r.Next = index + 1
	r.Runs++
	r.Stats.Add(result.Stats)
	for c := range result.Reached {
		r.Reached[c]++
	}
	result.VisitClientSettings(r.addApplicationSetting)
	r.updateGuarantees(result)
	r.addCoverage(result)
	if result.Verdict() == Unknown {
		r.undecidedRunCount++
		if r.undecidedRunCount == 1 {
			r.firstUndecidedRun = r.Next
		}
	}
}

func (r *Report) updateGuarantees(result *Result) {
	for _, g := range r.Scenario.Expect {
		if v := result.Keeps(g); v != OK && r.Guarantees[g] != Violated {
			r.Guarantees[g] = v
		}
	}
}

func (r *Report) finalizeVerdict(wall time.Duration) {
	r.Wall = wall
	r.isFinal = true
	if r.Counterexample != nil {
		r.Verdict = Violated
		r.updateGuarantees(r.Counterexample.Result)
		return
	}
	if r.undecidedRunCount > 0 {
		r.Doubts = append(r.Doubts, fmt.Sprintf("%s could not be judged, the first being run %d", reporttext.FormatCount(r.undecidedRunCount, "run"), r.firstUndecidedRun))
	}
	if r.Interrupted && r.Shard.Count > 1 { // a job scheduler would treat the verdict OK as a completed shard
		r.Doubts = append(r.Doubts, "the shard is unfinished")
	}
	if reasons := r.findMissingEvidence(); len(reasons) > 0 {
		r.Doubts = append(r.Doubts, reasons...)
		for g := range r.Guarantees {
			r.Guarantees[g] = Unknown
		}
	}
	for _, c := range r.Scenario.Reach {
		if r.Reached[c] == 0 && r.Replayed == nil && r.Shard.Count <= 1 {
			r.Doubts = append(r.Doubts, fmt.Sprintf("no run reached %s (they reached %v)", c, slices.Sorted(maps.Keys(r.Reached))))
		}
	}
	r.Verdict = OK
	if len(r.Doubts) > 0 {
		r.Verdict = Unknown
	}
}
