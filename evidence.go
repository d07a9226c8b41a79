package txnsim

import (
	"fmt"
	"maps"
	"slices"

	"github.com/txnsim/txnsim/internal/catalog"
	"github.com/txnsim/txnsim/internal/reporttext"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim"
)

// findMissingEvidence returns the reasons why a report with no violation is undecided: the workload did
// not complete, a fault did not fire, or the scenario uses behaviour that is not modelled.
func (r *Report) findMissingEvidence() []string {
	var reasons []string
	unfinishedCount := r.Stats.UnfinishedRecords
	if r.Replayed == nil {
		if baselineCount := r.simulator.space.BaselineStats().UnfinishedRecords; baselineCount > 0 {
			unfinishedCount = baselineCount
		}
	}
	switch {
	case r.Stats.Records == 0:
		reasons = append(reasons, "no record was ever acknowledged, so nothing was tested")
	case r.Stats.Transactions > 0 && r.Stats.CommittedTransactions == 0:
		reasons = append(reasons, fmt.Sprintf("none of the %s committed, so nothing was tested", reporttext.FormatCount(r.Stats.Transactions, "transaction")))
	case r.Stats.RecordsNotOwed >= r.Stats.Records:
		reasons = append(reasons, "every record was written before a group with auto.offset.reset=latest started, so that group was not tested")
	}
	if unfinishedCount > 0 {
		reasons = append(reasons, fmt.Sprintf("with no fault at all, %s that the application tried to write never committed or got an acknowledgement: "+
			"check its timeouts against its processing time", reporttext.FormatCount(unfinishedCount, "record")))
	}
	if r.Reached[kafka.SendOutsideTransaction] > 0 && r.Setup.Client == "java" {
		reasons = append(reasons, "the application called Send outside a transaction and then began one with the same producer, which is not modelled: "+
			"the Java client throws, but can still commit that record with the next transaction")
	}
	for _, key := range slices.Sorted(maps.Keys(r.Scenario.lossySettings)) {
		cause, _ := catalog.FindLossCause(key, r.Scenario.lossySettings[key])
		reasons = append(reasons, fmt.Sprintf("%s is not modelled, and %s", key, cause))
	}
	if r.Replayed != nil {
		return append(reasons, describeUnfiredFaults(r.Replayed)...)
	}
	// A search of a few runs can end before any fault fires.
	expectsFaults := r.simulator.engine.IsRealTime() && len(r.simulator.engine.Config.Faults.Kinds) > 0
	if expectsFaults && r.Stats.FaultsFired == 0 {
		reasons = append(reasons, "no fault fired: increase --runs or --for, or set faults=none")
	}
	return reasons
}

// describeUnfiredFaults returns one reason for each fault of a run's schedule that did not fire.
func describeUnfiredFaults(result *Result) []string {
	var reasons []string
	for i, firing := range result.Firings {
		if firing.Fired {
			continue
		}
		fault := result.Schedule.Faults[i]
		cause := "the run ended first"
		switch {
		case firing.Skip == sim.OverBudget:
			cause = "the fault budget allows no other broker to go down while one recovers from losing data (faults=harsh lifts that limit)"
		case firing.Skip == sim.TargetUnavailable:
			cause = "its target was not running, or had nothing that the fault acts on"
		case fault.On != nil:
			cause = fmt.Sprintf("its trigger, occurrence %d of %q, never came", max(fault.On.Nth, 1), fault.On.Event)
		}
		reasons = append(reasons, fmt.Sprintf("fault %d (%s) did not fire: %s", i+1, fault.Kind, cause))
	}
	return reasons
}
