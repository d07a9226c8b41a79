package log_test

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/model/log"
)

// referenceTxn is a transaction that scanTransactions derives from the batches alone.
type referenceTxn struct {
	producerID, firstOffset, markerOffset int64
	result                                kafka.Control // kafka.Data while open
}

func scanTransactions(batches []*kafka.Batch) (txns []referenceTxn) {
	for _, b := range batches {
		index := slices.IndexFunc(txns, func(t referenceTxn) bool { return t.producerID == b.Producer.ID && t.result == kafka.Data })
		if b.Control == kafka.Data && index < 0 {
			txns = append(txns, referenceTxn{producerID: b.Producer.ID, firstOffset: b.BaseOffset, result: kafka.Data})
		}
		if b.Control != kafka.Data && index >= 0 {
			txns[index].markerOffset = b.BaseOffset
			txns[index].result = b.Control
		}
	}
	return txns
}

// applyOperation applies the append, marker, election, truncation, high watermark
// update or restart that code selects.
func (f *fixture) applyOperation(code uint32) {
	argument := int64(code / 16)
	producer := kafka.Producer{ID: argument % 3}
	switch code % 16 {
	case 0, 1, 2:
		result := []kafka.Control{kafka.Commit, kafka.Abort}[argument%2]
		f.expectMarker(kafka.TxnMarker{Producer: producer, Result: result}, kafka.None)
	case 3, 4, 5:
		f.SetHighWatermark(f.HighWatermark() + argument%6)
	case 6:
		f.leaderEpoch += int32(1 + argument%2)
	case 7:
		offset := f.HighWatermark() + argument%4
		batchCount := len(f.Batches())
		removed := f.TruncateToOffset(offset)
		if f.EndOffset() > offset || len(removed) > 0 && removed[0].EndOffset() <= offset || len(removed)+len(f.Batches()) != batchCount {
			f.t.Fatalf("TruncateToOffset(%d) left end offset %d, and removed %d of %d batches", offset, f.EndOffset(), len(removed), batchCount)
		}
	case 8:
		highWatermark := f.HighWatermark()
		f.CheckpointHighWatermark()
		f.reopenLog()
		if f.HighWatermark() != highWatermark {
			f.t.Fatalf("high watermark %d after a restart, expected the checkpoint %d", f.HighWatermark(), highWatermark)
		}
	default:
		b := &kafka.Batch{Producer: producer, Count: int32(1 + argument%2), Size: batchSize, Transactional: true}
		for _, earlier := range f.Batches() {
			if earlier.Producer == producer && earlier.Control == kafka.Data {
				b.BaseSequence += earlier.Count
			}
		}
		f.expectAppend(b, log.Unverified, f.EndOffset())
	}
}

func (f *fixture) checkOffsetsAndEpochs() {
	var endOffset int64
	for _, b := range f.Batches() {
		if b.BaseOffset != endOffset || f.FindEpochForOffset(b.BaseOffset) != b.LeaderEpoch {
			f.t.Fatalf("batch %+v follows offset %d, and FindEpochForOffset returns %d", b, endOffset, f.FindEpochForOffset(b.BaseOffset))
		}
		endOffset = b.EndOffset()
	}
	if f.EndOffset() != endOffset || f.HighWatermark() > endOffset {
		f.t.Fatalf("end offset %d and high watermark %d, but the batches end at %d", f.EndOffset(), f.HighWatermark(), endOffset)
	}
	for epoch := range f.leaderEpoch + 2 {
		expected := kafka.EpochEnd{Epoch: kafka.NoEpoch, EndOffset: kafka.NoOffset}
		if slices.ContainsFunc(f.Batches(), func(b *kafka.Batch) bool { return b.LeaderEpoch >= epoch }) {
			expected = kafka.EpochEnd{Epoch: epoch}
			for _, b := range f.Batches() {
				if b.LeaderEpoch <= epoch {
					expected = kafka.EpochEnd{Epoch: b.LeaderEpoch, EndOffset: b.EndOffset()}
				}
			}
		}
		if actual := f.FindEndOffsetForEpoch(epoch); actual != expected {
			f.t.Fatalf("FindEndOffsetForEpoch(%d) = %+v, expected %+v", epoch, actual, expected)
		}
	}
}

