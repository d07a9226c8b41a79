package grade

import (
	"fmt"
	"sync/atomic"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/model/extension"
	"github.com/txnsim/txnsim/model/kafka"
)

var (
	txnSequence kafka.TaggedField[int]
	// fenceCount makes the name of each registered solution unique.
	fenceCount atomic.Int32
)

// Fence runs transactions under protocol v1, with an extension that numbers them and passes each
// marker to fence. The extension ignores a delayed EndTxn, and a delayed Produce is simulated as fixed.
func Fence(fence func(*kafka.TaggedField[int], *extension.Partition, *kafka.TxnMarker) kafka.Error) txnsim.Scenario {
	name := fmt.Sprint("fence-", fenceCount.Add(1))
	extension.Register(extension.Extension{
		Name:             name,
		BeginTransaction: func(p *extension.Producer) { txnSequence.Set(p, txnSequence.Get(p)+1) },
		PrepareRequest:   func(p *extension.Producer, r extension.Request) { txnSequence.Set(r, txnSequence.Get(p)) },
		ChooseNextState:  storeEndedSequence,
		ValidateEndTxn:   ignoreDuplicateEndTxn,
		ValidateMarker: func(p *extension.Partition, marker *kafka.TxnMarker, err kafka.Error) kafka.Error {
			if err != kafka.None {
				return err
			}
			return fence(&txnSequence, p, marker)
		},
	})
	s := txnsim.Builtin("transactions").With(txnsim.Settings{
		"kafka.extension": name, "kafka.fix.transaction-v2": "false", "faults": "hold",
		"workload.producers": "1", "workload.records": "24", "workload.interval.ms": "0", "app.processing.ms": "2000", "app.abort.one.in": "2",
	})
	s.Name, s.About, s.Expect = "fence", "An exercise of the course.", exactlyOnce
	s.Accept = append(s.Accept, "late-produce-joins-next")
	return s
}

// storeEndedSequence stores the sequence number of each EndTxn, and clears it for a new producer epoch.
func storeEndedSequence(txn *extension.Transaction, r extension.Request, next extension.TxnRecord) extension.TxnRecord {
	if _, isEndTxn := r.(*kafka.EndTxn); isEndTxn {
		txnSequence.Set(&next, txnSequence.Get(r))
	}
	if next.Producer != txn.Producer {
		txnSequence.Set(&next, 0)
	}
	return next
}

func ignoreDuplicateEndTxn(txn *extension.Transaction, r *kafka.EndTxn, decision extension.EndTxnDecision) extension.EndTxnDecision {
	decision.EndsTransaction = decision.EndsTransaction && txnSequence.Get(r) > txnSequence.Get(txn)
	return decision
}
