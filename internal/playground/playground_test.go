package playground

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/protocols"
	"github.com/txnsim/txnsim/sim"
)

const acksLink = "scenario=failures/acks-one-failover"

func requireValue[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// sendRequest returns every response to request, through the JSON interface.
func sendRequest(request Request) (responses []Response) {
	HandleMessage(string(requireValue(json.Marshal(request))), func(encoded string) {
		var response Response
		if err := json.Unmarshal([]byte(encoded), &response); err != nil {
			panic(err)
		}
		responses = append(responses, response)
	})
	return responses
}

func requireView(t *testing.T, request Request) *View {
	t.Helper()
	response := sendRequest(request)[0]
	if response.View == nil {
		t.Fatalf("expected a view, got the error %q", response.Error)
	}
	return response.View
}

func traceLink(link string) []sim.Entry {
	return requireValue(requireValue(DecodeLink(link)).replaySchedule()).Replayed.Trace.Entries
}

func findProduceRequest(entries []sim.Entry) int {
	return slices.IndexFunc(entries, func(e sim.Entry) bool { return e.Message == "Produce" && !e.Reply && e.At > time.Second })
}

// isolateLeader cuts a leader off from the other servers, after it has received a Produce request.
func isolateLeader(t *testing.T, link string) *View {
	t.Helper()
	entries := traceLink(link)
	index := findProduceRequest(entries)
	fault := FaultRequest{Action: "partition-servers", Node: entries[index].Node, EntryIndex: index, DurationSeconds: 20}
	view := requireView(t, Request{Link: link, Edit: Edit{AddFault: &fault}})
	if start := view.Faults[0].StartEntry; start <= index {
		t.Fatalf("expected the fault to start after entry %d, got entry %d", index, start)
	}
	return view
}

func TestIsolatedLeaderLosesRecordsUntilFixedOrUndone(t *testing.T) {
	view := isolateLeader(t, acksLink)
	if view.Verdict != txnsim.Violated || view.Fix == nil || view.Fix.Description != "producer.acks=all" {
		t.Fatalf("expected a violation with the fix producer.acks=all, got verdict %s and fix %+v", view.Verdict, view.Fix)
	}
	fixed := requireView(t, Request{Link: view.Fix.Link})
	if fixed.Verdict != txnsim.OK || len(fixed.Faults) != 1 {
		t.Errorf("with the fix: expected verdict ok under 1 fault, got %s under %d", fixed.Verdict, len(fixed.Faults))
	}
	undone := requireView(t, Request{Link: view.Link, Edit: Edit{RemoveFault: new(0)}})
	if expected := requireView(t, Request{Link: acksLink}).Digest; undone.Digest != expected {
		t.Errorf("without the fault: expected digest %s, got %s", expected, undone.Digest)
	}
}

func TestFixRestoresTheSettingsOfAPattern(t *testing.T) {
	edited := requireView(t, Request{Link: "scenario=produce", Edit: Edit{Settings: txnsim.Settings{"producer.acks": "1"}}})
	index := slices.IndexFunc(edited.Controls, func(c Control) bool { return c.Key == "producer.enable.idempotence" })
	if value := edited.Controls[index].Value; value != "false" {
		t.Errorf("under acks=1: expected the effective enable.idempotence=false, got %s", value)
	}
	if fix := isolateLeader(t, edited.Link).Fix; fix == nil || fix.Description != "the default producer.acks" {
		t.Errorf("expected a fix that removes producer.acks, got %+v", fix)
	}
}

func TestHoldSelectsOneOfSimultaneousMessages(t *testing.T) {
	entries := traceLink(acksLink)
	// A leader responds to both followers' Fetch requests at the time of an append.
	produce := findProduceRequest(entries)
	heldCount := 0
	for index, entry := range entries {
		if entry.Message != "Fetch" || !entry.Reply || entry.Sent != entries[produce].At {
			continue
		}
		heldCount++
		view := requireView(t, Request{Link: acksLink, Edit: Edit{AddFault: &FaultRequest{Action: "hold", EntryIndex: index, DurationSeconds: 1}}})
		if expected := "reply to " + entry.Node + "'s Fetch"; !strings.Contains(view.Faults[0].Text, expected) {
			t.Errorf("entry %d: expected a hold of the %s, got %q", index, expected, view.Faults[0].Text)
		}
	}
	if heldCount < 2 {
		t.Fatalf("expected at least 2 simultaneous Fetch responses, got %d", heldCount)
	}
}

func TestSearchResultReproducesFromLinkAndFile(t *testing.T) {
	responses := sendRequest(Request{Link: acksLink, Search: &SearchOptions{Seed: 1, RunLimit: 5000}})
	result := responses[len(responses)-1].Search
	if result == nil || result.Verdict != txnsim.Violated || !responses[len(responses)-2].Progress.IsShrinking {
		t.Fatalf("expected progress and then a violation, got %+v", responses)
	}
	view := requireView(t, Request{Link: result.Link})
	file := requireValue(txnsim.Parse("run.yaml", []byte(view.File)))
	report := requireValue(file.Replay(file.Scenario))
	uploaded := requireView(t, Request{File: &UploadedFile{Name: "run.yaml", Text: view.File}})
	if report.Verdict != txnsim.Violated || fmt.Sprintf("%016x", report.Digest) != view.Digest || uploaded.Digest != view.Digest {
		t.Errorf("expected a violation with digest %s, got %s with %016x from Replay and %s from an upload", view.Digest, report.Verdict, report.Digest, uploaded.Digest)
	}
}

func TestSearchVariesOnlyTheWorkloadThatTheUserLeftUnset(t *testing.T) {
	view := requireView(t, Request{Link: acksLink, Edit: Edit{Settings: txnsim.Settings{"workload.records": "7"}}})
	settings := requireValue(DecodeLink(view.Link)).removeEnvironment().Settings
	if settings["workload.records"] != "7" || settings["workload.partitions"] != "" {
		t.Errorf("expected workload.records=7 and no workload.partitions, got %v", settings)
	}
}

func TestInvalidRequestsReturnErrors(t *testing.T) {
	validLink := NewRun(txnsim.Builtin("produce")).EncodeLink()
	newUpload := func(text string) Request { return Request{File: &UploadedFile{Name: "a.yaml", Text: text}} }
	newEdit := func(edit Edit) Request { return Request{Link: acksLink, Edit: edit} }
	for expected, request := range map[string]Request{
		"neither the parameter run":          {},
		"the link is malformed":              {Link: "run=%zz"},
		"truncated or corrupt":               {Link: validLink[:100]},
		"the nearest is outbox":              {Link: "scenario=outbx"},
		"link: the file size exceeds":        {Link: "run=" + compressText(strings.Repeat(" ", 5<<20))},
		"a.yaml: the file is empty":          newUpload(""),
		`a.yaml:1: unknown protocol "other"`: newUpload("protocol: other"),
		"a.yaml:3: ":                         newUpload("protocol: produce\nschedule:\n- {kind: crash, target: broker-9}"),
		"exceeds the playground's limit":     newUpload("protocol: produce\nsettings: {workload.records: 1000000}"),
		"producer.acks":                      newEdit(Edit{Settings: txnsim.Settings{"producer.acks": "2"}}),
		"removeFault=0 is out of range":      newEdit(Edit{RemoveFault: new(0)}),
		"entryIndex=-1 is out of range":      newEdit(Edit{AddFault: &FaultRequest{EntryIndex: -1}}),
		`does not apply to node="broker-1"`:  newEdit(Edit{AddFault: &FaultRequest{Action: "twin", Node: "broker-1"}}),
	} {
		if got := sendRequest(request)[0].Error; !strings.Contains(got, expected) {
			t.Errorf("expected an error with %q, got %q", expected, got)
		}
	}
}

func TestEveryBuiltinOpensWithinTheSizeLimits(t *testing.T) {
	for _, name := range txnsim.Builtins() {
		if _, err := requireValue(DecodeLink("scenario=" + name)).replaySchedule(); err != nil {
			t.Errorf("scenario %s: %v", name, err)
		}
	}
}

func TestEveryParamHasADescription(t *testing.T) {
	for _, protocol := range protocols.All() {
		for _, param := range protocol.Params {
			if newParamControl(protocol.Name, param).Description == "" {
				t.Errorf("protocol %s: add %s to paramDescriptions", protocol.Name, param.Key)
			}
		}
	}
}
