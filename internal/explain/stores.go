package explain

import (
	"slices"

	"github.com/txnsim/txnsim/checker"
	"github.com/txnsim/txnsim/model/event"
	"github.com/txnsim/txnsim/sim"
	"github.com/txnsim/txnsim/subject"
)

// storeHistoryKinds are the events that determine the contents of a store when its task starts.
var storeHistoryKinds = []*sim.EventKind{
	event.KindStoreOpened, event.KindStoreWiped, event.KindRestoreTargetSet, event.KindStoreRestored, event.KindCheckpointWritten,
}

// scoreStores scores the origin of a wrong count, and the dirty close or purge that leaves an input unprocessed.
func (s *selector) scoreStores() {
	if s.kind == checker.Unprocessed {
		s.scoreDirtyClose()
		s.scorePurge()
	}
	if s.kind != checker.Overcount && s.kind != checker.Undercount {
		return
	}
	send := s.findCandidateAfter(-1, func(e *sim.Entry) bool {
		return e.Kind == event.KindRecordSent && s.records[e.Subjects[0]] && !s.inputs[e.Subjects[0]]
	})
	write := s.findCandidateBefore(send, func(e *sim.Entry) bool {
		return e.Kind == event.KindStoreWritten && e.Node == s.entries[send].Node && s.inputs.intersects(e.Subjects)
	})
	if write >= 0 {
		s.scoreWrongCount(write)
	}
}

// scoreWrongCount scores the write at index write, the previous write of its key, and the events
// of the store between them. An overcount inherits an earlier write of its own node, and an undercount omits another's.
func (s *selector) scoreWrongCount(write int) {
	node, wrong := s.entries[write].Node, s.entries[write].Payload.(event.StoreWritten)
	previous := s.findCandidateBefore(write, func(e *sim.Entry) bool {
		other, isWrite := e.Payload.(event.StoreWritten)
		return isWrite && other.Key == wrong.Key && (s.kind == checker.Undercount || e.Node == node)
	})
	s.raiseScore(write, relevanceCritical)
	if previous < 0 {
		return
	}
	s.raiseScore(previous, relevanceCritical)
	if s.kind == checker.Undercount {
		commit := s.findCandidateAfter(previous, func(e *sim.Entry) bool { return e.Kind == event.KindTxnEnded && e.Node == s.entries[previous].Node })
		s.raiseScore(commit, relevanceRequired)
		s.scoreRestoreTarget(write)
	}
	source := s.findCandidateBefore(write, func(e *sim.Entry) bool { return e.Kind == event.KindRecordsPolled && s.inputs.intersects(e.Subjects) })
	for _, i := range s.candidates {
		e := &s.entries[i]
		if i < previous || i > write || e.Node != node {
			continue
		}
		isStoreHistory := hasKind(e, storeHistoryKinds...) && slices.Contains(e.Subjects, subject.Partition(wrong.Store))
		change, isTaskChange := e.Payload.(event.TaskStateChanged)
		isOwnTask := isTaskChange && source >= 0 && slices.Contains(s.entries[source].Subjects, subject.Partition(change.Task))
		isRoleChange := isOwnTask && (change.State == event.TaskStandby || change.State == event.TaskClosedDirty)
		s.raiseScore(i, selectScoreIf(isStoreHistory || isRoleChange, relevanceRequired))
	}
}

// scoreRestoreTarget scores the append at the offset where the restoration before index write ended.
// Its transaction held the last stable offset there.
func (s *selector) scoreRestoreTarget(write int) {
	store := s.entries[write].Payload.(event.StoreWritten).Store
	targetIndex := s.findCandidateBefore(write, func(e *sim.Entry) bool {
		target, isTarget := e.Payload.(event.RestoreTargetSet)
		return isTarget && target.Store == store && e.Node == s.entries[write].Node
	})
	blocking := s.findCandidateBefore(targetIndex, func(e *sim.Entry) bool {
		batch, isAppend := e.Payload.(event.BatchAppended)
		return isAppend && batch.Partition.String() == store && batch.Offset == s.entries[targetIndex].Payload.(event.RestoreTargetSet).Offset
	})
	s.raiseScore(blocking, relevanceRequired)
}

// scoreDirtyClose scores the first dirty close on the node that last polled the input, after that poll.
func (s *selector) scoreDirtyClose() {
	poll := s.findCandidateBefore(len(s.entries), func(e *sim.Entry) bool { return e.Kind == event.KindRecordsPolled && s.inputs.intersects(e.Subjects) })
	if poll < 0 {
		return
	}
	s.raiseScore(s.findCandidateAfter(poll, func(e *sim.Entry) bool {
		change, isTaskChange := e.Payload.(event.TaskStateChanged)
		return isTaskChange && change.State == event.TaskClosedDirty && e.Node == s.entries[poll].Node
	}), relevanceRequired)
}

// scorePurge scores the first deletion of an input from its partition, if the input has been written to a store.
func (s *selector) scorePurge() {
	write := s.findCandidateAfter(-1, func(e *sim.Entry) bool { return e.Kind == event.KindStoreWritten && s.inputs.intersects(e.Subjects) })
	purge := s.findCandidateAfter(write, func(e *sim.Entry) bool {
		deletion, isDeletion := e.Payload.(event.RecordsDeleted)
		if !isDeletion {
			return false
		}
		inputOffset, hasInput := s.inputOffsets[deletion.Partition.String()]
		return hasInput && inputOffset < deletion.Offset
	})
	s.raiseScore(purge, selectScoreIf(write >= 0, relevanceCritical))
}
