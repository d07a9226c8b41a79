package realclient

import "github.com/txnsim/txnsim/model/kafka"

// txnOrdinals derives the kafka.TxnOrdinal that a real client does not send from the order of
// its requests under protocol v1. Without it, accepting the defect late-end-txn has no effect.
type txnOrdinals struct {
	last     kafka.TxnOrdinal
	bySender map[sender]currentTxn
}

type currentTxn struct {
	ordinal  kafka.TxnOrdinal
	isEnding bool
}

// getOrBeginOrdinal returns the ordinal of an AddPartitionsToTxn or AddOffsetsToTxn. The first after an EndTxn begins a transaction.
func (o *txnOrdinals) getOrBeginOrdinal(s sender) kafka.TxnOrdinal {
	if current := o.bySender[s]; current.ordinal == 0 || current.isEnding {
		o.last++
		o.bySender[s] = currentTxn{ordinal: o.last}
	}
	return o.bySender[s].ordinal
}

// markEnding returns the ordinal of an EndTxn, which is zero under protocol v2.
func (o *txnOrdinals) markEnding(s sender) kafka.TxnOrdinal {
	ordinal := o.bySender[s].ordinal
	o.bySender[s] = currentTxn{ordinal: ordinal, isEnding: true}
	return ordinal
}
