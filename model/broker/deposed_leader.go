package broker

import (
	"github.com/txnsim/txnsim/model/config"
	"github.com/txnsim/txnsim/model/kafka"
)

// metadataSource is the program of the controller's node.
type metadataSource interface{ Image() *kafka.Image }

// mapSequenceError maps OUT_OF_ORDER_SEQUENCE_NUMBER to NOT_LEADER_OR_FOLLOWER if r is a deposed leader and the
// error would make the producer of batch bump its epoch. This is config.ConfirmLeadershipOnSequenceError, an
// idealised fix: it reads the controller's metadata directly, and so changes no other response.
func (r *replica) mapSequenceError(batch *kafka.Batch, err kafka.Error) kafka.Error {
	causesEpochBump := err == kafka.OutOfOrderSequenceNumber && !batch.Transactional && !batch.Pipelined
	if !causesEpochBump || !r.b.features.Has(config.ConfirmLeadershipOnSequenceError) {
		return err
	}
	if r.isDeposed() {
		return kafka.NotLeaderOrFollower
	}
	return err
}

// checkTruncationResponse returns NOT_LEADER_OR_FOLLOWER if r is a deposed leader and request.Reply would
// make a consumer rewind. This is config.ConfirmLeadershipOnTruncation, an idealised fix.
func (r *replica) checkTruncationResponse(request *kafka.OffsetForLeaderEpoch) kafka.Error {
	// A request for a later epoch than the leader's is franz-go's own flaw, which this fix must not hide.
	causesRewind := request.LeaderEpoch <= r.state.LeaderEpoch && request.Position > max(request.Reply.EndOffset, 0)
	if causesRewind && r.b.features.Has(config.ConfirmLeadershipOnTruncation) && r.isDeposed() {
		return kafka.NotLeaderOrFollower
	}
	return kafka.None
}

// isDeposed reports whether the controller has a higher leader epoch than r, which a real broker cannot observe.
func (r *replica) isDeposed() bool {
	current := r.b.addresses.Controller.Program().(metadataSource).Image().Partition(r.tp)
	return current.LeaderEpoch > r.state.LeaderEpoch
}
