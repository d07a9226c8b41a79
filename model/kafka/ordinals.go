package kafka

// Kafka's protocol has none of the types in this file. Only the idealised fixes
// read them (config.RejectLateEndTxn, RejectLateProduce and RejectLateMarker).

// TxnOrdinal orders a producer's transactions under protocol v1, where they share
// one epoch. It is zero if unknown: under protocol v2, and in a real client's writes.
type TxnOrdinal int32

// Precedes reports whether both ordinals are known and o is the earlier one.
func (o TxnOrdinal) Precedes(other TxnOrdinal) bool { return o != 0 && o < other }

// AddedTxn is the latest transaction to which a producer has added a partition.
type AddedTxn struct {
	Producer Producer
	Ordinal  TxnOrdinal
}

// WriteOrigin identifies the transaction of a Produce or a TxnOffsetCommit.
type WriteOrigin struct {
	Ordinal TxnOrdinal
	// Latest points into the producer, which updates it while the write is in flight.
	// It replaces the coordinator's response for a leader that does not verify writes.
	Latest *AddedTxn
}

// IsSuperseded reports whether the producer has added the partition to a later
// transaction with the same id and epoch.
func (o WriteOrigin) IsSuperseded(from Producer) bool {
	return o.Latest != nil && o.Latest.Producer == from && o.Ordinal.Precedes(o.Latest.Ordinal)
}
