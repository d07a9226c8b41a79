package txnsim

import (
	"fmt"

	"github.com/dustin/go-humanize"

	"github.com/txnsim/txnsim/internal/reportjson"
)

// Coverage holds the coverage metrics of a search. It is zero for a replay, and for a Driver that is not deterministic.
type Coverage struct {
	// SingleFaults counts the runs of the systematic phase, which injects every kind of fault
	// at every step of a small fault-free run. It is complete at SingleFaultTotal.
	SingleFaults, SingleFaultTotal int
	// EventClasses counts the distinct classes of event that the runs reached.
	EventClasses int
	// LastNewClassRun is the 1-based number of the last run that reached a new event class.
	LastNewClassRun int
	// IsGrowing is set if LastNewClassRun is in the second half of the search, so more runs are likely to add coverage.
	IsGrowing bool
}

// Coverage returns the coverage of the runs so far.
func (r *Report) Coverage() Coverage {
	c := Coverage{SingleFaults: r.singleFaultCount, SingleFaultTotal: r.singleFaultTotal, EventClasses: len(r.firstRunByClass)}
	for _, run := range r.firstRunByClass {
		c.LastNewClassRun = max(c.LastNewClassRun, run)
	}
	c.IsGrowing = c.LastNewClassRun > r.Next/2
	return c
}

func (r *Report) addCoverage(result *Result) {
	if result.SingleFaultTotal > 0 {
		r.singleFaultCount++
		r.singleFaultTotal = result.SingleFaultTotal
	}
	for _, class := range result.NewEventClasses {
		r.addEventClass(fmt.Sprintf("%016x", class), r.Next)
	}
}

func (r *Report) addEventClass(class string, run int) {
	if r.firstRunByClass == nil {
		r.firstRunByClass = map[string]int{}
	}
	if first, isKnown := r.firstRunByClass[class]; !isKnown || run < first {
		r.firstRunByClass[class] = run
	}
}

func (r *Report) mergeCoverage(saved *reportjson.Report) {
	if saved.Coverage != nil {
		r.singleFaultCount += saved.Coverage.SingleFaults
		r.singleFaultTotal = max(r.singleFaultTotal, saved.Coverage.SingleFaultTotal)
	}
	for class, run := range saved.Campaign.FirstRunByClass {
		r.addEventClass(class, run)
	}
}

func (c Coverage) describeSingleFaults() string {
	total := humanize.Comma(int64(c.SingleFaultTotal))
	if c.SingleFaults == c.SingleFaultTotal {
		return "all " + total + " single faults of a small workload"
	}
	return humanize.Comma(int64(c.SingleFaults)) + " of " + total + " single faults of a small workload"
}

func (c Coverage) describeGrowth() string {
	trend := "no longer growing"
	if c.IsGrowing {
		trend = "still growing"
	}
	return fmt.Sprintf("%d classes of event, %s (the last new one in run %s)", c.EventClasses, trend, humanize.Comma(int64(c.LastNewClassRun)))
}
