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

// absenceKinds are the anomalies in which an event never occurs, so the cause may follow the records.
var absenceKinds = []checker.Kind{checker.StuckPartition, checker.Stalled, checker.Unseen, engine.DivergentLog}

// isInputOrphaned reports whether no consumer owned an input, as opposed to skipping it.
func (s *selector) isInputOrphaned() bool {
	return s.kind == checker.Unprocessed && len(s.skipsInput) == 0
}

// scoreContext scores the notable events between the first fault and the last relevant entry.
func (s *selector) scoreContext() {
	firstFault, first, last := len(s.entries), len(s.entries), -1
	relevantNodes := subjectSet{}
	for _, i := range s.candidates {
		if s.scores[i] == relevanceFault {
			firstFault = min(firstFault, i)
		} else if s.scores[i] >= relevanceLow {
			first, last = min(first, i), i
			relevantNodes[subject.Node(s.entries[i].Node)] = true
		}
	}
	if last < 0 {
		first = firstFault % max(len(s.entries), 1) // 0 if there is no fault
	}
	hasNoSubjects := len(s.records)+len(s.commits)+len(s.context) == 0
	if last < 0 || hasNoSubjects || slices.Contains(absenceKinds, s.kind) || s.isInputOrphaned() {
		last = len(s.entries)
	}
	isSuperseded := map[string]bool{}
	for _, i := range slices.Backward(s.candidates) {
		e := &s.entries[i]
		isBeforeFaults := i < firstFault && firstFault < len(s.entries) && len(s.records) > 0
		_, isFromExtension := e.Payload.(event.Extension) // an extension can be the cause without a fault
		if isBeforeFaults && !isFromExtension || i > last {
			continue
		}
		score := s.scoreNotableEntry(e, relevantNodes)
		if i < first && score > 0 { // before the records, only the latest state is relevant
			key := fmt.Sprint(e.Kind, e.Subjects)
			score = selectScoreIf(!isSuperseded[key] && e.Level != sim.Healed, score-12)
			isSuperseded[key] = true
		}
		s.raiseScore(i, score)
		if score >= relevanceHigh && e.Kind == event.KindLogTruncated && s.kind == engine.DivergentLog {
			s.raiseScore(i, relevanceRequired)
			s.scoreCausalChain(i)
		}
	}
}

func (s *selector) scoreNotableEntry(e *sim.Entry, relevantNodes subjectSet) relevance {
	isRelevantNode := relevantNodes[subject.Node(e.Node)]
	isInvolved := len(relevantNodes) == 0 || s.isInputOrphaned() || isRelevantNode || relevantNodes.intersects(e.Subjects)
	switch payload := e.Payload.(type) {
	case sim.FaultEnded:
		if payload.Fault.Kind == sim.Pause || payload.Fault.Kind == sim.Twin {
			return selectScoreIf(isInvolved, relevanceHigh)
		}
		return selectScoreIf(isInvolved && slices.Contains(restartingFaults, payload.Fault.Kind), relevanceLow+5)
	case event.ProducerInitialized:
		return selectScoreIf(!isRelevantNode && s.context.intersects(e.Subjects), relevanceMedium)
	case event.RequestDisconnected:
		return selectScoreIf(isRelevantNode && s.isFirstDisconnect(e, payload.Server), relevanceMedium)
	case event.RequestTimedOut:
		if slices.Contains(periodicRequests, payload.Request.Name) {
			return 0
		}
	}
	if e.Level != sim.Notable || s.records.intersects(e.Subjects) {
		return 0
	}
	if !slices.ContainsFunc(e.Subjects, func(x subject.Subject) bool { return x.Type != subject.TypeNode }) {
		return selectScoreIf(isInvolved, max(relevanceMedium-5, selectScoreIf(e.Kind == event.KindProcessExited, relevanceHigh)))
	}
	if len(s.context) > 0 && !s.context.intersects(e.Subjects) {
		return 0
	}
	return s.scoreContextEntry(e, len(relevantNodes) == 0 || isRelevantNode, isInvolved)
}

// isFirstDisconnect reports whether e is its node's first failed request to server since the latest fault.
func (s *selector) isFirstDisconnect(e *sim.Entry, server string) bool {
	previous := s.findCandidateBefore(s.trace.IndexOf(e.ID), func(other *sim.Entry) bool {
		disconnect, isDisconnect := other.Payload.(event.RequestDisconnected)
		return other.Level == sim.Injected || isDisconnect && other.Node == e.Node && disconnect.Server == server
	})
	return previous < 0 || s.entries[previous].Level == sim.Injected
}

// scoreContextEntry scores a notable event of a partition, transactional id or group in focus.
func (s *selector) scoreContextEntry(e *sim.Entry, isRelevantNode, isInvolved bool) relevance {
	hasInputs := len(s.inputs) > 0
	switch payload := e.Payload.(type) {
	case event.LeaderElected, event.PartitionOffline:
		return max(relevanceLow, selectScoreIf(!hasInputs, relevanceHigh+5))
	case event.ISRChanged:
		isShrink := !s.hasTransaction && len(payload.To) < len(payload.From)
		return selectScoreIf(!hasInputs, max(relevanceLow+5, selectScoreIf(isShrink, relevanceHigh-4)))
	case event.EpochBumped:
		return selectScoreIf(s.senders[e.Node] && !slices.Contains(acknowledgementKinds, s.kind), relevanceHigh)
	case event.StaticMemberFenced:
		return max(relevanceMedium, selectScoreIf(s.isInputOrphaned(), relevanceHigh))
	case event.PartitionGranted, event.PartitionsWithheld:
		return selectScoreIf(s.isInputOrphaned() && s.affectsInput(e), relevanceRequired)
	case event.PartitionsAssigned, event.PartitionsRevoked, event.PartitionsLost, event.MemberRemoved,
		event.MemberLeft, event.PollIntervalExceeded, event.PendingOffsetsDropped:
		return selectScoreIf(isInvolved && s.affectsInput(e), relevanceHigh)
	case event.LogTruncated, event.LogTailLost: // the affected records are not in focus
		return selectScoreIf(len(s.records) == 0 || s.kind == engine.DivergentLog, relevanceHigh)
	case event.GroupLoaded:
		return selectScoreIf(len(s.records) == 0 || len(s.commits) > 0, relevanceMedium)
	case event.TxnLoaded:
		isOpen := payload.State == kafka.Ongoing || payload.State == kafka.PrepareCommit || payload.State == kafka.PrepareAbort
		return selectScoreIf(isOpen || len(s.records) == 0 || len(s.commits) > 0, relevanceMedium)
	case event.Extension:
		return relevanceRequired
	case event.RequestTimedOut:
		return selectScoreIf(isRelevantNode, relevanceHigh)
	case event.LateRequestHandled, event.TxnTimedOut, event.TxnAbortedByInit, event.TxnCallFailed:
		return max(relevanceMedium, selectScoreIf(isInvolved, relevanceHigh))
	default:
		return relevanceMedium
	}
}

// affectsInput reports whether a change in a group can affect the focused records.
func (s *selector) affectsInput(e *sim.Entry) bool {
	if len(s.inputOffsets) == 0 {
		return len(s.records) == 0 || len(s.commits) > 0
	}
	if !hasKind(e, event.KindPartitionsAssigned, event.KindPartitionsRevoked, event.KindPartitionGranted, event.KindPartitionsWithheld) {
		return true
	}
	return slices.ContainsFunc(e.Subjects, func(x subject.Subject) bool {
		_, hasInput := s.inputOffsets[x.Name]
		return x.Type == subject.TypePartition && hasInput
	})
}
