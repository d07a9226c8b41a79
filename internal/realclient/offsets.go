package realclient

import (
	"slices"
	"time"

	"github.com/txnsim/txnsim/checker"
	"github.com/txnsim/txnsim/internal/apphost"
	"github.com/txnsim/txnsim/internal/history"
	"github.com/txnsim/txnsim/model/event"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim"
	"github.com/txnsim/txnsim/subject"
)

func (r *recorder) recordOffsetFetch(p *apphost.Process, m *kafka.OffsetFetch) {
	for _, o := range m.Offsets {
		if m.Reply.Error != kafka.None || o.Error != kafka.None {
			continue
		}
		switch o.Offset {
		case kafka.NoOffset:
			r.emitPosition(p, event.PositionSet{Partition: o.TopicPartition, Origin: event.PositionMissing})
		default:
			r.emitPosition(p, event.PositionSet{Partition: o.TopicPartition, Offset: o.Offset, Origin: event.PositionFetched})
			r.updateCommittedOffsets(o)
		}
	}
}

var kindAggregateResumed = sim.NewEventKind("service.aggregate-resumed", sim.Notable)

// aggregateResumed is the PositionSet of a service that aggregates. It is notable, because the service must restore its state at that offset.
type aggregateResumed struct{ event.PositionSet }

func (aggregateResumed) Kind() *sim.EventKind { return kindAggregateResumed }

func (e aggregateResumed) Subjects() []subject.Subject {
	return append(e.PositionSet.Subjects(), e.Partition.Subjects()...)
}

var kindAggregateRejoined = sim.NewEventKind("service.aggregate-rejoined", sim.Notable)

// aggregateRejoined is emitted when an instance that aggregates rejoins a group of the classic protocol.
// Its revocation callback has just run, and may have discarded the state of any partition.
type aggregateRejoined struct {
	group      kafka.GroupID
	partitions kafka.Partitions // that it has been assigned at any time
}

func (aggregateRejoined) Kind() *sim.EventKind { return kindAggregateRejoined }

func (e aggregateRejoined) Subjects() []subject.Subject {
	subjects := []subject.Subject{subject.Group(string(e.group))}
	for _, partition := range e.partitions {
		subjects = append(subjects, partition.Subjects()...)
	}
	return subjects
}

func (e aggregateRejoined) Describe() sim.Text {
	return sim.Textf("rejoins group %s for a rebalance", e.group)
}

func (r *recorder) emitRejoin(p *apphost.Process, group kafka.GroupID) {
	if partitions := r.resumedPartitions[p]; len(partitions) > 0 {
		sim.Emit(p.Node(), aggregateRejoined{group: group, partitions: slices.Clone(partitions)})
	}
}

func (r *recorder) emitPosition(p *apphost.Process, position event.PositionSet) {
	if r.Aggregates {
		if !slices.Contains(r.resumedPartitions[p], position.Partition) {
			r.resumedPartitions[p] = append(r.resumedPartitions[p], position.Partition)
		}
		sim.Emit(p.Node(), aggregateResumed{position})
		return
	}
	sim.Emit(p.Node(), position)
}

// invokeOffsetCommit adds one attempt to commit offsets. Unless it succeeds, its outcome stays unknown.
func (r *recorder) invokeOffsetCommit(op checker.Op, group kafka.GroupID, offsets []kafka.PartitionOffset) (onSuccess func()) {
	rec := r.history
	if _, isKnown := r.groups[group]; !isKnown {
		r.groups[group] = rec.AddClient(checker.Client{Name: r.Name, Group: string(group)})
	}
	var ops []history.OpID
	for _, o := range offsets {
		op.Kind, op.Reader, op.Record.Partition, op.Offset = checker.CommitOffset, r.groups[group], rec.PartitionID(o.TopicPartition), o.Offset
		ops = append(ops, rec.InvokeOp(op))
	}
	return func() {
		for _, id := range ops {
			rec.CompleteOp(id, checker.OK)
		}
	}
}

func (r *recorder) updateCommittedOffsets(offsets ...kafka.PartitionOffset) {
	for _, o := range offsets {
		if o.Offset > r.committed[o.TopicPartition] {
			r.history.LastProgress = r.cluster.World.Now()
		}
		r.committed[o.TopicPartition] = o.Offset
	}
}

// isInactiveSince reports whether the time since both since and the last client
// activity exceeds twice the service's longest timeout.
func (r *recorder) isInactiveSince(since time.Duration) bool {
	return r.cluster.World.Now()-max(since, r.history.LastActivity) > 2*r.maxTimeout
}

// isCaughtUp reports whether the service has committed past all its input, and has no request pending.
func (r *recorder) isCaughtUp() bool {
	if r.ServesRequests && r.session.hasPendingRequest() {
		return false
	}
	for _, topic := range r.Inputs {
		for _, p := range r.cluster.Image().Topic(topic).Partitions {
			if r.findLastInputOffset(p.TopicPartition) >= r.committed[p.TopicPartition] {
				return false
			}
		}
	}
	return true
}

// findLastInputOffset returns the offset of the last acknowledged record that is not aborted, or NoOffset.
func (r *recorder) findLastInputOffset(tp kafka.TopicPartition) int64 {
	for _, sent := range slices.Backward(r.session.sends[r.history.PartitionID(tp)]) {
		offset := r.history.Ops[sent.sendIndex].Offset
		if offset != checker.NoOffset && r.session.getTxnOutcome(sent) != checker.Failed {
			return offset
		}
	}
	return checker.NoOffset
}
