package history_test

import (
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/txnsim/txnsim/checker"
	"github.com/txnsim/txnsim/internal/history"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim"
)

// fixture is a Recorder with one client and the partitions a-0, a-1 and b-0.
type fixture struct {
	history.Recorder
	world      *sim.World
	client     checker.ClientID
	a0, a1, b0 checker.PartitionID
}

var topicA, topicB = &kafka.Topic{ID: 2, Name: "a"}, &kafka.Topic{ID: 3, Name: "b"}

func newFixture() *fixture {
	f := new(fixture)
	f.resetRecorder()
	return f
}

func (f *fixture) resetRecorder() {
	f.world = sim.New(1)
	f.Reset(f.world)
	f.client = f.AddClient(checker.Client{Name: "client"})
	f.a0 = f.PartitionID(kafka.TopicPartition{Topic: topicA})
	f.a1 = f.PartitionID(kafka.TopicPartition{Topic: topicA, Partition: 1})
	f.b0 = f.PartitionID(kafka.TopicPartition{Topic: topicB})
}

// advanceClock moves the clock forward by one second, and returns the new time.
func (f *fixture) advanceClock() time.Duration {
	f.world.RunUntil(f.world.Now() + time.Second)
	return f.world.Now()
}

func (f *fixture) sendRecord(partition checker.PartitionID, txn checker.TxnID, key string) checker.Record {
	record := checker.Record{Partition: partition}
	record.Value = f.InvokeSend(checker.Op{Client: f.client, Txn: txn, Record: record}, key)
	return record
}

func expectEqual[T any](t *testing.T, name string, actual, expected T) {
	t.Helper()
	if !reflect.DeepEqual(actual, expected) {
		t.Errorf("%s = %+v, expected %+v", name, actual, expected)
	}
}

func TestPartitionIDIsStable(t *testing.T) {
	f := newFixture()
	expectEqual(t, "id of a-0", f.PartitionID(kafka.TopicPartition{Topic: topicA}), f.a0)
	expectEqual(t, "Partitions", f.Partitions, []checker.Partition{{Topic: "a"}, {Topic: "a", Number: 1}, {Topic: "b"}})
}

func TestSendsCompleteInAnyOrderAcrossBufferGrowth(t *testing.T) {
	const sendCount = 1000
	f := newFixture()
	start := f.advanceClock()
	for i := range sendCount {
		f.sendRecord(f.a0, 0, []string{"", "x", "y"}[i%3])
		if i == 300 {
			f.ReserveCapacity(100)
			f.ReserveCapacity(150)
		}
	}
	end := f.advanceClock()
	for value := int64(sendCount); value > 1; value-- {
		f.CompleteSend(value, checker.OK, 10*value)
	}
	expectEqual(t, "operation count", len(f.Ops), sendCount)
	for i, op := range f.Ops {
		value := int64(i + 1)
		expected := checker.Op{Kind: checker.Send, Record: checker.Record{Value: value}, Key: int32(i % 3), Start: start, Outcome: checker.OK, Offset: 10 * value, End: end}
		if value == 1 {
			expected.Outcome, expected.Offset, expected.End = checker.Unknown, checker.NoOffset, checker.Never
		}
		expectEqual(t, "operation", op, expected)
	}
}

func TestTransactionOutcomeFollowsItsCalls(t *testing.T) {
	f := newFixture()
	expected := checker.Txn{Outcome: checker.Failed, Begin: f.advanceClock(), Commit: checker.Never, End: checker.Never}
	id := f.BeginTxn(f.client)
	expectEqual(t, "open transaction", f.Txns[id-1], expected)

	expected.Outcome, expected.Commit = checker.Unknown, f.advanceClock()
	f.RecordCommitCall(id)
	f.advanceClock()
	f.RecordCommitCall(id)
	expectEqual(t, "transaction after a retried commit call", f.Txns[id-1], expected)

	expected.Outcome, expected.End = checker.OK, f.advanceClock()
	f.RecordTxnEnd(id, true)
	f.advanceClock()
	f.RecordTxnEnd(id, false)
	expectEqual(t, "transaction that ended twice", f.Txns[id-1], expected)

	unsent := f.BeginTxn(f.client)
	f.RecordCommitCall(unsent)
	f.RecordCommitNotSent(unsent)
	expectEqual(t, "outcome of an unsent commit", f.Txns[unsent-1].Outcome, checker.Failed)
}

func TestResumeTxnMatchesProducerIDAndEpoch(t *testing.T) {
	f := newFixture()
	id := f.BeginTxn(f.client)
	f.RecordPrepare(id, kafka.Producer{ID: 7, Epoch: 1})
	expectEqual(t, "outcome of a prepared transaction", f.Txns[id-1].Outcome, checker.Unknown)
	expectEqual(t, "id for the same epoch", f.ResumeTxn(f.client, kafka.Producer{ID: 7, Epoch: 1}), id)
	expectEqual(t, "id for another epoch", f.ResumeTxn(f.client, kafka.Producer{ID: 7, Epoch: 2}), id+1)
}

func TestTxnRecordIDsExcludesInterleavedSends(t *testing.T) {
	f := newFixture()
	first, second := f.BeginTxn(f.client), f.BeginTxn(f.client)
	for _, txn := range []checker.TxnID{first, second, 0, first} {
		f.sendRecord(f.a0, txn, "")
	}
	expectEqual(t, "records", f.TxnRecordIDs(first), kafka.RecordIDs{1, 4})
}

