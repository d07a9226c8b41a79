//go:build unix

package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/model/event"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim"
)

// step matches one trace entry of an expected event sequence.
type step struct {
	name    string
	matches func(sim.Entry) bool
}

// matchEvent returns a step for an event of type E that satisfies every condition.
func matchEvent[E sim.Event](conditions ...func(E) bool) step {
	var zero E
	return step{zero.Kind().String(), func(e sim.Entry) bool {
		payload, isMatch := e.Payload.(E)
		return isMatch && !slices.ContainsFunc(conditions, func(condition func(E) bool) bool { return !condition(payload) })
	}}
}

func matchAnyStep(steps ...step) step {
	names := make([]string, len(steps))
	for i, s := range steps {
		names[i] = s.name
	}
	return step{strings.Join(names, " or "), func(e sim.Entry) bool {
		return slices.ContainsFunc(steps, func(s step) bool { return s.matches(e) })
	}}
}

func (s step) restrictToNodePrefix(prefix string) step {
	return step{s.name + " on " + prefix, func(e sim.Entry) bool { return strings.HasPrefix(e.Node, prefix) && s.matches(e) }}
}

func matchFault(kinds ...sim.FaultKind) step {
	return matchEvent(func(e sim.FaultStarted) bool { return slices.Contains(kinds, e.Fault.Kind) })
}

func matchLateRequest(request string) step {
	return matchEvent(func(e event.LateRequestHandled) bool { return e.Request.Name == request })
}

func matchTruncation(topic string) step {
	return matchEvent(func(e event.LogTruncated) bool { return e.Partition.Topic.Name == topic })
}

func matchPosition(origins ...event.PositionOrigin) step {
	return matchEvent(func(e event.PositionSet) bool { return slices.Contains(origins, e.Origin) })
}

func matchTaskState(state event.TaskState) step {
	return matchEvent(func(e event.TaskStateChanged) bool { return e.State == state })
}

var (
	storeWrite        = matchEvent[event.StoreWritten]()
	dirtyStoreOpen    = matchEvent(func(e event.StoreOpened) bool { return !e.IsEmpty && !e.HasCheckpoint })
	crash             = matchFault(sim.Crash, sim.Wipe)
	crashOrExit       = matchAnyStep(crash, matchEvent[event.ProcessExited]())
	election          = matchEvent[event.LeaderElected]()
	soleLeader        = matchEvent(func(e event.LeaderElected) bool { return len(e.ISR) == 1 })
	isrExpansion      = matchEvent(func(e event.ISRChanged) bool { return len(e.To) > len(e.From) })
	recordTruncation  = matchEvent(func(e event.LogTruncated) bool { return len(e.Records) > 0 })
	batchAppend       = matchEvent(func(e event.BatchAppended) bool { return len(e.Records) > 0 })
	sequenceRejection = matchEvent(func(e event.BatchRejected) bool { return e.Error == kafka.OutOfOrderSequenceNumber })
	recordMarker      = matchEvent(func(e event.MarkerWritten) bool { return len(e.Records) > 0 })
	transactionCommit = matchEvent(func(e event.TxnEnded) bool { return e.Commit })
	transactionAbort  = matchEvent(func(e event.TxnEnded) bool { return !e.Commit })
	relaySend         = matchEvent[event.RecordSent]().restrictToNodePrefix("relay-1")
	workerSend        = matchEvent[event.RecordSent]().restrictToNodePrefix("worker-")
	databaseCommit    = matchEvent(func(e event.DatabaseTxnEnded) bool { return e.Outcome == event.DatabaseCommitted })
)

