package broker

import (
	"github.com/txnsim/txnsim/model/extension"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/model/rpc"
	"github.com/txnsim/txnsim/sim"
)

// session serves one connection. A connection has at most one request in progress, so the
// state of a delayed request is stored here and needs no allocation.
type session struct {
	*rpc.Session
	b     *broker
	reply func()
	// interceptReply, if set, runs instead of the next Reply.
	interceptReply func()

	pendingWriteCount int // incomplete writes of the current request
	onWriteComplete   func(kafka.Error)
	pendingProduce    *kafka.Produce
	verification      *verification

	delayedFetch   *kafka.Fetch
	awaitedChanges replicaChange // those that can complete delayedFetch, or 0
	fetchSession
	needsRevalidation                 bool // a source's role or log start offset has changed
	fetchRetryTimer, fetchExpiryTimer *sim.Timer
}

// startListener starts to accept connections, which Kafka does when the broker is first
// unfenced.
func (b *broker) startListener() {
	b.isServing = true
	b.allocateProducerIDs()
	rpc.Serve(b.Node, func(conn *rpc.Session) func(sim.Message) {
		s := sessionSlab.New(b.Node.Arena())
		s.Session = conn
		s.b = b
		s.reply = s.Reply
		return s.handleRequest
	})
}

// handleRequest dispatches m by request type, like Kafka's KafkaApis. Writes first incur the
// disk latency.
func (s *session) handleRequest(m sim.Message) {
	b := s.b
	if b.Node.World().HasArmedFaults() && s.tryInjectError(m.(kafka.Request)) {
		return
	}
	switch r := m.(type) {
	case *kafka.Fetch:
		s.handleFetch(r)
	case *kafka.Produce, *kafka.WriteTxnMarkers:
		if delay := b.Node.Disk.Delay(); delay > 0 {
			b.Node.After(delay, func() { s.handleWriteRequest(m) })
		} else {
			s.handleWriteRequest(m)
		}
	case *kafka.InitProducerID:
		b.txnCoordinator.InitProducerID(r, s.reply)
	case *kafka.AddPartitionsToTxn:
		b.txnCoordinator.AddPartitions(r, s.reply)
	case *kafka.AddOffsetsToTxn:
		b.txnCoordinator.AddOffsets(r, s.reply)
	case *kafka.EndTxn:
		b.txnCoordinator.EndTxn(r, s.reply)
	case *extension.CustomRequest:
		b.txnCoordinator.HandleCustomRequest(r, s.reply)
	case *kafka.DeleteRecords:
		s.handleDeleteRecords(r)
	case *kafka.CreateTopic:
		forwardToController(s, r, &r.Reply.Error)
	case *kafka.IncrementalAlterConfigs:
		forwardToController(s, r, &r.Reply.Error)
	case *kafka.DeleteTopics:
		forwardToController(s, r, &r.Reply.Error)
	case *kafka.CreatePartitions:
		forwardToController(s, r, &r.Reply.Error)
	default:
		isGroupRequest := b.groupCoordinator.HandleRequest(m, s.reply)
		if !isGroupRequest {
			s.handleQuery(m)
			s.Reply()
		}
		b.groupCoordinator.AllowHeartbeatSkip(m, s.Session)
	}
}

// handleWriteRequest handles Produce and WriteTxnMarkers. The reply is sent when
// pendingWriteCount reaches 0.
func (s *session) handleWriteRequest(m sim.Message) {
	if s.onWriteComplete == nil {
		s.onWriteComplete = func(kafka.Error) {
			s.pendingWriteCount--
			if s.pendingWriteCount == 0 {
				s.Reply()
			}
		}
	}
	switch r := m.(type) {
	case *kafka.Produce:
		s.handleProduce(r)
	case *kafka.WriteTxnMarkers:
		s.handleWriteTxnMarkers(r)
	}
}

// forwardToController forwards an admin request (KIP-590). After a connection error it sets
// *result to REQUEST_TIMED_OUT.
func forwardToController[R any, P interface {
	*R
	sim.Message
}](s *session, request P, result *kafka.Error) {
	attempt := P(new(R))
	*attempt = *request
	s.b.callController(attempt, func(err kafka.Error) {
		if err == kafka.None {
			*request = *attempt
		} else {
			*result = kafka.RequestTimedOut
		}
		s.Reply()
	})
}
