package group

import (
	"github.com/txnsim/txnsim/model/coordinator"
	"github.com/txnsim/txnsim/model/event"
	"github.com/txnsim/txnsim/model/extension"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/model/log"
	"github.com/txnsim/txnsim/sim"
)

// HandleOffsetCommit writes the offsets, and calls reply when r.Reply is set. Kafka does not
// check that the member owns the partitions.
func (c *Coordinator) HandleOffsetCommit(r *kafka.OffsetCommit, reply func()) {
	done := c.newPendingResponse(&r.Reply.Error, reply).done
	notFoundErr := kafka.IllegalGeneration
	if c.usesRuntime() {
		notFoundErr = kafka.GroupIDNotFound
	}
	g, m, err := c.validateCommitter(r, r.Member, r.Offsets, notFoundErr)
	if err != kafka.None {
		done(err)
		return
	}
	if m != nil {
		m.resetSessionTimer()
	}
	if c.Node.IsObserved(event.KindOffsetWritten) {
		g.emitOffsetWrites(r.Offsets)
	}
	g.writeOffsets(r.Offsets, r.Tags, kafka.NoProducer, log.Unverified, done)
}

// emitOffsetWrites emits an OffsetWritten event, with the previous offset, for each of
// offsets.
func (g *group) emitOffsetWrites(offsets []kafka.PartitionOffset) {
	for _, o := range offsets {
		written := event.OffsetWritten{Group: g.id, Partition: o.TopicPartition, Offset: o.Offset, Previous: kafka.NoOffset}
		if previous := g.offsets.committed.Get(o.TopicPartition); previous != nil {
			written.Previous = previous.Offset
		}
		sim.Emit(g.c.Node, written)
	}
}

// HandleTxnOffsetCommit writes pending offsets, and calls reply when r.Reply is set.
// Membership is not checked again when the transaction ends.
func (c *Coordinator) HandleTxnOffsetCommit(r *kafka.TxnOffsetCommit, reply func()) {
	a := c.newPendingResponse(&r.Reply.Error, reply)
	s, err := c.FindShardByKey(string(r.Group))
	if err != kafka.None {
		a.done(err)
		return
	}
	a.txnCommit = r
	if !c.usesRuntime() {
		c.getOrCreateGroup(s, r.Group)
	}
	c.broker.VerifyOffsetsPartition(r, s.ID(), a.onVerified)
}

// handleVerification validates the member and writes the offsets once the transaction is
// verified.
func (a *pendingResponse) handleVerification(guard log.VerificationGuard, err kafka.Error) {
	var g *group
	if err == kafka.None {
		g, _, err = a.c.validateCommitter(a.txnCommit, a.txnCommit.Member, a.txnCommit.Offsets, kafka.IllegalGeneration)
	}
	switch err {
	case kafka.None:
		g.writeOffsets(a.txnCommit.Offsets, a.txnCommit.Tags, a.txnCommit.Producer, guard, a.done)
	case kafka.StaleMemberEpoch:
		a.done(kafka.IllegalGeneration) // TxnOffsetCommit before version 6 has no STALE_MEMBER_EPOCH
	default:
		a.done(coordinator.MapToClientError(err))
	}
}

// validateCommitter checks that from may commit offsets with r. m is nil for a consumer group, and
// for a commit without a member id, which a consumer with manual assignment sends.
func (c *Coordinator) validateCommitter(r extension.Request, from kafka.Member, offsets []kafka.PartitionOffset, notFoundErr kafka.Error) (g *group, m *member, err kafka.Error) {
	if from.Generation < 0 {
		notFoundErr = kafka.None
	}
	g, err = c.findGroup(from.Group, notFoundErr)
	if err != kafka.None {
		return nil, nil, err
	}
	_, isTransactional := r.(*kafka.TxnOffsetCommit)
	m, memberErr := g.validateMembership(from, offsets, isTransactional)
	switch {
	case memberErr != kafka.None || isTransactional:
		err = memberErr
	case m == nil && g.state != empty:
		err = kafka.UnknownMemberID
	case g.state == completingRebalance:
		err = kafka.RebalanceInProgress
	}
	if c.cfg.Extension != nil {
		err = c.cfg.Extension.ValidateOffsetCommit(g.exportGroup(), r, err)
	}
	if memberErr != kafka.None && err != kafka.None {
		c.Node.World().Reach(kafka.StaleMemberRejected)
		sim.Emit(c.Node, event.OffsetsRejected{Member: from.ID, Group: g.id, Error: err})
	}
	return g, m, err
}

// validateMembership checks the member id and the generation or member epoch of a committer.
func (g *group) validateMembership(from kafka.Member, offsets []kafka.PartitionOffset, isTransactional bool) (*member, kafka.Error) {
	hasNoMembership := from.Generation < 0 && from.ID == "" && from.InstanceID == ""
	switch {
	case from.Generation < 0 && g.isEmpty(), hasNoMembership && (isTransactional || g.consumers == nil):
		return nil, kafka.None // there is no membership to validate
	case g.consumers != nil:
		return nil, g.consumers.validateOffsetCommit(from, offsets)
	default:
		return g.validateGeneration(from)
	}
}

// writeOffsets appends a commit of offsets, which is transactional if producer has an ID.
func (g *group) writeOffsets(offsets []kafka.PartitionOffset, tags kafka.Tags, producer kafka.Producer, guard log.VerificationGuard, done func(kafka.Error)) {
	if len(offsets) == 0 {
		done(kafka.None)
		return
	}
	w := commitEntrySlab.New(g.c.Node.Arena())
	w.record = commitRecord{group: g.id, offsets: offsets, commitTime: g.c.Node.Now(), tags: tags}
	w.batch = coordinator.NewBatch(&w.record, len(offsets))
	w.batch.Tags = tags
	w.batch.Producer = producer
	w.batch.Transactional = producer.ID >= 0
	g.writeBatch(&w.batch, guard, done)
}
