package explain_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/app"
	"github.com/txnsim/txnsim/internal/explain"
	"github.com/txnsim/txnsim/model/event"
	"github.com/txnsim/txnsim/sim"
	"github.com/txnsim/txnsim/subject"
)

func exploreScenario(t *testing.T, scenario txnsim.Scenario) *txnsim.Counterexample {
	t.Helper()
	simulator, err := txnsim.New(scenario)
	if err != nil {
		t.Fatal(err)
	}
	c := simulator.Explore(t.Context(), txnsim.Options{Runs: 20_000, Seed: 1, Workers: 1}).Counterexample
	if c == nil {
		t.Fatalf("scenario %s: Counterexample is nil after 20,000 runs", scenario.Name)
	}
	t.Log(c)
	return c
}

// requireEvents returns the story's events of type E, of which there must be at least minCount.
func requireEvents[E sim.Event](t *testing.T, c *txnsim.Counterexample, minCount int) (events []E) {
	t.Helper()
	for _, line := range c.Story {
		if payload, isMatch := line.Payload.(E); isMatch {
			events = append(events, payload)
		}
	}
	if len(events) < minCount {
		t.Fatalf("the story has %d events of type %T, expected at least %d", len(events), *new(E), minCount)
	}
	return events
}

func TestStoryShowsLaggingLeader(t *testing.T) {
	for _, scenario := range []txnsim.Scenario{newLeaderAckScenario(), txnsim.Builtin("failures/acks-one-failover").With(app.Settings{"faults": "crash"})} {
		elections := requireEvents[event.LeaderElected](t, exploreScenario(t, scenario), 1)
		if !slices.ContainsFunc(elections, func(e event.LeaderElected) bool { return e.Lag > 0 }) {
			t.Errorf("elections = %+v, expected one with Lag > 0", elections)
		}
	}
}

func TestStoryShowsSkippedRow(t *testing.T) {
	for _, scenario := range []txnsim.Scenario{newTailerScenario(), txnsim.Builtin("outbox").With(app.Settings{"app.relay": "cursor"})} {
		requireEvents[event.UncommittedRowsSkipped](t, exploreScenario(t, scenario), 1)
	}
}

func TestStoryShowsDecisionLog(t *testing.T) {
	for expected, scenario := range map[string]txnsim.Scenario{
		"go":     newPresumedAbortScenario(),
		"commit": txnsim.Builtin("two-phase-commit").With(app.Settings{"app.recovery": "abort"}),
	} {
		write := requireEvents[event.RowWritten](t, exploreScenario(t, scenario), 1)[0]
		if write.Value != expected {
			t.Errorf("first write = %+v, expected Value=%q", write, expected)
		}
	}
}

func TestStoryShowsBothRowWrites(t *testing.T) {
	for _, keys := range [][]string{{"owner"}, nil} {
		writes := requireEvents[event.RowWritten](t, exploreScenario(t, newZombieWriterScenario(keys...)), 2)
		if writes[0].Client == writes[1].Client {
			t.Errorf("keys=%v: both writes are by %s, expected two clients", keys, writes[0].Client)
		}
	}
}

func TestStoryShowsBothOffsetCommits(t *testing.T) {
	c := exploreScenario(t, newCommitRetryScenario())
	requireEvents[event.OffsetCommitSent](t, c, 2)
	writes := requireEvents[event.OffsetWritten](t, c, 2)
	if writes[1].Offset >= writes[0].Offset || writes[1].Previous != writes[0].Offset {
		t.Errorf("writes = %+v, expected a lower offset that overwrites the first", writes)
	}
}

func TestStoryShowsFencingInitProducerID(t *testing.T) {
	requireEvents[event.TxnAbortedByInit](t, exploreScenario(t, newSharedIDScenario()), 1)
}

