package reportjson

import (
	"github.com/txnsim/txnsim/checker"
	"github.com/txnsim/txnsim/internal/engine"
	"github.com/txnsim/txnsim/sim"
)

// Format is the version of a report's JSON.
const Format = 1

// Report is the JSON document of a search or a replay.
type Report struct {
	Format   int    `json:"format"`
	Scenario string `json:"scenario"`
	engine.Setup
	Faults         string                               `json:"faults"`
	Seed           uint64                               `json:"seed"`
	Verdict        engine.Verdict                       `json:"verdict"`
	Runs           int                                  `json:"runs"`
	Digest         string                               `json:"digest"`
	Guarantees     map[checker.Guarantee]engine.Verdict `json:"guarantees"`
	Anomalies      []Anomaly                            `json:"anomalies"`
	Counterexample *Counterexample                      `json:"counterexample,omitempty"`
	Doubts         []string                             `json:"doubts,omitempty"`
	Interrupted    bool                                 `json:"interrupted,omitempty"`
	Reached        map[sim.Case]int                     `json:"reached"`
	Coverage       *Coverage                            `json:"coverage,omitempty"`
	Campaign       *Campaign                            `json:"campaign,omitempty"`
	Stats          Stats                                `json:"stats"`
}

// Campaign holds the additional state that resuming and merging need.
type Campaign struct {
	Version        string `json:"txnsim"`
	Scenario       string `json:"scenario"` // as a file
	Shard          string `json:"shard,omitempty"`
	Planned        int    `json:"planned_runs"`
	Next           int    `json:"next_run"`
	Finished       bool   `json:"finished"`
	Undecided      int    `json:"undecided_runs,omitempty"`
	FirstUndecided int    `json:"first_undecided_run,omitempty"`
	Counterexample string `json:"counterexample,omitempty"` // as a file
	// FirstRunByClass has the number of the first run that reached each class of event, by the hash of the class.
	FirstRunByClass map[string]int `json:"first_run_by_event_class,omitempty"`
}

// Coverage is the JSON form of txnsim.Coverage.
type Coverage struct {
	SingleFaults     int  `json:"single_faults"`
	SingleFaultTotal int  `json:"single_faults_total"`
	EventClasses     int  `json:"event_classes"`
	LastNewClassRun  int  `json:"last_new_class_run"`
	IsGrowing        bool `json:"growing"`
}
