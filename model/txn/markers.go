package txn

import (
	"slices"
	"time"

	"github.com/txnsim/txnsim/model/config"
	"github.com/txnsim/txnsim/model/event"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/model/rpc"
	"github.com/txnsim/txnsim/sim"
)

// markerBackoff delays marker retries, which Kafka sends without backoff. It changes no
// outcome, and avoids millions of simulated events while a leader is unavailable.
var markerBackoff = rpc.Backoff{Initial: 5 * time.Millisecond, Max: 500 * time.Millisecond}

// markerSender is Kafka's TransactionMarkerChannelManager: a queue for each
// broker, with one request in flight.
type markerSender struct {
	c      *Coordinator
	peers  *rpc.Pool
	queues []*markerQueue
}

// markerQueue holds the markers for one broker.
type markerQueue struct {
	sender          *markerSender
	destination     kafka.BrokerID
	queued          []pendingMarker
	inFlight        []pendingMarker
	request         *kafka.WriteTxnMarkers
	reusableRequest *kafka.WriteTxnMarkers // a completed request, for reuse
	onResponse      rpc.Callback
}

type pendingMarker struct {
	txn          *transaction
	tp           kafka.TopicPartition
	failureCount int
}

// sendMarkers sends a marker to every partition of t, including those to which it wrote no
// records.
func (c *Coordinator) sendMarkers(t *transaction) {
	t.hasPendingTransition = true
	if len(t.partitions) == 0 {
		c.completeTransaction(t)
		return
	}
	t.pendingMarkerPartitions = append(t.pendingMarkerPartitions[:0], t.partitions...)
	for _, tp := range t.partitions {
		c.markers.enqueueMarker(pendingMarker{txn: t, tp: tp})
	}
	c.markers.sendQueuedMarkers()
}

// enqueueMarker adds m to the queue of its partition's leader.
func (s *markerSender) enqueueMarker(m pendingMarker) {
	leader := s.c.Image().Leader(m.tp)
	if leader == kafka.NoBroker {
		s.handleLeaderlessPartition(m)
		return
	}
	q := s.queues[leader-1]
	if q == nil {
		q = &markerQueue{sender: s, destination: leader}
		q.onResponse = q.handleReply
		s.queues[leader-1] = q
	}
	q.queued = append(q.queued, m)
}

// handleLeaderlessPartition retries m or, with config.SkipLeaderlessMarkers, treats it as
// written, which leaves a hanging transaction (KAFKA-20734).
func (s *markerSender) handleLeaderlessPartition(m pendingMarker) {
	switch partitionExists := s.c.Image().Partition(m.tp) != nil; {
	case !partitionExists && m.tp.Topic.IsInternal():
		s.c.broker.CreateInternalPartition(m.tp) // the model creates internal partitions lazily
		s.scheduleRetry(m)
	case partitionExists && !s.c.cfg.Features.Has(config.SkipLeaderlessMarkers):
		s.scheduleRetry(m)
	default:
		s.c.Node.World().Reach(kafka.MarkerSkipped)
		sim.Emit(s.c.Node, event.MarkerSkipped{TransactionalID: m.txn.id, Partition: m.tp, Commit: m.txn.computeTxnResult() == kafka.Commit})
		s.handleMarkerResult(m, kafka.None)
	}
}

func (s *markerSender) scheduleRetry(m pendingMarker) {
	m.failureCount++
	s.c.Node.After(markerBackoff.ComputeDelay(m.failureCount, &s.c.Node.Rand), func() {
		if !m.isObsolete() {
			s.enqueueMarker(m)
			s.sendQueuedMarkers()
		}
	})
}

// isObsolete reports whether the coordinator has resigned the shard of m's transaction.
func (m pendingMarker) isObsolete() bool { return m.txn.shard.Resigned }

// sendQueuedMarkers sends each non-empty queue that has no request in flight.
func (s *markerSender) sendQueuedMarkers() {
	for _, q := range s.queues {
		if q != nil && q.request == nil && len(q.queued) > 0 {
			q.sendRequest()
		}
	}
}

// sendRequest sends the queued markers in one WriteTxnMarkers. Consecutive markers of a
// transaction share one entry.
func (q *markerQueue) sendRequest() {
	q.queued = slices.DeleteFunc(q.queued, pendingMarker.isObsolete)
	q.inFlight, q.queued = q.queued, q.inFlight[:0]
	if len(q.inFlight) == 0 {
		return
	}
	q.request = q.reusableRequest
	if q.request == nil {
		q.request = &kafka.WriteTxnMarkers{}
	}
	q.request.Markers = q.request.Markers[:0]
	q.reusableRequest = nil
	results := resultSlab.Slice(q.sender.c.Node.Arena(), len(q.inFlight))
	first := 0
	for i, m := range q.inFlight {
		results[i].TopicPartition = m.tp
		if t := m.txn; i+1 == len(q.inFlight) || q.inFlight[i+1].txn != t {
			q.request.Markers = append(q.request.Markers, kafka.TxnMarker{
				Producer: t.computeWriterIdentity(), Ordinal: t.ordinal, Result: t.computeTxnResult(), V2: t.v2, CoordinatorEpoch: t.shard.Epoch, Partitions: results[first : i+1],
				Decision: t.decision, Tags: t.tags,
			})
			first = i + 1
		}
	}
	q.sender.c.Node.SetCause(0) // each marker has its own Decision
	q.sender.peers.GetOrCreateChannel(q.destination).Call(q.request, q.sender.c.cfg.Broker.RequestTimeout, q.onResponse)
}

// handleReply processes the result of each marker in flight. A connection error applies to all
// of them.
func (q *markerQueue) handleReply(callErr kafka.Error) {
	sent := q.inFlight
	for _, entry := range q.request.Markers {
		for i, p := range entry.Partitions {
			if callErr != kafka.None {
				p.Error = callErr
			}
			q.sender.handleMarkerResult(sent[i], p.Error)
		}
		sent = sent[len(entry.Partitions):]
	}
	if callErr == kafka.None {
		q.reusableRequest = q.request
	}
	q.request = nil
	q.sender.sendQueuedMarkers()
}

// handleMarkerResult completes the transaction after its last marker, abandons a fenced
// marker, and retries after any other error.
func (s *markerSender) handleMarkerResult(m pendingMarker, err kafka.Error) {
	t := m.txn
	if m.isObsolete() {
		return
	}
	switch err {
	case kafka.None:
		t.pendingMarkerPartitions = slices.DeleteFunc(t.pendingMarkerPartitions, func(tp kafka.TopicPartition) bool { return tp == m.tp })
		if len(t.pendingMarkerPartitions) == 0 {
			s.c.completeTransaction(t)
		}
	case kafka.InvalidProducerEpoch, kafka.TransactionCoordinatorFenced:
		// Kafka assumes that a newer coordinator has completed the transaction. If none
		// has, the transaction remains in its Prepare state indefinitely.
		sim.Emit(s.c.Node, event.MarkerAbandoned{TransactionalID: t.id, Partition: m.tp, Error: err})
	default:
		s.scheduleRetry(m)
	}
}
