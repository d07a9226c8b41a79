package broker

import (
	"fmt"
	"slices"

	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim"
)

// tryInjectError applies an armed kafka.ErrorCodeFault to a client's request. It reports whether it has
// responded. If not, the caller handles the request, and Reply may replace the response.
func (s *session) tryInjectError(request kafka.Request) (hasResponded bool) {
	node := s.b.Node
	if s.Peer().Role != sim.Application {
		return false
	}
	for _, fault := range node.ListArmedFaults(kafka.ErrorCodeFault) {
		candidates := slices.DeleteFunc(kafka.ListInjectableErrors(fault.Fault, request.Name()), func(e kafka.InjectableError) bool {
			return !s.b.satisfiesPrecondition(e.Precondition, request)
		})
		if len(candidates) == 0 {
			continue
		}
		injected := candidates[node.Rand.Below(len(candidates))]
		description := fmt.Sprintf("responds to %s's %s with %v", s.Peer().Name, request.Name(), injected.Code)
		if injected.IsAfterEffect {
			s.replaceResponse(request, injected.Code, func() bool { return fault.TryFire(description + ", after it has taken effect") })
			return false
		}
		fault.TryFire(description + ", before it has any effect")
		setResponseError(request, injected.Code)
		s.Reply()
		return true
	}
	return false
}

// replaceResponse makes the next Reply return code, if request has succeeded and tryFire returns true.
func (s *session) replaceResponse(request kafka.Request, code kafka.Error, tryFire func() bool) {
	node := s.b.Node
	responseTime := node.Now()
	if code == kafka.RequestTimedOut {
		responseTime += request.(*kafka.Produce).Timeout
	}
	s.interceptReply = func() {
		if !hasSucceeded(request) || !tryFire() {
			s.Reply()
			return
		}
		setResponseError(request, code)
		node.After(max(0, responseTime-node.Now()), s.Reply)
	}
}

// Reply sends the response to the current request, unless replaceResponse has intercepted it.
func (s *session) Reply() {
	intercept := s.interceptReply
	if intercept == nil {
		s.Session.Reply()
		return
	}
	s.interceptReply = nil
	intercept()
}

func (b *broker) satisfiesPrecondition(precondition kafka.Precondition, request kafka.Request) bool {
	if produce, isProduce := request.(*kafka.Produce); isProduce {
		return b.satisfiesProducePrecondition(precondition, produce)
	}
	coordinatorType, key := findCoordinatorKey(request)
	isCoordinator := key != "" && b.image.Leader(b.image.ComputeCoordinatorPartition(coordinatorType, key)) == b.ID
	switch precondition {
	case kafka.HasCoordinatorKey:
		return key != ""
	case kafka.IsCoordinator:
		return isCoordinator
	case kafka.IsCoordinatorOrHasNoKey:
		return isCoordinator || key == ""
	case kafka.HasCompletedTxn:
		query := kafka.DescribeTransactions{TransactionalID: kafka.TransactionalID(key)}
		b.txnCoordinator.DescribeTransactions(&query)
		return query.Reply.State == kafka.CompleteCommit || query.Reply.State == kafka.CompleteAbort
	default:
		return precondition == kafka.AnyBroker
	}
}

func (b *broker) satisfiesProducePrecondition(precondition kafka.Precondition, r *kafka.Produce) bool {
	if r.Acks == kafka.AcksNone || r.Acks != kafka.AcksAll && precondition != kafka.LeadsReplicated {
		return false
	}
	for i := range r.Partitions {
		leader, err := b.getLeaderReplica(r.Partitions[i].TopicPartition, kafka.NoEpoch)
		if err != kafka.None || len(leader.state.Replicas) == 1 || b.validateProducePartition(r, &r.Partitions[i]) != kafka.None {
			return false
		}
		if precondition == kafka.RequiresFollowers && leader.computeEffectiveMinISR() == 1 {
			return false
		}
	}
	return len(r.Partitions) > 0
}

// findCoordinatorKey returns the transactional id or the group of request, or "" if it has neither.
func findCoordinatorKey(request kafka.Request) (kafka.CoordinatorType, string) {
	switch r := request.(type) {
	case *kafka.InitProducerID:
		return kafka.TransactionCoordinator, string(r.TransactionalID)
	case *kafka.AddPartitionsToTxn:
		return kafka.TransactionCoordinator, string(r.TransactionalID)
	case *kafka.AddOffsetsToTxn:
		return kafka.TransactionCoordinator, string(r.TransactionalID)
	case *kafka.EndTxn:
		return kafka.TransactionCoordinator, string(r.TransactionalID)
	case *kafka.JoinGroup:
		return kafka.GroupCoordinator, string(r.Group)
	case *kafka.OffsetFetch:
		return kafka.GroupCoordinator, string(r.Group)
	case interface{ GetGroup() kafka.GroupID }:
		return kafka.GroupCoordinator, string(r.GetGroup())
	default:
		return kafka.GroupCoordinator, ""
	}
}

func hasSucceeded(request kafka.Request) bool {
	if produce, isProduce := request.(*kafka.Produce); isProduce {
		return !slices.ContainsFunc(produce.Partitions, func(p kafka.ProducePartition) bool { return p.Reply.Error != kafka.None })
	}
	return request.ReplyError() == kafka.None
}

// setResponseError sets the response that a broker sends when request fails with code.
func setResponseError(request kafka.Request, code kafka.Error) {
	switch r := request.(type) {
	case *kafka.Produce:
		for i := range r.Partitions {
			r.Partitions[i].Reply.Error = code
			r.Partitions[i].Reply.BaseOffset = kafka.NoOffset
		}
	case *kafka.FindCoordinator:
		r.Reply.Error = code
		r.Reply.Broker = kafka.NoBroker
	case *kafka.InitProducerID:
		r.Reply = kafka.ProducerReply{Error: code, Producer: kafka.NoProducer}
	case *kafka.EndTxn:
		r.Reply = kafka.ProducerReply{Error: code, Producer: kafka.NoProducer}
	case *kafka.AddPartitionsToTxn:
		kafka.SetErrors(r.Partitions, code)
	case *kafka.JoinGroup:
		r.Reply.Error = code
		r.Reply.MemberID = r.MemberID
		r.Reply.Generation = kafka.NoGeneration
	case *kafka.AddOffsetsToTxn:
		r.Reply.Error = code
	case *kafka.OffsetCommit:
		r.Reply.Error = code
	case *kafka.TxnOffsetCommit:
		r.Reply.Error = code
	case *kafka.OffsetFetch:
		r.Reply.Error = code
	case *kafka.LeaveGroup:
		r.Reply.Error = code
	case *kafka.ConsumerGroupHeartbeat:
		r.Reply.Error = code
	case *kafka.SyncGroup:
		r.Reply.Error = code
	case *kafka.Heartbeat:
		r.Reply.Error = code
	}
}