func TestStoryShowsDeduplicationKeyWithoutEffect(t *testing.T) {
	for _, faults := range []string{"hold", "crash", "reset"} {
		c := exploreScenario(t, newEarlyDedupeScenario().With(app.Settings{"faults": faults}))
		// This workload has one producer, so a record's value is its id.
		record := slices.IndexFunc(c.Anomaly.Subjects, func(s subject.Subject) bool { return s.Type == subject.TypeRecord })
		expected := fmt.Sprint("seen/", c.Anomaly.Subjects[record].Number)
		write, read := requireEvents[event.RowWritten](t, c, 1)[0], requireEvents[event.RowRead](t, c, 1)[0]
		if write.Key != expected || read.Key != expected {
			t.Errorf("faults=%s: write=%+v and read=%+v, expected Key=%q in both", faults, write, read, expected)
		}
	}
}

func TestStoryShowsLostUpdate(t *testing.T) {
	c := exploreScenario(t, newLostUpdateScenario())
	read, writes := requireEvents[event.RowRead](t, c, 1)[0], requireEvents[event.RowWritten](t, c, 2)
	if read.Client != writes[1].Client || read.Value == writes[1].Previous {
		t.Errorf("read=%+v and writes=%+v, expected a stale read by the second writer", read, writes)
	}
}

func TestStoryShowsUnflushedOutput(t *testing.T) {
	c := exploreScenario(t, newUnflushedForwardScenario())
	requireEvents[event.RecordSent](t, c, 1)
	requireEvents[event.OffsetCommitSent](t, c, 1)
}

func TestStoryShowsCommitWithUnknownOutcome(t *testing.T) {
	c := exploreScenario(t, newNonIdempotentRetryScenario())
	requireEvents[event.RequestTimedOut](t, c, 1)
	requireEvents[event.DatabaseTxnEnded](t, c, 2)
}

func TestStoryShowsIgnoredRollback(t *testing.T) {
	c := exploreScenario(t, newIgnoredErrorScenario())
	isFailedStatement := func(line txnsim.StoryLine) bool {
		return line.Kind == event.KindDatabaseTxnAborted || line.Kind == event.KindRequestDisconnected
	}
	if !slices.ContainsFunc(c.Story, isFailedStatement) {
		t.Error("the story has neither the rollback nor the failed connection")
	}
	requireEvents[event.OffsetCommitSent](t, c, 1)
}

func TestStoryShowsFailedCallBeforeRetry(t *testing.T) {
	c := exploreScenario(t, newRetriedCallScenario())
	requireEvents[event.RequestDisconnected](t, c, 1)
	requireEvents[event.RecordProcessed](t, c, 2)
}

func TestLogfWordingDoesNotAffectStory(t *testing.T) {
	bills := exploreScenario(t, newLoggingScenario("bills %v"))
	refuses := exploreScenario(t, newLoggingScenario("refuses %v"))
	requireEvents[event.Logged](t, refuses, 1)
	expected := strings.ReplaceAll(bills.String(), " bills record ", " refuses record ")
	if refuses.String() != expected {
		t.Errorf("got\n%v\nexpected\n%s", refuses, expected)
	}
}

func TestEntryTextDoesNotAffectSelection(t *testing.T) {
	for _, name := range []string{"acks-one-failover", "abort-without-rewind", "late-end-txn", "outbox-cursor-skips"} {
		c := exploreScenario(t, txnsim.Builtin("failures/"+name))
		trace := c.Result.Trace
		selectIndexes := func() (indexes []int) {
			focus := explain.NewFocus(trace, c.Result.History, c.Anomaly)
			lines := focus.Explain(trace)
			for _, line := range lines {
				indexes = append(indexes, line.Index)
			}
			return append(indexes, focus.SelectMessages(trace, lines)...)
		}
		expected := selectIndexes()
		c.Anomaly.Text = "reworded"
		for i := range trace.Entries {
			trace.Entries[i].Text = "reworded"
			trace.Entries[i].Detail = "reworded"
		}
		if actual := selectIndexes(); len(actual) == 0 || !slices.Equal(actual, expected) {
			t.Errorf("%s: selected %v, expected %v", name, actual, expected)
		}
	}
}
