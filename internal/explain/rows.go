package explain

import (
	"slices"

	"github.com/txnsim/txnsim/checker"
	"github.com/txnsim/txnsim/model/event"
	"github.com/txnsim/txnsim/sim"
	"github.com/txnsim/txnsim/subject"
)

// overwrite is a write to a keyed row that replaces another client's, or its own
// client's from before a resume or a rebalance. Its fields are entry indexes.
type overwrite struct {
	read     int // the writer's last read of the row, or -1
	previous int
	write    int
}

// isLostUpdate reports whether the writer read the row before the write that it replaces.
func (o overwrite) isLostUpdate() bool { return o.read >= 0 && o.read < o.previous }

// scoreRows scores the accesses to keyed rows that affect the focus.
func (s *selector) scoreRows() {
	s.scoreOverwrites()
	for _, i := range s.candidates {
		prepare, isEnd := s.entries[i].Payload.(event.DatabaseTxnEnded)
		if isEnd && prepare.Outcome == event.DatabasePrepared && s.scores[i] > 0 {
			s.raiseScore(s.findDecisionWrite(i, prepare), relevanceRequired)
		}
	}
	if s.kind == checker.Unprocessed {
		s.scoreInterruptedWrites()
	}
}

// scoreOverwrites scores the lost updates on the rows in focus. If there are none,
// it scores every change of writer, and the last write to each of those rows.
func (s *selector) scoreOverwrites() {
	overwrites, lastWrites := s.listOverwrites()
	hasLostUpdate := slices.ContainsFunc(overwrites, overwrite.isLostUpdate)
	for _, o := range overwrites {
		if hasLostUpdate && !o.isLostUpdate() {
			continue
		}
		s.raiseScore(o.read, max(relevanceHigh, selectScoreIf(hasLostUpdate, relevanceRequired)))
		s.raiseScore(o.previous, relevanceRequired)
		s.raiseScore(o.write, relevanceRequired)
		if hasLostUpdate {
			s.annotations[o.write] = ", which was written after that client's read"
		}
	}
	for key, i := range lastWrites {
		s.raiseScore(i, selectScoreIf(s.context[subject.Row(key)] && !hasLostUpdate, relevanceRequired))
	}
}

// listOverwrites returns the overwrites of the rows in focus, and the index of the last write by key.
// If no record or row is in focus, it returns the lost updates and the overwrites by a fault's target.
func (s *selector) listOverwrites() (overwrites []overwrite, lastWrites map[string]int) {
	type clientKey struct{ client, key string }
	lastWrites = map[string]int{}
	pendingReads := map[clientKey]int{}
	isFaultTarget := map[string]bool{}
	lastStateResets := map[string]int{} // by node: its last notable event, such as a resume, on a partition in focus
	isUnfocused := len(s.records) == 0 && !s.hasFocusedRow()
	for _, i := range s.candidates {
		if e := &s.entries[i]; e.Level == sim.Notable && s.hasFocusedRow() && s.hasFocusedPartition(e) {
			lastStateResets[e.Node] = i
		}
		switch payload := s.entries[i].Payload.(type) {
		case sim.FaultStarted:
			isFaultTarget[s.entries[i].Node] = true
		case event.RowRead:
			pendingReads[clientKey{payload.Client, payload.Key}] = i
		case event.RowWritten:
			read, hasRead := pendingReads[clientKey{payload.Client, payload.Key}]
			delete(pendingReads, clientKey{payload.Client, payload.Key})
			if !hasRead {
				read = -1
			}
			previous, hasPrevious := lastWrites[payload.Key]
			lastWrites[payload.Key] = i
			if !hasPrevious {
				continue
			}
			previousClient := s.entries[previous].Payload.(event.RowWritten).Client
			if previousClient == payload.Client && lastStateResets[payload.Client] <= previous {
				continue
			}
			o := overwrite{read: read, previous: previous, write: i}
			isCandidate := isUnfocused && (isFaultTarget[payload.Client] || isFaultTarget[previousClient] || o.isLostUpdate())
			if isCandidate || s.context[subject.Row(payload.Key)] {
				overwrites = append(overwrites, o)
			}
		}
	}
	return overwrites, lastWrites
}