// checkTransactions returns the number of aborted transactions that it verified.
func (f *fixture) checkTransactions() (abortedCount int) {
	stableOffset, hasOpenTxn := f.HighWatermark(), false
	from, to := f.EndOffset()/3, f.EndOffset()*2/3+1
	aborted := f.CollectAbortedTxns(from, to)
	for _, txn := range scanTransactions(f.Batches()) {
		isOpen := txn.result == kafka.Data
		hasOpenTxn = hasOpenTxn || isOpen
		if isOpen || txn.markerOffset >= f.HighWatermark() {
			stableOffset = min(stableOffset, txn.firstOffset)
		}
		isListed := slices.Contains(aborted, kafka.AbortedTxn{ProducerID: txn.producerID, FirstOffset: txn.firstOffset})
		mayBeListed := txn.result == kafka.Abort && txn.markerOffset >= from
		mustBeListed := mayBeListed && txn.firstOffset < to
		if isListed && !mayBeListed || !isListed && mustBeListed {
			f.t.Fatalf("CollectAbortedTxns(%d, %d) = %v, expected listed=%t for %+v", from, to, aborted, !isListed, txn)
		}
	}
	if f.LastStableOffset() != stableOffset || f.HasOngoingTxn() != hasOpenTxn {
		f.t.Fatalf("last stable offset %d and HasOngoingTxn %t, expected %d and %t", f.LastStableOffset(), f.HasOngoingTxn(), stableOffset, hasOpenTxn)
	}
	return len(aborted)
}

func TestDerivedStateMatchesTheBatches(t *testing.T) {
	operations := rapid.SliceOfN(rapid.Uint32(), 60, 60)
	abortedCount := 0
	for seed := range 200 {
		f := newFixture(t)
		t.Logf("seed %d", seed)
		for i, code := range operations.Example(seed) {
			f.applyOperation(code + uint32(7*i)) // rapid is biased toward small numbers
			f.checkOffsetsAndEpochs()
			abortedCount += f.checkTransactions()
		}
	}
	if abortedCount == 0 {
		t.Error("abortedCount = 0, expected at least one aborted transaction")
	}
}

func TestReadRespectsLimitAndMaxBytes(t *testing.T) {
	f := newFixture(t)
	for sequence := range int32(10) {
		f.expectAppend(newBatch(0, sequence), log.NoGuard, int64(sequence))
	}
	for _, c := range []struct {
		offset, limit int64
		maxBytes      int32
		atLeastOne    bool
		expectedCount int32
	}{
		{1, 4, 10 * batchSize, false, 3},
		{8, 10, 10 * batchSize, false, 2},
		{1, 10, 2 * batchSize, false, 2},
		{1, 10, batchSize - 1, false, 0},
		{1, 10, batchSize - 1, true, 1},
		{4, 4, batchSize, true, 0},
	} {
		batches, size := f.ReadBatches(c.offset, c.limit, c.maxBytes, c.atLeastOne)
		if len(batches) != int(c.expectedCount) || size != c.expectedCount*batchSize || len(batches) > 0 && batches[0].BaseOffset != c.offset {
			t.Errorf("ReadBatches(%+v) returned %d batches of %d bytes, expected %d batches", c, len(batches), size, c.expectedCount)
		}
	}
}

func TestStartOffsetNeverDecreasesAndSurvivesARestart(t *testing.T) {
	f := newFixture(t)
	for sequence := range int32(3) {
		f.expectAppend(newBatch(0, sequence), log.NoGuard, int64(sequence))
	}
	f.DeleteRecordsBefore(2, false)
	f.DeleteRecordsBefore(1, false)
	f.reopenLog()
	if f.StartOffset() != 2 {
		t.Errorf("StartOffset = %d, expected 2", f.StartOffset())
	}
}
