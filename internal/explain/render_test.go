package explain

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/txnsim/txnsim/checker"
	"github.com/txnsim/txnsim/model/event"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim"
	"github.com/txnsim/txnsim/subject"
)

func newEntry(at time.Duration, node string, level sim.Level, payload sim.Event) sim.Entry {
	return sim.Entry{At: at, Node: node, Level: level, Kind: payload.Kind(), Subjects: payload.Subjects(), Payload: payload}
}

// newFaultEntries returns the start and end entries of the fault at 1-based index number of a schedule.
func newFaultEntries(number int, fault sim.Fault, startText, endText string) (start, end sim.Entry) {
	start = newEntry(fault.At, fault.Target, sim.Injected, sim.FaultStarted{Fault: fault, Description: startText})
	end = newEntry(fault.At+fault.For, fault.Target, sim.Healed, sim.FaultEnded{Fault: fault, Description: endText})
	start.Fault = number
	end.Fault = number
	return start, end
}

// renderStory returns the story of an anomaly that has the given subjects, without times.
func renderStory(subjects []subject.Subject, entries ...sim.Entry) string {
	for i := range entries {
		entries[i].ID = sim.EntryID(i + 1)
	}
	var lines []string
	for _, line := range Explain(&sim.Trace{Entries: entries}, &checker.History{}, checker.Anomaly{Subjects: subjects}) {
		lines = append(lines, line.Node+" "+line.FormatText())
	}
	return strings.Join(lines, "\n")
}

func TestFaultShowsDurationUnlessItsEndIsSelected(t *testing.T) {
	partition, partitionEnd := newFaultEntries(1, sim.Fault{Kind: sim.Partition, Target: "a", For: 45 * time.Second}, "is cut off from b", "is reconnected to b")
	crash, crashEnd := newFaultEntries(2, sim.Fault{Kind: sim.Crash, Target: "b", At: time.Second, For: 2 * time.Second}, "crashes", "starts again")
	pause, pauseEnd := newFaultEntries(3, sim.Fault{Kind: sim.Pause, Target: "c", At: time.Second, For: time.Second}, "freezes", "wakes up")
	got := renderStory([]subject.Subject{subject.Record(1)},
		partition, crash,
		newEntry(time.Second, "c", sim.Step, event.RecordProcessed{Record: 1}),
		pause, pauseEnd,
		newEntry(2*time.Second, "c", sim.Step, event.RecordProcessed{Record: 1}),
		newEntry(2*time.Second, "c", sim.Step, event.RecordProcessed{Record: 2}),
		crashEnd, partitionEnd,
	)
	expected := "a is cut off from b for 45s\nb crashes (back after 2s)\nc processes record 1\nc freezes\nc wakes up\nc processes record 1"
	if got != expected {
		t.Errorf("got\n%s\nexpected\n%s", got, expected)
	}
}

func TestLongRecordListNamesOnlyFocusedRecords(t *testing.T) {
	appended := event.BatchAppended{Partition: kafka.TopicPartition{Topic: &kafka.Topic{Name: "t"}}, Offset: 9}
	for id := range int64(40) {
		appended.Records = append(appended.Records, id+1)
	}
	for names, focused := range map[string]kafka.RecordIDs{
		"record 33 and 39 others":                {33},
		"records 1, 2, 3, 4, 5, 6 and 34 others": appended.Records[:10],
	} {
		got := renderStory(focused.Subjects(), newEntry(0, "b", sim.Step, appended))
		expected := "b appends " + names + " to t-0 starting at offset 9"
		if got != expected {
			t.Errorf("got %q, expected %q", got, expected)
		}
	}
}

func TestCrashLoopHasShortStory(t *testing.T) {
	crash, _ := newFaultEntries(1, sim.Fault{Kind: sim.Crash, Target: "p"}, "crashes", "")
	entries := []sim.Entry{crash}
	for attempt := range 20_000 {
		entries = append(entries,
			newEntry(0, "p", sim.Notable, event.ProcessExited{Err: errors.New("startup failed")}),
			newEntry(0, "p", sim.Notable, event.Logged{Message: sim.Textf("starts attempt %d", attempt)}))
	}
	got := renderStory(nil, entries...)
	if !strings.HasPrefix(got, "p crashes\np exits: startup failed (20000 times)\n") || strings.Count(got, "\n") >= softLineLimit {
		t.Errorf("got\n%.2000s\nexpected merged exits and at most %d lines", got, softLineLimit)
	}
}