func (f Focus) hasFocusedPartition(e *sim.Entry) bool {
	return slices.ContainsFunc(e.Subjects, func(x subject.Subject) bool { return x.Type == subject.TypePartition && f.context[x] })
}

func (f Focus) hasFocusedRow() bool {
	for s := range f.context {
		if s.Type == subject.TypeRow {
			return true
		}
	}
	return false
}

// scoreInterruptedWrites scores a write that a reader of the input committed as its work was
// interrupted, and the next read of that row. Such a row can make a retry skip the input.
func (s *selector) scoreInterruptedWrites() {
	firstPoll := s.findCandidateAfter(-1, func(e *sim.Entry) bool {
		return hasKind(e, event.KindRecordsPolled, event.KindRecordsSelected) && s.inputs.intersects(e.Subjects)
	})
	if firstPoll < 0 {
		return
	}
	for _, i := range s.candidates {
		e := &s.entries[i]
		isInterruption := hasKind(e, sim.KindFaultStarted, event.KindRequestTimedOut, event.KindRequestDisconnected, event.KindProcessExited)
		if i < firstPoll || !isInterruption || !s.readers[subject.Node(e.Node)] {
			continue
		}
		write := s.findInterruptedWrite(i)
		if write < 0 {
			continue
		}
		row := subject.Row(s.entries[write].Payload.(event.RowWritten).Key)
		read := s.findCandidateAfter(write, func(e *sim.Entry) bool { return e.Kind == event.KindRowRead && slices.Contains(e.Subjects, row) })
		if read >= 0 {
			s.raiseScore(write, relevanceRequired)
			s.raiseScore(read, relevanceRequired)
			return
		}
	}
}

// findInterruptedWrite returns the write that the node of the entry at index interruption
// had in flight, or else had committed since its last step. It returns -1 if there is none.
func (s *selector) findInterruptedWrite(interruption int) int {
	node, at := s.entries[interruption].Node, s.entries[interruption].At
	isOwnWrite := func(e *sim.Entry) bool {
		write, isWrite := e.Payload.(event.RowWritten)
		return isWrite && write.Client == node
	}
	inFlight := s.findCandidateAfter(interruption, func(e *sim.Entry) bool {
		if !isOwnWrite(e) {
			return false
		}
		request := findCause(s.trace, s.trace.IndexOf(e.ID), sim.KindMessageDelivered)
		return request >= 0 && s.entries[request].Sent <= at
	})
	if inFlight >= 0 {
		return inFlight
	}
	previous := s.findCandidateBefore(interruption, func(e *sim.Entry) bool { return isOwnWrite(e) || e.Node == node && e.Level == sim.Step })
	if previous < 0 || !isOwnWrite(&s.entries[previous]) {
		return -1
	}
	return previous
}

// findDecisionWrite returns the write that a client commits directly after the
// prepare at index i, which is how a coordinator logs its decision, or -1.
func (s *selector) findDecisionWrite(i int, prepare event.DatabaseTxnEnded) int {
	next := s.findCandidateAfter(i, func(e *sim.Entry) bool {
		switch payload := e.Payload.(type) {
		case event.RowWritten: // a write caused by COMMIT PREPARED is not a decision
			cause := s.trace.IndexOf(e.Cause)
			return payload.Client == prepare.Client && (cause < 0 || s.entries[cause].Kind != event.KindDatabaseTxnEnded)
		case event.DatabaseTxnEnded:
			return payload.Client == prepare.Client && payload.Outcome == event.DatabasePrepared
		default:
			return false
		}
	})
	if next < 0 || s.entries[next].Kind != event.KindRowWritten {
		return -1
	}
	return next
}