func TestTransactionalSendIsProgressOnlyAtCommit(t *testing.T) {
	f := newFixture()
	aborted, committed := f.BeginTxn(f.client), f.BeginTxn(f.client)
	sendTime := f.advanceClock()
	f.CompleteSend(f.sendRecord(f.a0, aborted, "").Value, checker.OK, 0)
	f.RecordTxnEnd(aborted, false)
	expectEqual(t, "LastActivity", f.LastActivity, sendTime)
	expectEqual(t, "LastProgress after an abort", f.LastProgress, 0)
	commitTime := f.advanceClock()
	f.RecordTxnEnd(committed, true)
	expectEqual(t, "LastProgress after a commit", f.LastProgress, commitTime)
}

func TestDiscardFinalReadKeepsOtherOperations(t *testing.T) {
	f := newFixture()
	request := f.RecordRequest(f.client)
	readTime := f.advanceClock()
	f.RecordRequestReads(f.AddClient(checker.Client{Final: true}))
	pending := f.InvokeOp(checker.Op{Kind: checker.Init, Client: f.client})
	expectEqual(t, "IsRequest", []bool{f.IsRequest(request), f.IsRequest(checker.Record{Partition: f.a0})}, []bool{true, false})
	expectEqual(t, "Ends", f.Ends, []checker.End{{Partition: request.Partition, HighWatermark: 1, LastStableOffset: 1}})
	expectEqual(t, "LastFinalRead", f.LastFinalRead, readTime)
	expectEqual(t, "LastActivity", f.LastActivity, 0)

	f.DiscardFinalRead()
	f.CompleteOp(pending, checker.OK)
	var kinds []checker.OpKind
	for _, op := range f.Ops {
		kinds = append(kinds, op.Kind)
	}
	expectEqual(t, "kinds", kinds, []checker.OpKind{checker.Send, checker.Seek, checker.Init})
	expectEqual(t, "outcome of the pending operation", f.Ops[2].Outcome, checker.OK)
	if len(f.Ends) > 0 || slices.ContainsFunc(f.Clients, func(c checker.Client) bool { return c.Final }) {
		t.Errorf("the final read remains in Ends %v or Clients %v", f.Ends, f.Clients)
	}
}

func TestTrackResendMatchesWorkloadRecordValueAndTopic(t *testing.T) {
	f := newFixture()
	id, value := f.NewWorkloadRecord("a")
	for _, step := range []struct {
		name          string
		partition     checker.PartitionID
		id            history.WorkloadID
		value         string
		expectedFirst int64
	}{
		{"first send", f.a0, id, value, 0},
		{"first send to another topic", f.b0, id, value, 0},
		{"resend to another partition", f.a1, id, value, 1},
		{"resend to the other topic", f.b0, id, value, 2},
		{"another value", f.a0, id, "changed", 0},
		{"rebuilt from its value", f.a0, 0, value, 1},
		{"equal value in another topic", f.b0, 0, value, 0},
		{"value that was not generated", f.a0, 0, "2", 0},
	} {
		expectEqual(t, step.name, f.TrackResend(f.sendRecord(step.partition, 0, ""), step.id, step.value), step.expectedFirst)
	}
	expectEqual(t, "resend count", len(f.Resends), 3)
}

func TestGroupStartTimeDependsOnResetDeadline(t *testing.T) {
	const assignmentTime, fetchMaxWait = time.Second, 500 * time.Millisecond
	for name, c := range map[string]struct{ resetTime, expected time.Duration }{
		"reset at the deadline":    {2500 * time.Millisecond, 2500 * time.Millisecond},
		"reset after the deadline": {2501 * time.Millisecond, assignmentTime},
	} {
		f := newFixture()
		f.advanceClock()
		f.RecordAssignment("g", f.a0, 1, fetchMaxWait)
		f.RecordAssignment("g", f.b0, 1, fetchMaxWait)
		laterTime := f.advanceClock()
		f.RecordAssignment("g", f.a0, 2, fetchMaxWait)
		f.RecordAssignment("g", f.a1, 2, fetchMaxWait) // added after the group's first assignment
		f.RecordPosition("g", f.b0)
		f.RecordLatestReset("g", f.a0, 5, c.resetTime)
		f.RecordLatestReset("g", f.a1, 6, laterTime)
		// Neither of these is the group's first position in its partition.
		f.RecordLatestReset("g", f.a0, 7, c.resetTime)
		f.RecordLatestReset("g", f.b0, 8, c.resetTime)
		expectEqual(t, name, f.GroupStarts, []checker.GroupStart{
			{Group: "g", Partition: f.a0, Offset: 5, Time: c.expected},
			{Group: "g", Partition: f.a1, Offset: 6, Time: assignmentTime},
		})
	}
}

func TestResetLeavesNoStateOfThePreviousRun(t *testing.T) {
	recordRun := func(f *fixture, key string) {
		txn := f.ResumeTxn(f.client, kafka.Producer{ID: 1})
		f.RecordPrepare(txn, kafka.Producer{ID: 1})
		id, value := f.NewWorkloadRecord("a")
		for range 2 {
			f.TrackResend(f.sendRecord(f.a1, txn, key), id, value)
		}
		f.RecordRequest(f.client)
		f.RecordAssignment("g", f.a0, 2, 0)
		f.RecordLatestReset("g", f.a0, 3, f.advanceClock())
	}
	reused, fresh := newFixture(), newFixture()
	recordRun(reused, "previous")
	reused.RecordVoluntaryAbort(1)
	reused.resetRecorder()
	recordRun(reused, "key")
	recordRun(fresh, "key")
	expectEqual(t, "History", reused.History, fresh.History)
	expectEqual(t, "unfinished record count", reused.CountUnfinishedRecords(), 1)
}
