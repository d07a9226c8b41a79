package protocols_test

import (
	"testing"
	"time"

	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim"
)

func TestExactlyOnceHoldsUnderEveryInjectableError(t *testing.T) {
	const transactionsV1 = "consume-transform-produce kafka.version=3.9"
	variantByRequest := map[string]string{
		"AddPartitionsToTxn": transactionsV1, "AddOffsetsToTxn": transactionsV1, "Heartbeat": transactionsV1,
		"ConsumerGroupHeartbeat": "consume-transform-produce consumer.group.protocol=consumer",
	}
	for _, request := range []string{"Produce", "FindCoordinator", "InitProducerId", "EndTxn", "TxnOffsetCommit", "OffsetFetch", "JoinGroup", "SyncGroup"} {
		variantByRequest[request] = "consume-transform-produce"
	}
	for request, variant := range variantByRequest {
		for _, injectable := range kafka.ListInjectableErrors(&sim.Fault{}, request) {
			if request != "AddPartitionsToTxn" && injectable.Precondition == kafka.HasCompletedTxn {
				continue // no other request follows a completed transaction in this schedule
			}
			t.Run(request+"/"+injectable.Code.Error(), func(t *testing.T) {
				requirePass(t, variant, sim.Fault{
					Kind: kafka.ErrorCodeFault, Target: sim.Receiver, On: &sim.Trigger{Event: request, From: "processor-1"}, For: time.Second, Error: injectable.Code.Error(),
				})
			})
		}
	}
}