// expectedSequences maps each known failure to the ordered events of its bug report.
// They are used only to validate a counterexample, never by the search.
var expectedSequences = map[string][]step{
	"abort-without-rewind":           {matchEvent[event.RecordsPolled]().restrictToNodePrefix("processor-"), transactionAbort.restrictToNodePrefix("processor-")},
	"acks-one-failover":              {election, matchAnyStep(recordTruncation, matchEvent[event.LogTailLost]())},
	"auto-commit-ahead":              {matchEvent[event.OffsetCommitSent](), matchPosition(event.PositionCommitted)},
	"chained-db-kafka-commit":        {matchEvent[event.RecordSent]().restrictToNodePrefix("service-"), databaseCommit.restrictToNodePrefix("db")},
	"coordinator-loads-unreplicated": {matchEvent[event.TxnLoaded](), matchTruncation("__transaction_state")},
	"static-cooperative-orphan":      {matchEvent[event.PartitionsWithheld](), matchEvent[event.StaticMemberFenced]()},
	"deposed-leader-renumbers":       {election, election, sequenceRejection, matchEvent[event.EpochBumped](), batchAppend},
	"early-isr-join":                 {election, isrExpansion, election, recordTruncation},
	"expiry-renumbers-batches":       {matchEvent(func(e event.BatchFailed) bool { return e.Expired }), matchEvent[event.EpochBumped]()},
	"false-truncation":               {election, election, transactionCommit, matchEvent[event.TruncationDetected](), transactionCommit},
	"fast-failover-divergence":       {election, election, matchEvent[event.EpochEndOffsetReceived]()},
	"first-batch-overtaken":          {matchEvent[event.UnknownProducerAccepted]()},
	"forgotten-isr-expansion":        {matchEvent[event.ISRExpansionDiscarded](), isrExpansion, election, recordTruncation},
	"forgotten-producer":             {matchAnyStep(matchEvent[event.TxnTimedOut](), matchEvent[event.TxnAbortedByInit]()), matchEvent(func(e event.RecordsDeleted) bool { return e.Partition.String() == "events-0" }), batchAppend},
	"hanging-transaction":            {transactionAbort, batchAppend},
	"hw-truncation": {
		election, matchEvent(func(e event.LogTruncated) bool {
			return e.Target == event.TruncateToHighWatermark && len(e.Records) > 0
		}),
	},
	"isr-of-one-unclean-election": {
		matchAnyStep(soleLeader, matchEvent(func(e event.ISRChanged) bool { return len(e.To) == 1 })),
		matchEvent(func(e event.LeaderElected) bool { return e.Election == event.ElectionUnclean }), recordTruncation,
	},
	"last-replica-standing": {matchEvent[event.LogTailLost](), soleLeader, recordTruncation},
	"late-end-txn":          {matchLateRequest("EndTxn"), recordMarker},
	"late-heartbeat-orphan": {matchLateRequest("ConsumerGroupHeartbeat"), matchEvent[event.PartitionGranted]()},
	"late-marker":           {matchLateRequest("WriteTxnMarkers"), recordMarker},
	"late-produce-joins-next": {
		matchEvent[event.BatchFailed](), transactionAbort, batchAppend, matchEvent(func(e event.MarkerWritten) bool { return e.Commit && len(e.Records) > 1 }),
	},
	"lost-offset-commit":          {matchEvent[event.GroupLoaded](), matchTruncation("__consumer_offsets"), matchEvent[event.OffsetsAcknowledgedByFollower]()},
	"outbox-cursor-skips":         {matchEvent[event.UncommittedRowsSkipped]()},
	"outbox-relay-republishes":    {relaySend, crashOrExit.restrictToNodePrefix("relay-1"), relaySend},
	"refused-commit-drops-offset": {matchEvent[event.PendingOffsetsDropped]()},
	"rejoin-revives-zombie":       {matchAnyStep(matchEvent[event.MemberRemoved](), matchEvent[event.HeartbeatRejected]()), transactionCommit},
	"repartition-purged-early": {
		storeWrite, matchEvent(func(e event.RecordsDeleted) bool { return e.Partition.Topic.Name == "counter-repartition" }), matchPosition(event.PositionEarliest),
	},
	"restore-stops-early":     {storeWrite, matchEvent[event.RestoreTargetSet](), storeWrite, transactionCommit},
	"restart-forgets-batches": {matchFault(sim.Restart, sim.Crash, sim.PowerLoss), sequenceRejection, matchEvent[event.EpochBumped]()},
	"retry-duplicates":        {matchEvent[event.BatchRetried]()},
	"retry-reorders":          {matchEvent[event.BatchRetried]()},
	"shared-abort-drops-output": {
		matchEvent(func(e event.BatchFailed) bool { return e.Expired }), matchTaskState(event.TaskClosedDirty), transactionAbort, matchEvent[event.TxnOffsetsAdded](), transactionCommit,
	},
	"source-offsets-after-records": {workerSend, matchPosition(event.PositionSeek).restrictToNodePrefix("worker-"), matchEvent[event.RecordsPolled]().restrictToNodePrefix("worker-"), workerSend},
	"stale-restore-target":         {election, storeWrite, transactionCommit, matchEvent[event.RestoreTargetSet](), storeWrite, transactionCommit},
	"standby-reuses-dirty-store":   {storeWrite, dirtyStoreOpen, matchTaskState(event.TaskStandby), matchTaskState(event.TaskRestoring), storeWrite, transactionCommit},
	"store-keeps-aborted-writes":   {storeWrite, dirtyStoreOpen, storeWrite, transactionCommit},
	"sink-lingering-transaction":   {crashOrExit},
	"sink-transaction-timeout": {
		matchEvent[event.TxnPrepared](), matchEvent[event.TxnTimedOut](), matchEvent(func(e event.TxnCallFailed) bool { return e.Call == "CommitTransaction" }),
	},
	"skipped-marker":           {matchEvent[event.MarkerSkipped]()},
	"stale-coordinator-rewind": {matchEvent[event.GroupLoaded](), transactionAbort, matchPosition(event.PositionSeek, event.PositionEarliest)},
	"stale-follower-offset":    {batchAppend, recordTruncation, matchEvent[event.BatchAcknowledged](), election},
	"stale-isr-expansion":      {matchEvent[event.LogTailLost](), isrExpansion, election},
	"unstable-offset-fetch":    {matchEvent[event.TxnOffsetsAdded](), matchPosition(event.PositionCommitted, event.PositionEarliest), transactionCommit},
	"zombie-follower":          {election, matchAnyStep(recordTruncation, matchEvent[event.LogTailLost]()), election},
	"zombie-offset-commit": {
		matchEvent(func(e event.MemberRemoved) bool { return strings.HasPrefix(e.Member, "processor-") }),
		transactionCommit,
	},
}

// checkEventSequence returns an error that names the first step of the reported event sequence that c lacks.
func checkEventSequence(name string, c *txnsim.Counterexample) error {
	steps, isKnown := expectedSequences[strings.TrimPrefix(name, prefix)]
	if !isKnown {
		return fmt.Errorf("scenario %s has no entry in expectedSequences", name)
	}
	entries := c.Result.Trace.Entries
	for i, expected := range steps {
		index := slices.IndexFunc(entries, expected.matches)
		if index < 0 {
			return fmt.Errorf("the counterexample of %s does not match the reported event sequence: its trace lacks step %d (%s):\n%v", name, i+1, expected.name, c)
		}
		entries = entries[index+1:]
	}
	return nil
}
