package log_test

import (
	"testing"
	"time"

	"github.com/txnsim/txnsim/model/config"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/model/log"
	"github.com/txnsim/txnsim/sim"
)

const batchSize = 5000 // above index.interval.bytes, so that CollectAbortedTxns returns only overlapping transactions

// fixture is a leader's log at the newest release's defaults.
type fixture struct {
	*log.Log
	t           *testing.T
	files       *log.Files
	cfg         *config.Config
	leaderEpoch int32
}

func newFixture(t *testing.T) *fixture {
	t.Helper()
	cfg, err := config.Parse(nil)
	if err != nil {
		t.Fatal(err)
	}
	f := &fixture{t: t, cfg: cfg, files: log.NewFiles(&sim.New(1).AddNode("broker", sim.Server, nil).Disk)}
	f.reopenLog()
	return f
}

func (f *fixture) reopenLog() { f.Log = log.Open(f.files, f.cfg.Features) }

func newBatch(epoch int16, sequence int32) *kafka.Batch {
	return &kafka.Batch{Producer: kafka.Producer{ID: 1, Epoch: epoch}, BaseSequence: sequence, Count: 1, Size: batchSize}
}

func newTxnBatch(epoch int16, sequence int32) *kafka.Batch {
	b := newBatch(epoch, sequence)
	b.Transactional = true
	return b
}

// expectAppend requires that the append of b is acknowledged with expectedOffset.
func (f *fixture) expectAppend(b *kafka.Batch, guard log.VerificationGuard, expectedOffset int64) {
	f.t.Helper()
	appended, err := f.AppendAsLeader(b, f.leaderEpoch, guard)
	if err != kafka.None || appended.BaseOffset != expectedOffset {
		f.t.Fatalf("AppendAsLeader(sequence %d) = %+v, %v; expected offset %d", b.BaseSequence, appended, err, expectedOffset)
	}
}

func (f *fixture) expectRejection(b *kafka.Batch, guard log.VerificationGuard, expected kafka.Error) {
	f.t.Helper()
	endOffset := f.EndOffset()
	_, err := f.AppendAsLeader(b, f.leaderEpoch, guard)
	if err != expected || f.EndOffset() != endOffset {
		f.t.Fatalf("AppendAsLeader(sequence %d) = %v and appended %d records, expected %v", b.BaseSequence, err, f.EndOffset()-endOffset, expected)
	}
}

func (f *fixture) expectMarker(m kafka.TxnMarker, expected kafka.Error) {
	f.t.Helper()
	_, err := f.AppendMarker(&m, f.leaderEpoch)
	if err != expected {
		f.t.Fatalf("AppendMarker(%+v) = %v, expected %v", m, err, expected)
	}
}

func TestRetriesOfTheLastFiveBatchesAreDeduplicated(t *testing.T) {
	f := newFixture(t)
	for range 2 {
		for sequence := range int32(5) {
			f.expectAppend(newBatch(0, sequence), log.NoGuard, int64(sequence))
		}
	}
	f.expectAppend(newBatch(0, 5), log.NoGuard, 5)
	f.expectRejection(newBatch(0, 0), log.NoGuard, kafka.OutOfOrderSequenceNumber)

	// A producer snapshot holds only the last batch.
	f.reopenLog()
	f.expectAppend(newBatch(0, 5), log.NoGuard, 5)
	f.expectRejection(newBatch(0, 4), log.NoGuard, kafka.OutOfOrderSequenceNumber)
}

func TestSequenceAndEpochValidation(t *testing.T) {
	f := newFixture(t)
	f.expectAppend(newBatch(1, 7), log.NoGuard, 0) // an unknown producer may start at any sequence
	f.expectRejection(newBatch(1, 9), log.NoGuard, kafka.OutOfOrderSequenceNumber)
	f.expectRejection(newBatch(0, 8), log.NoGuard, kafka.InvalidProducerEpoch)
	f.expectRejection(newBatch(2, 8), log.NoGuard, kafka.OutOfOrderSequenceNumber)
	f.expectAppend(newBatch(2, 0), log.NoGuard, 1)
}

func TestMarkerInvalidatesAPendingVerification(t *testing.T) {
	f, producer := newFixture(t), kafka.Producer{ID: 1}
	f.expectRejection(newTxnBatch(0, 0), log.NoGuard, kafka.InvalidTxnState)
	staleGuard, _ := f.StartVerification(producer, 0, false)
	f.expectMarker(kafka.TxnMarker{Producer: producer, Result: kafka.Abort}, kafka.None)
	guard, _ := f.StartVerification(producer, 0, false)
	f.expectRejection(newTxnBatch(0, 0), staleGuard, kafka.InvalidTxnState)
	f.expectAppend(newTxnBatch(0, 0), guard, 1)

	// The open transaction needs no further verification, and excludes non-transactional writes.
	f.expectAppend(newTxnBatch(0, 1), log.NoGuard, 2)
	f.expectRejection(newBatch(0, 2), log.NoGuard, kafka.InvalidTxnState)
}

func TestStaleMarkersAreRejected(t *testing.T) {
	f, producer := newFixture(t), kafka.Producer{ID: 1, Epoch: 1}
	f.expectMarker(kafka.TxnMarker{Producer: producer, Result: kafka.Commit, CoordinatorEpoch: 3}, kafka.None)
	f.expectMarker(kafka.TxnMarker{Producer: kafka.Producer{ID: 1}, Result: kafka.Abort, CoordinatorEpoch: 3}, kafka.InvalidProducerEpoch)
	f.expectMarker(kafka.TxnMarker{Producer: producer, Result: kafka.Abort, CoordinatorEpoch: 2}, kafka.TransactionCoordinatorFenced)

	// KIP-1228: a v2 marker must have a higher epoch than the transaction that it ends.
	f.expectAppend(newTxnBatch(1, 0), log.Unverified, 1)
	f.expectMarker(kafka.TxnMarker{Producer: producer, Result: kafka.Commit, CoordinatorEpoch: 3, V2: true}, kafka.InvalidProducerEpoch)
}

func TestOnlyProducersWithoutAnOpenTransactionExpire(t *testing.T) {
	f := newFixture(t)
	f.expectAppend(newBatch(0, 0), log.NoGuard, 0)
	f.ExpireProducers(time.Hour)
	f.expectAppend(newBatch(0, 0), log.NoGuard, 1) // the retry is now a duplicate
	f.expectAppend(newTxnBatch(0, 1), log.Unverified, 2)
	f.ExpireProducers(time.Hour)
	f.expectAppend(newTxnBatch(0, 1), log.Unverified, 2)
}
