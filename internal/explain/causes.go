package explain

import (
	"fmt"
	"slices"

	"github.com/txnsim/txnsim/model/event"
	"github.com/txnsim/txnsim/sim"
	"github.com/txnsim/txnsim/subject"
)

// relevanceAsCause is the score of an entry that causes a relevant one. Other kinds are skipped.
var relevanceAsCause = map[*sim.EventKind]relevance{
	event.KindLateRequestHandled:     relevanceCritical,
	event.KindTxnTimedOut:            relevanceCritical,
	event.KindTxnAbortedByInit:       relevanceCritical,
	event.KindTxnEndRequested:        relevanceRequired,
	event.KindOffsetCommitSent:       relevanceRequired,
	event.KindEpochEndOffsetReceived: relevanceRequired,
}

// listCauses returns the causal chain of entry i, nearest first. It ends at a
// reply, which is the boundary between two request-response exchanges.
func listCauses(trace *sim.Trace, i int) (chain []int) {
	for j := trace.IndexOf(trace.Entries[i].Cause); j >= 0; j = trace.IndexOf(trace.Entries[j].Cause) {
		chain = append(chain, j)
		if trace.Entries[j].Reply {
			break
		}
	}
	if marker, ok := trace.Entries[i].Payload.(event.MarkerWritten); ok {
		if decision := trace.IndexOf(marker.Decision); decision >= 0 {
			chain = append(append(chain, decision), listCauses(trace, decision)...)
		}
	}
	return chain
}

// findCause returns the nearest entry of that kind in the causal chain of entry i, or -1.
func findCause(trace *sim.Trace, i int, kind *sim.EventKind) int {
	for _, j := range listCauses(trace, i) {
		if trace.Entries[j].Kind == kind {
			return j
		}
	}
	return -1
}

// scoreCauses propagates relevance from effects to their causes.
func (s *selector) scoreCauses() {
	for _, i := range s.candidates {
		e := &s.entries[i]
		if e.Level == sim.Notable && s.context.intersects(e.Subjects) {
			s.scoreHeldMessage(i)
		}
		isRelevant := s.scores[i] >= relevanceHigh || e.Kind == event.KindMarkerWritten && s.scores[i] > 0
		if isRelevant && e.Level < sim.Injected && e.Kind != event.KindBatchRejected {
			s.scoreCausalChain(i)
		}
	}
}

func (s *selector) scoreCausalChain(i int) {
	for _, j := range listCauses(s.trace, i) {
		s.raiseScore(j, relevanceAsCause[s.entries[j].Kind])
	}
	switch e := &s.entries[i]; e.Kind {
	case event.KindMarkerWritten:
		s.annotateLateEndTxn(i)
	case event.KindBatchAppended:
		s.annotateLateAppend(i)
	case event.KindLogTruncated, event.KindLogTailLost:
		election := s.findCandidateBefore(i, func(c *sim.Entry) bool { return c.Kind == event.KindLeaderElected && s.context.intersects(c.Subjects) })
		s.raiseScore(election, relevanceRequired)
		s.scoreDiscardedExpansion(election)
		s.scoreReelection(i)
	case event.KindTxnEndRequested:
		previous := s.findCandidateBefore(i, func(c *sim.Entry) bool {
			return c.Node == e.Node && (c.Level == sim.Notable || findTransactionID(c) != 0)
		})
		if previous >= 0 && s.entries[previous].Kind == event.KindTxnCallFailed {
			s.raiseScore(previous, relevanceRequired)
		}
	}
}

// scoreDiscardedExpansion scores the last ISR expansion that was discarded before an election in the
// same partition, since it lets a follower join the ISR without acknowledged records.
func (s *selector) scoreDiscardedExpansion(election int) {
	if election < 0 {
		return
	}
	partition := s.entries[election].Payload.(event.LeaderElected).Partition
	discard := s.findCandidateBefore(election, func(e *sim.Entry) bool {
		discarded, isDiscard := e.Payload.(event.ISRExpansionDiscarded)
		return isDiscard && discarded.Partition == partition
	})
	s.raiseScore(discard, relevanceRequired)
}

