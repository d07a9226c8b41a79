package explain

import (
	"fmt"
	"slices"

	"github.com/txnsim/txnsim/checker"
	"github.com/txnsim/txnsim/internal/engine"
	"github.com/txnsim/txnsim/model/event"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim"
	"github.com/txnsim/txnsim/subject"
)

// acknowledgementKinds are the anomalies that contradict an acknowledgement.
var acknowledgementKinds = []checker.Kind{checker.LostWrite, checker.Unseen, checker.InconsistentOffsets, checker.VanishedRecord, checker.RealtimeOrder}

// writePathKinds are the events of writing a record, which are irrelevant for an intact input.
var writePathKinds = []*sim.EventKind{
	event.KindTxnEndRequested, event.KindTxnEnded, event.KindMarkerWritten, event.KindBatchRejected,
	event.KindBatchRetried, event.KindBatchDeduplicated, event.KindBatchAcknowledged,
}

// commitKey groups offset commits. In each group, only the first that exceeds an input's offset is relevant.
type commitKey struct {
	partition   string
	kind        *sim.EventKind
	transaction int64
}

// scoreSubjects scores the faults, and the entries that refer to a focused record or offset.
func (s *selector) scoreSubjects() {
	isOffsetExceeded, acknowledged := map[commitKey]bool{}, subjectSet{}
	isPolled, lastConflict := false, -1
	for _, i := range s.candidates {
		e := &s.entries[i]
		switch {
		case e.Level == sim.Injected:
			s.raiseScore(i, relevanceFault)
		case s.records.intersects(e.Subjects):
			isPending := slices.ContainsFunc(e.Subjects, func(r subject.Subject) bool { return s.records[r] && !acknowledged[r] })
			if e.Kind == event.KindBatchRejected && !isPending {
				continue // a stale copy
			}
			for _, record := range e.Subjects {
				acknowledged[record] = acknowledged[record] || e.Kind == event.KindBatchAcknowledged
			}
			s.raiseScore(i, s.scoreRecordEntry(e))
			isPolled = isPolled || e.Kind == event.KindRecordsPolled
			if e.Kind == event.KindRecordSent && s.scores[i] > 0 {
				s.senders[e.Node] = true
			}
		case e.Kind == event.KindBatchAppended && s.conflictingRecords.intersects(e.Subjects):
			lastConflict = i
		case e.Kind == event.KindOffsetWritten:
			s.scoreOffsetRewind(i)
		case s.commits.intersects(e.Subjects), e.Kind == event.KindTxnEndRequested && s.context.intersects(e.Subjects):
			s.raiseScore(i, relevanceRequired)
		default:
			s.scoreInputOffsets(i, isOffsetExceeded, isPolled)
		}
	}
	s.raiseScore(lastConflict, relevanceHigh)
	if s.kind == checker.DuplicateEffect {
		s.dropUnusedPolls()
	}
}

func (s *selector) scoreRecordEntry(e *sim.Entry) relevance {
	isInput := !slices.ContainsFunc(e.Subjects, func(r subject.Subject) bool { return s.records[r] && !s.inputs[r] })
	isReplicationIssue := s.kind == engine.DivergentLog && hasKind(e, event.KindRecordSent, event.KindBatchRetried, event.KindBatchRejected)
	if isReplicationIssue || isInput && hasKind(e, writePathKinds...) {
		return 0
	}
	switch payload := e.Payload.(type) {
	case event.LateRequestHandled:
		return selectScoreIf(!isInput, relevanceMedium) // scoreCauses raises it if it had an effect
	case event.RecordsPolled:
		isReader := s.readers[subject.Node(e.Node)]
		if s.kind == checker.Duplicate {
			return selectScoreIf(isReader, relevanceMedium)
		}
		return selectScoreIf(isReader && s.kind != checker.NonmonotonicSend, relevanceRequired)
	case event.RecordSent:
		return selectScoreIf(!isInput || payload.Source != 0, relevanceRequired)
	case event.BatchAcknowledged:
		return selectScoreIf(payload.Offset < 0 || slices.Contains(acknowledgementKinds, s.kind) && !s.hasTransaction, relevanceRequired)
	case event.BatchRejected:
		return selectScoreIf(payload.Error != kafka.ConcurrentTransactions, relevanceHigh)
	case event.ProduceErrorReceived:
		return selectScoreIf(payload.Error != kafka.ConcurrentTransactions, relevanceRequired)
	case event.BatchRetried, event.BatchDeduplicated:
		return relevanceHigh
	case event.BatchAppended:
		if len(s.inputs) > 0 {
			return selectScoreIf(isInput && len(s.readers) == 0, relevanceRequired) // no poll shows its offset
		}
		return relevanceRequired - selectScoreIf(s.hasTransaction, 5)
	case event.TxnEnded:
		return max(relevanceMedium, selectScoreIf(payload.Commit, relevanceRequired))
	case event.MarkerWritten:
		return max(relevanceMedium, selectScoreIf(len(s.inputs) == 0, relevanceRequired))
	default:
		return max(relevanceRequired, selectScoreIf(e.Level == sim.Notable, relevanceCritical))
	}
}

