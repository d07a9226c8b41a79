package solutions

import (
	"github.com/txnsim/txnsim/model/extension"
	"github.com/txnsim/txnsim/model/kafka"
)

// Fence rejects a marker only after a batch of a later transaction, which proves that the
// marker's own transaction is complete. Until then the coordinator may be waiting for this retry.
func Fence(sequence *kafka.TaggedField[int], partition *extension.Partition, marker *kafka.TxnMarker) kafka.Error {
	last := partition.LastBatch
	if last != nil && last.Producer == marker.Producer && sequence.Get(last) > sequence.Get(marker) {
		return kafka.InvalidProducerEpoch
	}
	return kafka.None
}
