package grade_test

import (
	"testing"

	"github.com/txnsim/txnsim/exercises/internal/grade"
	"github.com/txnsim/txnsim/model/extension"
	"github.com/txnsim/txnsim/model/kafka"
)

func acceptEveryMarker(*kafka.TaggedField[int], *extension.Partition, *kafka.TxnMarker) kafka.Error {
	return kafka.None
}

// rejectRetriedAndStaleMarkers fixes the torn transaction, but still rejects the coordinator's retry.
func rejectRetriedAndStaleMarkers(sequence *kafka.TaggedField[int], p *extension.Partition, marker *kafka.TxnMarker) kafka.Error {
	last := p.LastBatch
	if last == nil || last.Producer != marker.Producer {
		return kafka.None
	}
	isRetry := last.Control != kafka.Data && sequence.Get(last) == sequence.Get(marker)
	if isRetry || sequence.Get(last) > sequence.Get(marker) {
		return kafka.InvalidProducerEpoch
	}
	return kafka.None
}

func TestIncorrectFenceSolutionsFail(t *testing.T) {
	expectViolation(t, grade.Fence(acceptEveryMarker), "VIOLATED")
	expectViolation(t, grade.Fence(rejectRetriedAndStaleMarkers), "VIOLATED live")
}