// dropUnusedPolls drops a poll, and the position before it, if the node polls again without using the record.
func (s *selector) dropUnusedPolls() {
	unusedEntries, hasPolled := map[string][]int{}, map[string]bool{}
	for _, i := range s.candidates {
		e := &s.entries[i]
		if s.scores[i] == 0 || e.Level >= sim.Injected {
			continue
		}
		if !hasKind(e, event.KindPositionSet, event.KindRecordsPolled) {
			unusedEntries[e.Node], hasPolled[e.Node] = nil, false
			continue
		}
		if hasPolled[e.Node] {
			for _, j := range unusedEntries[e.Node] {
				s.scores[j] = 0
			}
			unusedEntries[e.Node] = nil
		}
		unusedEntries[e.Node] = append(unusedEntries[e.Node], i)
		hasPolled[e.Node] = e.Kind == event.KindRecordsPolled
	}
}

// scoreInputOffsets scores the commits that exceed an input's offset, and the positions of its readers.
func (s *selector) scoreInputOffsets(i int, isOffsetExceeded map[commitKey]bool, isPolled bool) {
	e := &s.entries[i]
	transaction := findTransactionID(e)
	isOwnTransaction := s.context[subject.Transaction(transaction)]
	for _, offset := range e.Subjects {
		inputOffset, hasInput := s.inputOffsets[offset.Name]
		if offset.Type != subject.TypeOffset || !hasInput {
			continue
		}
		if offset.Number <= inputOffset {
			s.raiseScore(i, selectScoreIf(e.Kind == event.KindPositionSet && isPolled, relevanceRequired))
			continue
		}
		key := commitKey{partition: offset.Name, kind: e.Kind}
		if isOwnTransaction { // if it aborts, the committed offset does not advance
			key.transaction = transaction
		}
		if isOffsetExceeded[key] {
			continue
		}
		isOffsetExceeded[key] = true
		switch {
		case s.kind != checker.Unprocessed:
			s.raiseScore(i, selectScoreIf(e.Kind != event.KindPositionSet, relevanceHigh))
		case isOwnTransaction:
			s.raiseScore(i, relevanceMedium)
		default:
			s.skipsInput[i] = true
			s.raiseScore(i, relevanceCritical)
			s.annotations[i] = fmt.Sprintf(" (past %v)", s.listInputs())
			if s.isCommitBeforeEffect(i) {
				s.annotations[i] += ", without having processed that record"
			}
			if transaction != 0 {
				s.raiseScore(s.findTransactionEnd(i, transaction), relevanceRequired)
			}
		}
	}
}

// isCommitBeforeEffect reports whether entry i is an offset commit of a real client, and the input has had
// no effect since its last fetch. A simulated application's own steps show that order.
func (s *selector) isCommitBeforeEffect(i int) bool {
	lastUse := s.findCandidateBefore(i, func(e *sim.Entry) bool {
		return s.inputs.intersects(e.Subjects) && hasKind(e, event.KindRecordsPolled, event.KindRecordProcessed, event.KindRecordSent)
	})
	if lastUse < 0 || s.entries[i].Kind != event.KindOffsetCommitSent {
		return false
	}
	poll, isPoll := s.entries[lastUse].Payload.(event.RecordsPolled)
	return isPoll && poll.Fetched
}

func (s *selector) listInputs() (ids kafka.RecordIDs) {
	for input := range s.inputs {
		ids = append(ids, input.Number)
	}
	slices.Sort(ids)
	return ids
}

func (s *selector) findTransactionEnd(after int, transaction int64) int {
	return s.findCandidateAfter(after, func(e *sim.Entry) bool { return e.Kind == event.KindTxnEnded && findTransactionID(e) == transaction })
}

// scoreOffsetRewind scores a commit that rewinds a group to before a focused offset, and the commit that it overwrites.
func (s *selector) scoreOffsetRewind(i int) {
	write := s.entries[i].Payload.(event.OffsetWritten)
	partition := write.Partition.String()
	inputOffset, hasInput := s.inputOffsets[partition]
	isOverInput := hasInput && write.Offset <= inputOffset && inputOffset < write.Previous
	isInProof := s.commits[subject.Offset(partition, write.Offset)] || s.commits[subject.Offset(partition, write.Previous)]
	if write.Offset >= write.Previous || !isOverInput && !isInProof && len(s.records) > 0 {
		return
	}
	s.raiseScore(i, relevanceCritical)
	overwritten := s.findCandidateBefore(i, func(e *sim.Entry) bool {
		other, isWrite := e.Payload.(event.OffsetWritten)
		return isWrite && other.Group == write.Group && other.Partition == write.Partition
	})
	s.raiseScore(overwritten, relevanceRequired)
}
