package txn_test

import (
	"math"
	"testing"

	"github.com/txnsim/txnsim/model/config"
	"github.com/txnsim/txnsim/model/kafka"
)

func newKeepPreparedFixture(t *testing.T, release string) *fixture {
	t.Helper()
	return newFixture(t, config.Settings{
		"kafka.version": release, "broker.transaction.two.phase.commit.enable": "true",
		config.KeepPreparedTransaction.Key(): "true", config.DualProducerIdentity.Key(): "true",
	})
}

func (f *fixture) keepPreparedTxn(expected kafka.Producer, twoPhaseCommit bool) kafka.ProducerReply {
	r := &kafka.InitProducerID{
		TransactionalID: transactionalID, Timeout: transactionTimeout, Expected: expected, KeepPrepared: true, TwoPhaseCommit: twoPhaseCommit,
	}
	f.coordinator.InitProducerID(r, func() {})
	return r.Reply
}

func (f *fixture) checkProducer(name string, actual, expected kafka.Producer) {
	f.t.Helper()
	if actual != expected {
		f.t.Errorf("%s = %+v, expected %+v", name, actual, expected)
	}
}

func TestKeptTransactionHasTwoIdentities(t *testing.T) {
	f := newKeepPreparedFixture(t, "4.4.0")
	f.addOffsets(0)
	writer := f.producer
	f.keepPreparedTxn(kafka.NoProducer, false)
	newProducer := f.keepPreparedTxn(kafka.NoProducer, false).Producer
	f.checkProducer("the second new producer", newProducer, kafka.Producer{ID: writer.ID, Epoch: writer.Epoch + 2})

	describe := &kafka.DescribeTransactions{TransactionalID: transactionalID}
	f.coordinator.DescribeTransactions(describe)
	f.checkProducer("the described producer", describe.Reply.Producer, writer)
	for _, producer := range []kafka.Producer{writer, newProducer} {
		add := &kafka.AddOffsetsToTxn{TransactionalID: transactionalID, Producer: producer, Group: "group"}
		f.coordinator.AddOffsets(add, func() {})
		f.checkError("AddOffsetsToTxn", add.Reply.Error, kafka.ProducerFenced)
	}
	f.checkError("the writer's EndTxn", f.commitTxnV2(), kafka.ProducerFenced)
	f.producer = newProducer
	f.checkError("the new producer's v1 EndTxn", f.commitTxnV1(0), kafka.ProducerFenced)
	f.checkError("the new producer's EndTxn", f.commitTxnV2(), kafka.None)
	f.checkProducer("the marker's producer", f.markers[0].Producer, kafka.Producer{ID: writer.ID, Epoch: writer.Epoch + 1})
	f.checkError("the retry of EndTxn", f.commitTxnV2(), kafka.None)
	f.producer.Epoch++
	f.addOffsets(0)
}

func TestKeptTransactionSurvivesEpochOverflow(t *testing.T) {
	f := newKeepPreparedFixture(t, "4.4.0")
	f.addOffsets(0)
	writer := f.producer
	for range math.MaxInt16 {
		f.producer = f.keepPreparedTxn(kafka.NoProducer, false).Producer
	}
	f.checkProducer("the last new producer", f.producer, kafka.Producer{ID: writer.ID + 1})
	f.checkError("EndTxn", f.commitTxnV2(), kafka.None)
	if len(f.markers) != 1 || f.markers[0].Result != kafka.Commit {
		t.Fatalf("markers = %+v, expected one commit", f.markers)
	}
	f.checkProducer("the marker's producer", f.markers[0].Producer, kafka.Producer{ID: writer.ID, Epoch: writer.Epoch + 1})
}

func TestInvalidKeepRequestsAreRejected(t *testing.T) {
	f := newKeepPreparedFixture(t, "4.4.0")
	f.addOffsets(0)
	f.checkError("with an expected producer", f.keepPreparedTxn(f.producer, false).Error, kafka.InvalidRequest)
	f.checkError("with another two-phase-commit setting", f.keepPreparedTxn(kafka.NoProducer, true).Error, kafka.InvalidTxnState)
	f.checkError("under protocol v1", newKeepPreparedFixture(t, "3.9.1").keepPreparedTxn(kafka.NoProducer, false).Error, kafka.UnsupportedVersion)
}
