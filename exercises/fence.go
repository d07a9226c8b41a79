package exercises

import (
	"github.com/txnsim/txnsim/model/extension"
	"github.com/txnsim/txnsim/model/kafka"
)

// Fence must stop a delayed marker from ending a later transaction, under protocol v1. A leader
// calls it for each marker that Kafka accepts, and appends the marker if it returns kafka.None.
// After kafka.InvalidProducerEpoch the coordinator never sends that marker again.
//
// Every batch and marker has the sequence number of its transaction, which increases within
// a producer epoch and can restart in the next. It is the exercise of lesson 13.
func Fence(sequence *kafka.TaggedField[int], partition *extension.Partition, marker *kafka.TxnMarker) kafka.Error {
	last := partition.LastBatch
	if last == nil || last.Producer != marker.Producer {
		return kafka.None
	}
	isDuplicate := last.Control != kafka.Data && sequence.Get(last) >= sequence.Get(marker)
	if isDuplicate {
		return kafka.InvalidProducerEpoch
	}
	return kafka.None
}
