// Package faultfile reads a fault in the YAML syntax of scenario files and sweeps.
package faultfile

import (
	"github.com/txnsim/txnsim/internal/yamlfile"
	"github.com/txnsim/txnsim/sim"
)

// MaxFaults is the maximum number of faults in a file's schedule.
const MaxFaults = 10_000

// Read reads one item of a schedule.
func Read(n yamlfile.Node) (f sim.Fault, err error) {
	err = n.ReadFields(yamlfile.Fields{
		{Key: "kind", Required: true, Read: yamlfile.NewChoiceReader(&f.Kind, sim.FaultKinds())},
		{Key: "target", Read: yamlfile.NewStringReader(&f.Target)},
		{Key: "peers", Read: func(n yamlfile.Node) error {
			f.Peers = n.SplitWords()
			return nil
		}},
		{Key: "direction", Read: yamlfile.NewChoiceReader(&f.Direction, []sim.Direction{sim.Inbound, sim.Outbound})},
		{Key: "on", Read: newTriggerReader(&f.On)},
		{Key: "at", Read: yamlfile.NewDurationReader(&f.At)},
		{Key: "for", Read: yamlfile.NewDurationReader(&f.For)},
		{Key: "until", Read: newTriggerReader(&f.Until)},
		{Key: "delay", Read: yamlfile.NewDurationReader(&f.Delay)},
		{Key: "error", Read: yamlfile.NewStringReader(&f.Error)},
		{Key: "end-on", Read: newTriggerReader(&f.EndOn)},
	})
	if err != nil {
		return f, err
	}
	return f, f.Validate()
}

// newTriggerReader stores a newly allocated trigger in *target.
func newTriggerReader(target **sim.Trigger) func(yamlfile.Node) error {
	return func(n yamlfile.Node) error {
		t := &sim.Trigger{}
		*target = t
		return n.ReadFields(yamlfile.Fields{
			{Key: "event", Required: true, Read: yamlfile.NewStringReader(&t.Event)},
			{Key: "reply", Read: yamlfile.NewBoolReader(&t.Reply)},
			{Key: "from", Read: yamlfile.NewStringReader(&t.From)},
			{Key: "nth", Read: yamlfile.NewIntReader(&t.Nth)},
			{Key: "after", Read: yamlfile.NewDurationReader(&t.After)},
		})
	}
}