// scoreReelection scores the election that makes a broker the leader again after a follower has truncated a
// record that it appended, and the record's acknowledgement, if the broker sends that without appending the record again.
func (s *selector) scoreReelection(truncation int) {
	truncated := &s.entries[truncation]
	isRecordWrite := func(e *sim.Entry) bool {
		return hasKind(e, event.KindBatchAppended, event.KindBatchAcknowledged) &&
			slices.ContainsFunc(e.Subjects, func(r subject.Subject) bool { return s.records[r] && slices.Contains(truncated.Subjects, r) })
	}
	previous, next := s.findCandidateBefore(truncation, isRecordWrite), s.findCandidateAfter(truncation, isRecordWrite)
	if previous < 0 || next < 0 || s.entries[next].Kind != event.KindBatchAcknowledged {
		return
	}
	appended, isAppend := s.entries[previous].Payload.(event.BatchAppended)
	election := s.findCandidateBefore(next, func(e *sim.Entry) bool {
		elected, isElection := e.Payload.(event.LeaderElected)
		return isAppend && isElection && elected.Partition == appended.Partition && elected.Leader.String() == s.entries[previous].Node
	})
	if election < truncation {
		return
	}
	s.raiseScore(previous, relevanceRequired)
	s.raiseScore(election, relevanceRequired)
	s.raiseScore(next, relevanceRequired)
	s.annotations[next] = fmt.Sprintf(" by %s, though %s has truncated it", s.entries[previous].Node, truncated.Node)
}

// scoreHeldMessage scores entry i if it handles a message that a fault held.
func (s *selector) scoreHeldMessage(i int) {
	delivery := findCause(s.trace, i, sim.KindMessageDelivered)
	if delivery < 0 || s.entries[delivery].Fault == 0 {
		return
	}
	s.raiseScore(i, relevanceRequired)
	if e := &s.entries[i]; e.Kind != event.KindLateRequestHandled && e.Cause == s.entries[delivery].ID {
		s.annotations[i] = ", as the held " + s.entries[delivery].Message + " arrives"
	}
}

// annotateLateAppend marks an append that follows the end of its transaction.
func (s *selector) annotateLateAppend(i int) {
	appended := s.entries[i].Subjects
	end := s.findCandidateBefore(i, func(e *sim.Entry) bool {
		return e.Kind == event.KindTxnEnded && slices.ContainsFunc(e.Subjects, func(r subject.Subject) bool { return s.records[r] && slices.Contains(appended, r) })
	})
	if end >= 0 {
		s.raiseScore(end, relevanceRequired)
		s.raiseScore(i, relevanceCritical)
		s.annotations[i] = fmt.Sprintf(", though transaction %d is over", findTransactionID(&s.entries[end]))
	}
}

// annotateLateEndTxn marks a late request whose marker ends another transaction than it was sent for.
func (s *selector) annotateLateEndTxn(marker int) {
	late := findCause(s.trace, marker, event.KindLateRequestHandled)
	if late < 0 {
		return
	}
	request := findCause(s.trace, marker, event.KindTxnEndRequested)
	if request < 0 { // a real client's call has no causal link
		sent := s.entries[late].At - s.entries[late].Payload.(event.LateRequestHandled).Age
		request = s.findCandidateBefore(late, func(e *sim.Entry) bool {
			return e.At <= sent && e.Kind == event.KindTxnEndRequested && s.senders[e.Node]
		})
	}
	if request < 0 {
		return
	}
	intended := findTransactionID(&s.entries[request])
	s.raiseScore(request, relevanceRequired)
	s.raiseScore(s.findTransactionEnd(request, intended), relevanceRequired)
	send := s.findCandidateBefore(late, func(e *sim.Entry) bool {
		return e.Node == s.entries[request].Node && e.Kind == event.KindRecordSent && findTransactionID(e) != 0
	})
	if send >= 0 && findTransactionID(&s.entries[send]) != intended {
		s.annotations[late] = fmt.Sprintf(": it was meant for transaction %d, but ends transaction %d", intended, findTransactionID(&s.entries[send]))
	}
}
