// Package txnsequence fixes KAFKA-17754 on transaction protocol v1 without an epoch bump: the
// producer numbers its transactions, and the brokers ignore messages of those that have ended.
package txnsequence

import (
	"github.com/txnsim/txnsim/model/extension"
	"github.com/txnsim/txnsim/model/kafka"
)

// sequence counts a producer's transactions from 1, and is 0 from a client without the extension.
// In the coordinator's record it is that of the last transaction that the producer has ended.
var sequence kafka.TaggedField[int]

var (
	duplicateEndTxn = extension.NewEvent("txn-sequence.duplicate-end-txn")
	staleMarker     = extension.NewEvent("txn-sequence.stale-marker")
	staleWrite      = extension.NewEvent("txn-sequence.stale-write")
)

func init() {
	extension.Register(newExtension("txn-sequence", validateEndTxn))
	extension.Register(newExtension("txn-sequence-draft", validateEndTxnDraft))
}

type decision = extension.EndTxnDecision

func newExtension(name string, validate func(*extension.Transaction, *kafka.EndTxn, decision) decision) extension.Extension {
	return extension.Extension{
		Name:             name,
		BeginTransaction: func(p *extension.Producer) { sequence.Set(p, sequence.Get(p)+1) },
		PrepareRequest:   func(p *extension.Producer, r extension.Request) { sequence.Set(r, sequence.Get(p)) },
		ChooseNextState:  storeSequence,
		ValidateEndTxn:   validate,
		ValidateMarker:   validateMarker,
		ValidateAppend:   validateAppend,
	}
}

// storeSequence replicates the sequence number with the decision, so the markers have it too.
func storeSequence(txn *extension.Transaction, r extension.Request, next extension.TxnRecord) extension.TxnRecord {
	switch r.(type) {
	case *kafka.EndTxn:
		sequence.Set(&next, sequence.Get(r))
	case *kafka.InitProducerID:
		if next.Producer != txn.Producer { // a new instance counts from 1 again
			sequence.Set(&next, 0)
		}
	}
	return next
}

// validateEndTxnDraft is the defective first attempt. It rejects an earlier sequence number, and
// returns Kafka's decision for an equal one, because Kafka already detects the retry of an EndTxn.
func validateEndTxnDraft(txn *extension.Transaction, r *kafka.EndTxn, original decision) decision {
	if original.Error == kafka.None && sequence.Get(r) < sequence.Get(txn) {
		return decision{Error: kafka.InvalidTxnState}
	}
	return original
}

// validateEndTxn acknowledges an EndTxn whose transaction has ended, and leaves the ongoing one open.
func validateEndTxn(txn *extension.Transaction, r *kafka.EndTxn, original decision) decision {
	requested := sequence.Get(r)
	if original.EndsTransaction && requested > 0 && requested <= sequence.Get(txn) {
		duplicateEndTxn.Emit(txn, "ignores a duplicate EndTxn with sequence number %d", requested)
		return decision{}
	}
	return original
}

// validateMarker rejects a marker that follows a batch of a later transaction (KAFKA-19446).
func validateMarker(p *extension.Partition, marker *kafka.TxnMarker, err kafka.Error) kafka.Error {
	if err == kafka.None && sequence.Get(marker) < getLastSequence(p, marker.Producer) {
		staleMarker.Emit(p, "rejects a marker with sequence number %d for %v", sequence.Get(marker), p.TopicPartition)
		return kafka.InvalidProducerEpoch
	}
	return err
}

// validateAppend rejects a write that follows the marker of its own transaction (KAFKA-14402).
func validateAppend(p *extension.Partition, b *kafka.Batch, err kafka.Error) kafka.Error {
	last := getLastSequence(p, b.Producer)
	followsOwnMarker := last > 0 && sequence.Get(b) == last && p.LastBatch.Control != kafka.Data
	if err == kafka.None && (sequence.Get(b) < last || followsOwnMarker) {
		staleWrite.Emit(p, "rejects a write with sequence number %d for %v", sequence.Get(b), p.TopicPartition)
		return kafka.InvalidTxnState
	}
	return err
}

// getLastSequence returns the sequence number of the last batch or marker in producer's epoch, or 0.
func getLastSequence(p *extension.Partition, producer kafka.Producer) int {
	if p.LastBatch == nil || p.LastBatch.Producer != producer {
		return 0
	}
	return sequence.Get(p.LastBatch)
}
