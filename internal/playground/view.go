package playground

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/checker"
	"github.com/txnsim/txnsim/sim"
)

// View is everything that the page displays of one run.
type View struct {
	Link string `json:"link"`
	// File is the run in the format of txnsim replay, and Digest is the digest in that command's report.
	File   string `json:"file"`
	Digest string `json:"digest"`

	Name   string `json:"name"`
	About  string `json:"about"`
	Source string `json:"source"`

	Verdict          txnsim.Verdict  `json:"verdict"`
	Guarantees       []GuaranteeView `json:"guarantees"`
	UndecidedReasons []string        `json:"undecidedReasons"`
	Anomaly          string          `json:"anomaly,omitempty"`
	Defect           string          `json:"defect,omitempty"`
	Fix              *Fix            `json:"fix,omitempty"`

	Controls      []Control   `json:"controls"`
	OtherSettings []string    `json:"otherSettings"`
	Nodes         []NodeView  `json:"nodes"`
	Faults        []FaultView `json:"faults"`
	// Timeline is the input of the views that the timeline page shares.
	Timeline json.RawMessage `json:"timeline"`
}

// GuaranteeView is the verdict on one guarantee. Verdict is empty if the scenario does not check it.
type GuaranteeView struct {
	Name        txnsim.Guarantee `json:"name"`
	Description string           `json:"description"`
	Verdict     txnsim.Verdict   `json:"verdict"`
}

// NodeView is a node of the cluster diagram. Tier is "client", "broker" or "service".
type NodeView struct {
	Name    string   `json:"name"`
	Tier    string   `json:"tier"`
	Actions []Action `json:"actions"`
}

// FaultView is a fault of the schedule. StartEntry and EndEntry are indexes in the trace, or -1.
type FaultView struct {
	Kind       sim.FaultKind `json:"kind"`
	Node       string        `json:"node"`
	Text       string        `json:"text"`
	StartEntry int           `json:"startEntry"`
	EndEntry   int           `json:"endEntry"`
}

func (r Run) buildView() (*View, error) {
	report, err := r.replaySchedule()
	if err != nil {
		return nil, err
	}
	timeline, err := report.Timeline()
	if err != nil {
		return nil, err
	}
	var timelineJSON bytes.Buffer
	if err := timeline.WriteJSON(&timelineJSON); err != nil {
		return nil, err
	}
	r = r.replaceScenario(report.Scenario) // it has the settings that an earlier file format implies
	builtin, _ := findBuiltin(report.Scenario.Name)
	controls := listControls(report)
	view := &View{
		Link: r.EncodeLink(), File: r.file.Encode(), Digest: fmt.Sprintf("%016x", report.Digest),
		Name: report.Scenario.Name, About: cmp.Or(report.Scenario.About, builtin.About), Source: cmp.Or(report.Scenario.Source, builtin.Source),
		Verdict: report.Verdict, Guarantees: listGuarantees(report), UndecidedReasons: report.Doubts,
		Controls: controls, OtherSettings: listOtherSettings(report.Scenario, controls),
		Nodes: listNodes(report.Replayed.Trace), Faults: listFaults(report.Replayed), Timeline: timelineJSON.Bytes(),
	}
	if c := report.Counterexample; c != nil {
		view.Anomaly, _, _ = strings.Cut(c.Anomaly.Text, "\n")
		view.Fix = r.findFix(c.Defect)
		if c.Defect != nil {
			view.Defect = fmt.Sprintf("This is Kafka's defect %s. %s", c.Defect.Title(), c.Defect.Summary)
		}
	}
	return view, nil
}

func listGuarantees(report *txnsim.Report) []GuaranteeView {
	var guarantees []GuaranteeView
	for _, name := range checker.Guarantees() {
		guarantees = append(guarantees, GuaranteeView{Name: name, Description: guaranteeDescriptions[name], Verdict: report.Guarantees[name]})
	}
	return guarantees
}

var tiersByRole = map[sim.Role]string{sim.Server: "broker", sim.Service: "service"}

func listNodes(trace *sim.Trace) []NodeView {
	nodes := []NodeView{}
	for _, name := range slices.Sorted(maps.Keys(trace.Roles)) {
		role := trace.Roles[name]
		nodes = append(nodes, NodeView{Name: name, Tier: cmp.Or(tiersByRole[role], "client"), Actions: listActions(role)})
	}
	return nodes
}

var skipDescriptions = map[sim.SkipReason]string{
	sim.NotTriggered:      "its trigger did not occur",
	sim.TargetUnavailable: "its target was not running",
	sim.OverBudget:        "it exceeds what Kafka claims to tolerate; set faults=harsh to allow it",
}

func listFaults(result *txnsim.Result) []FaultView {
	faults := []FaultView{}
	entries := result.Trace.Entries
	for i, fault := range result.Schedule.Faults {
		findEntry := func(level sim.Level) int {
			return slices.IndexFunc(entries, func(entry sim.Entry) bool { return entry.Level == level && entry.Fault == i+1 })
		}
		firing := result.Firings[i]
		view := FaultView{Kind: fault.Kind, Node: firing.Target, StartEntry: findEntry(sim.Injected), EndEntry: findEntry(sim.Healed)}
		if view.StartEntry < 0 {
			view.Text = fmt.Sprintf("%s did not fire: %s", strings.TrimSpace(string(fault.Kind)+" "+fault.Target), skipDescriptions[firing.Skip])
		} else {
			view.Text = fmt.Sprintf("%.3fs %s %s", firing.At.Seconds(), firing.Target, entries[view.StartEntry].Text)
		}
		if firing.End > firing.At {
			view.Text += " (" + sim.FormatDuration(firing.End-firing.At) + ")"
		}
		faults = append(faults, view)
	}
	return faults
}
