package explain

import (
	"errors"
	"fmt"
	"slices"

	"github.com/txnsim/txnsim/model/broker"
	"github.com/txnsim/txnsim/model/event"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim"
	"github.com/txnsim/txnsim/subject"
)

// periodicRequests are sent continuously, so an individual request is never relevant.
var periodicRequests = []string{"Fetch", "FetchMetadata", "Metadata", "BrokerHeartbeat"}

// SelectMessages returns the indexes of the message deliveries related to lines: those that a fault
// delayed, that cause a line, that end a line's transaction, or that contain a focused subject.
func (f Focus) SelectMessages(trace *sim.Trace, lines []Line) []int {
	if len(lines) == 0 {
		return nil
	}
	isCause, isEndCall, nodes := map[int]bool{}, map[sim.EntryID]bool{}, map[string]bool{}
	for _, l := range lines {
		nodes[l.Node] = true
		isEndCall[l.ID] = l.Kind == event.KindTxnEndRequested
		isCause[findCause(trace, l.Index, sim.KindMessageDelivered)] = true
	}
	var selected []int
	replications, isSeen := findReplications(trace), map[string]bool{}
	isEnding := map[string]bool{} // nodes whose latest commit or abort is a line
	for i := range trace.Entries {
		e := &trace.Entries[i]
		if hasKind(e, event.KindTxnEndRequested, event.KindTxnEnded) {
			isEnding[e.Node] = isEndCall[e.ID]
		}
		delivery, isDelivery := e.Payload.(sim.MessageDelivered)
		if !isDelivery {
			continue
		}
		isEnd := e.Message == "EndTxn" && (isEnding[e.Node] || isEnding[e.From]) && !errors.Is(delivery.Summary.Err, kafka.ConcurrentTransactions)
		isRequired := e.Fault != 0 || isCause[i] && !e.Idle && !slices.Contains(periodicRequests[1:], e.Message)
		if !isRequired && !isEnd && (i > lines[len(lines)-1].Index || !f.isReferencedByMessage(e, replications[i], nodes)) {
			continue
		}
		key := fmt.Sprint(e.From, e.Node, e.Message, e.Reply, delivery.Summary.Detail.Args)
		if isRequired || !isSeen[key] { // a retry is shown only if it has an effect
			selected = append(selected, i)
		}
		isSeen[key] = true
	}
	return selected
}

// findReplications returns the indexes of the Fetch replies that a follower appended.
func findReplications(trace *sim.Trace) map[int]bool {
	indexes := map[int]bool{}
	for _, change := range trace.Changes {
		replica, isReplica := change.Snapshot.(broker.Replica)
		if isReplica && len(replica.AddedBatches) > 0 && trace.Entries[change.Entry].Message == "Fetch" {
			indexes[change.Entry] = true
		}
	}
	return indexes
}

func (f Focus) isReferencedByMessage(e *sim.Entry, isReplication bool, nodes map[string]bool) bool {
	hasOutput := slices.ContainsFunc(e.Subjects, func(r subject.Subject) bool { return f.records[r] && !f.inputs[r] })
	switch {
	case isReplication:
		return hasOutput && !f.hasTransaction && slices.Contains(acknowledgementKinds, f.kind)
	case e.Message == "Fetch":
		return nodes[e.Node] && f.readers[subject.Node(e.Node)] && f.records.intersects(e.Subjects)
	case e.Message == "Produce":
		return hasOutput && !e.Reply
	default:
		return (f.records.intersects(e.Subjects) || f.commits.intersects(e.Subjects)) && (nodes[e.Node] || nodes[e.From])
	}
}
