package broker

import (
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/model/log"
	"github.com/txnsim/txnsim/sim"
)

// The methods in this file expose broker state to the simulator. Simulated nodes must not depend on them.

// Log returns the running broker's replica of tp, or nil.
func (h *Host) Log(tp kafka.TopicPartition) *log.Log {
	if !h.Node.Up() {
		return nil
	}
	if r := h.running.replicas.Get(tp); r != nil {
		return r.log
	}
	return nil
}

// IsServing reports whether the broker is up, has been unfenced since it started, and is not
// shutting down.
func (h *Host) IsServing() bool { return h.Node.Up() && h.running.isServing && !h.Node.Stopping() }

// Image returns the running broker's metadata image.
func (h *Host) Image() *kafka.Image { return h.running.image }

// FindUnfinishedTxn returns the id and state of an incomplete transaction that this broker
// coordinates, or an empty id.
func (h *Host) FindUnfinishedTxn() (kafka.TransactionalID, kafka.TxnState) {
	return h.running.txnCoordinator.FindUnfinishedTxn()
}

// FindRebalancingGroup returns the id of a rebalancing group that this broker coordinates, or an
// empty id.
func (h *Host) FindRebalancingGroup() kafka.GroupID {
	return h.running.groupCoordinator.FindRebalancingGroup()
}

// SummarizeMessage implements sim.Inspector. Every Kafka message has a broker at one end.
func (*Host) SummarizeMessage(m sim.Message, reply bool) sim.MessageSummary {
	return kafka.SummarizeReplyError(m, reply)
}

// LogEndOffset returns the end offset of the log that the broker has on disk, even
// while it is down. It is only for events and coverage.
func (h *Host) LogEndOffset(tp kafka.TopicPartition) int64 {
	files := h.files.Get(tp)
	if files == nil || len(files.Batches()) == 0 {
		return 0
	}
	batches := files.Batches()
	return batches[len(batches)-1].EndOffset()
}

// LocalPartitionState returns the state of tp that the running broker has applied, or nil.
func (h *Host) LocalPartitionState(tp kafka.TopicPartition) *kafka.PartitionState {
	if !h.Node.Up() {
		return nil
	}
	if r := h.running.replicas.Get(tp); r != nil {
		return r.state
	}
	return nil
}

// ProposedISR returns the ISR that the running broker has requested for tp as its leader, or nil.
func (h *Host) ProposedISR(tp kafka.TopicPartition) kafka.Brokers {
	if !h.Node.Up() {
		return nil
	}
	if r := h.running.replicas.Get(tp); r != nil {
		return r.proposedISR
	}
	return nil
}

// MaxCleanedOffset returns the highest offset below which the broker has ever compacted tp.
func (h *Host) MaxCleanedOffset(tp kafka.TopicPartition) int64 { return h.maxCleanedOffsets.Get(tp) }
