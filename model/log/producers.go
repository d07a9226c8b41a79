package log

import (
	"slices"

	"github.com/txnsim/txnsim/model/kafka"
)

// batchesToRetain is the number of batches per producer that are retained for duplicate
// detection. It limits an idempotent producer to five in-flight requests.
const batchesToRetain = 5

// producerState is Kafka's ProducerStateEntry.
type producerState struct {
	kafka.Producer
	coordinatorEpoch int32
	txnFirstOffset   int64 // first offset of the open transaction, or NoOffset
	recentBatches    [batchesToRetain]*kafka.Batch
	batchCount       int          // in this epoch; the newest is at (batchCount-1) % batchesToRetain
	lastAppended     *kafka.Batch // data or marker
	verification     verificationState
	// The ordinals of the last data batch and of the latest transaction that has a marker.
	writtenOrdinal, endedOrdinal kafka.TxnOrdinal
}

// findProducer returns the index at which id is, or would be inserted, in l.producers, and
// whether it is present.
func (l *Log) findProducer(id int64) (int, bool) {
	lo, hi := 0, len(l.producers)
	for lo < hi {
		if mid := (lo + hi) / 2; l.producers[mid].ID < id {
			lo = mid + 1
		} else {
			hi = mid
		}
	}
	return lo, lo < len(l.producers) && l.producers[lo].ID == id
}

// getOrCreateProducer returns the state of producer id. Its epoch is -1 until its first
// append.
func (l *Log) getOrCreateProducer(id int64) *producerState {
	i, found := l.findProducer(id)
	if !found {
		p := producerSlab.New(l.files.arena)
		p.ID = id
		p.Epoch = -1
		p.coordinatorEpoch = -1
		p.txnFirstOffset = kafka.NoOffset
		l.producers = slices.Insert(l.producers, i, p)
	}
	return l.producers[i]
}

func (p *producerState) lastBatch() *kafka.Batch {
	if p.batchCount == 0 {
		return nil
	}
	return p.recentBatches[(p.batchCount-1)%batchesToRetain]
}

func (p *producerState) lastSequence() int32 {
	if b := p.lastBatch(); b != nil {
		return b.LastSequence()
	}
	return -1
}

func (p *producerState) retainLastBatch() {
	if b := p.lastBatch(); b != nil {
		p.recentBatches[0] = b
		p.batchCount = 1
	}
}

// findDuplicateBatch returns the retained batch with b's epoch and sequence range, or nil.
func (p *producerState) findDuplicateBatch(b *kafka.Batch) *kafka.Batch {
	if b.Producer.Epoch == p.Epoch {
		for _, old := range p.recentBatches[:min(p.batchCount, batchesToRetain)] {
			if old.BaseSequence == b.BaseSequence && old.Count == b.Count {
				return old
			}
		}
	}
	return nil
}

func (p *producerState) hasOngoingTxn(epoch int16) bool {
	return p.txnFirstOffset != kafka.NoOffset && p.Epoch == epoch
}

// updateProducerState applies an appended batch to its producer's state, on both leaders and
// followers.
func (l *Log) updateProducerState(b *kafka.Batch) {
	p := l.getOrCreateProducer(b.Producer.ID)
	p.lastAppended = b
	if b.Producer.Epoch != p.Epoch {
		p.Epoch = b.Producer.Epoch
		p.batchCount = 0
	}
	if b.Control == kafka.Data {
		p.recentBatches[p.batchCount%batchesToRetain] = b
		p.batchCount++
		p.writtenOrdinal = b.Origin.Ordinal
		if b.Transactional && p.txnFirstOffset == kafka.NoOffset {
			p.txnFirstOffset = b.BaseOffset
			l.unstableTxns = append(l.unstableTxns, unstableTxn{firstOffset: b.BaseOffset, markerOffset: noMarker})
		}
	} else {
		p.coordinatorEpoch = b.CoordinatorEpoch
		p.endedOrdinal = max(p.endedOrdinal, b.Origin.Ordinal)
		if p.txnFirstOffset != kafka.NoOffset {
			l.completeTxn(p.txnFirstOffset, b)
			p.txnFirstOffset = kafka.NoOffset
		}
	}
	// A v2 marker has the epoch of the next transaction, whose verification must remain valid.
	isForNextTxn := b.Control != kafka.Data && p.verification.v2 && p.verification.epoch == p.Epoch
	if b.Transactional && !isForNextTxn {
		p.verification = verificationState{}
	}
}

// ListActiveProducers returns the state of every producer that has appended to the log.
func (l *Log) ListActiveProducers() (states []kafka.ProducerState) {
	for _, p := range l.producers {
		if p.Epoch >= 0 {
			states = append(states, kafka.ProducerState{
				Producer: p.Producer, LastSequence: p.lastSequence(), CoordinatorEpoch: p.coordinatorEpoch, TxnStartOffset: p.txnFirstOffset,
			})
		}
	}
	return states
}
