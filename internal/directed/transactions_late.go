package directed

import (
	"time"

	"github.com/txnsim/txnsim/internal/search"
	"github.com/txnsim/txnsim/model/config"
	"github.com/txnsim/txnsim/sim"
)

// The schedules in this file delay a request of transaction 1 until that
// transaction has ended. Each must keep it in state Ongoing for less than
// transaction.timeout.ms: otherwise the coordinator aborts it and bumps the producer
// epoch, which fences the delayed request.

// buildLateEndTxnSchedule sets up KAFKA-17754:
//
//  1. Transaction 1 commits, but a connection reset loses the EndTxn response.
//  2. The first retry of EndTxn is delayed in the network. After request.timeout.ms
//     a second retry succeeds on a new connection.
//  3. Transaction 2 writes its first record, at the same producer epoch.
//  4. The delayed EndTxn arrives, and commits that record.
//  5. The producer crashes before it has sent all the records of transaction 2.
func buildLateEndTxnSchedule(cfg *config.Config, seed uint64) search.Schedule {
	return search.Schedule{Seed: seed, Faults: []sim.Fault{
		{Kind: sim.Reset, Target: producerNode, On: &sim.Trigger{Event: "EndTxn", Reply: true}},
		{
			Kind: sim.Hold, On: &sim.Trigger{Event: "EndTxn", From: producerNode, Nth: 2},
			For: capTimeout(cfg.Producer.RequestTimeout), Until: newSecondSendTrigger(),
		},
		newCrashInSecondTransaction(),
	}}
}

// buildLateMarkerSchedule sets up KAFKA-19446:
//
//  1. Transaction 1 commits, and its WriteTxnMarkers is delayed in the network.
//  2. After the broker's request.timeout.ms the coordinator sends the marker again,
//     and completes the transaction. The producer is paused until then, so that no
//     record of transaction 2 reaches delivery.timeout.ms.
//  3. Transaction 2 writes its first record, at the epoch that the marker has.
//  4. The delayed COMMIT marker arrives, and commits that record.
//  5. The producer crashes, and the coordinator aborts transaction 2.
func buildLateMarkerSchedule(cfg *config.Config, seed uint64) search.Schedule {
	firstMarker := &sim.Trigger{Event: "WriteTxnMarkers"}
	retryTime := capTimeout(cfg.Broker.RequestTimeout) + 5*txnStepTime
	return search.Schedule{Seed: seed, Faults: []sim.Fault{
		{Kind: sim.Hold, On: firstMarker, For: retryTime, Until: newSecondSendTrigger()},
		{Kind: sim.Pause, Target: producerNode, On: firstMarker, For: retryTime},
		newCrashInSecondTransaction(),
	}}
}

// newSecondSendTrigger matches the second Send from the time at which it is armed.
func newSecondSendTrigger() *sim.Trigger {
	return &sim.Trigger{Event: "Send", From: producerNode, Nth: 2}
}

// newCrashInSecondTransaction crashes the producer before it sends the last of the three records of transaction 2.
func newCrashInSecondTransaction() sim.Fault {
	return sim.Fault{Kind: sim.Crash, Target: producerNode, On: &sim.Trigger{Event: "Send", From: producerNode, Nth: 6}, For: txnStepTime}
}

// lateProduceMaxAttempts allows for an application that aborts at random: one
// attempt in four aborts transaction 1 and commits transaction 2.
const lateProduceMaxAttempts = 64

func buildLateProduceWorkload(cfg *config.Config) config.Settings {
	if !canExhaustRetries(&cfg.Producer) {
		return buildTxnWorkload(2, 1, txnStepTime)
	}
	settings := buildTxnWorkload(2, 2, computeAckTime(cfg))
	settings["app.abort.one.in"] = "2"
	return settings
}

// buildLateProduceSchedule sets up KAFKA-14402:
//
//  1. Transaction 1 aborts at an unchanged epoch while its Produce is delayed in
//     the network: see buildProduceAfterAbortSchedule.
//  2. Transaction 2 adds the same partition.
//  3. The delayed Produce arrives. It has the current epoch and the next sequence
//     number, and the partition is in a transaction, so verification accepts it.
//  4. Transaction 2 commits, and with it the record of transaction 1.
func buildLateProduceSchedule(cfg *config.Config, seed uint64) search.Schedule {
	return buildProduceAfterAbortSchedule(cfg, seed, sim.Trigger{Event: "AddPartitionsToTxn", Reply: true})
}

func buildHangingTxnWorkload(cfg *config.Config) config.Settings {
	if !canExhaustRetries(&cfg.Producer) {
		return buildTxnWorkload(1, 1, 0)
	}
	settings := buildTxnWorkload(1, 2, computeAckTime(cfg))
	settings["app.abort.one.in"] = "1"
	return settings
}

// buildHangingTxnSchedule sets up KAFKA-14561:
//
//  1. The only transaction aborts at an unchanged epoch while its Produce is
//     delayed in the network: see buildProduceAfterAbortSchedule.
//  2. The Produce arrives after the ABORT marker, and opens a transaction in the
//     partition. The coordinator has no record of it, so the last stable offset
//     never advances again.
func buildHangingTxnSchedule(cfg *config.Config, seed uint64) search.Schedule {
	return buildProduceAfterAbortSchedule(cfg, seed, sim.Trigger{Event: "WriteTxnMarkers", Reply: true})
}

// buildProduceAfterAbortSchedule makes transaction 1 abort without an epoch bump, and
// delays its first Produce until the event release. An abort waits for every batch
// that was sent, so the batch must first exhaust retries or delivery.timeout.ms. If
// both are effectively infinite, no Produce request is in flight after its transaction ends.
func buildProduceAfterAbortSchedule(cfg *config.Config, seed uint64, release sim.Trigger) search.Schedule {
	if canExhaustRetries(&cfg.Producer) {
		return buildExhaustedRetriesSchedule(cfg, seed, release)
	}
	return buildExpiredProduceSchedule(cfg, seed, release)
}

// canExhaustRetries reports whether one request timeout and all the retries of a batch
// end before delivery.timeout.ms and transaction.timeout.ms, and before the hold does.
func canExhaustRetries(producer *config.Producer) bool {
	const maxRetryCount = 10
	if producer.Retries > maxRetryCount || producer.RequestTimeout > maxAwaitedTimeout {
		return false
	}
	backoff := capTimeout(max(producer.RetryBackoff, producer.RetryBackoffMax, 2*producer.ReconnectBackoff))
	retryTime := time.Duration(producer.Retries)*backoff + 5*txnStepTime
	return retryTime < sim.MaxUntilWait && producer.RequestTimeout+retryTime < min(producer.DeliveryTimeout, producer.TransactionTimeout)
}

// buildExhaustedRetriesSchedule fails the batch by its retry count:
//
//  1. The application sends a record, whose Produce is delayed, and calls abortTransaction.
//  2. The Produce reaches request.timeout.ms, and a connection reset loses each retry.
//  3. The batch fails, and the abort proceeds. Neither the Java producer nor sarama
//     bumps its epoch for a batch that fails after the abort began.
func buildExhaustedRetriesSchedule(cfg *config.Config, seed uint64, release sim.Trigger) search.Schedule {
	faults := []sim.Fault{{Kind: sim.Hold, On: &sim.Trigger{Event: "Produce", From: producerNode}, For: cfg.Producer.RequestTimeout, Until: &release}}
	for retry := range cfg.Producer.Retries {
		faults = append(faults, sim.Fault{Kind: sim.Reset, Target: producerNode, On: &sim.Trigger{Event: "Produce", From: producerNode, Nth: 2 + retry}})
	}
	return search.Schedule{Seed: seed, Faults: faults}
}

// buildExpiredProduceSchedule fails the batch by delivery.timeout.ms, even if that is
// longer than transaction.timeout.ms:
//
//  1. The application sends a record, and calls commitTransaction.
//  2. A connection reset loses AddPartitionsToTxn, and the producer is paused for
//     nearly all of delivery.timeout.ms. The batch's timeout runs during the pause,
//     but the coordinator's transaction.timeout.ms has not started.
//  3. The producer adds the partition and sends the batch, which is delayed.
//  4. The batch expires, the commit fails, and the application aborts. A batch that
//     expires in a retry, or before the commit began, makes the Java producer bump
//     its epoch after the abort (KIP-360). This one expires in its first attempt.
func buildExpiredProduceSchedule(cfg *config.Config, seed uint64, release sim.Trigger) search.Schedule {
	if cfg.Producer.DeliveryTimeout > maxAwaitedTimeout {
		return search.Schedule{Seed: seed}
	}
	// On a shared connection, EndTxn would queue behind the delayed Produce.
	placement, found := producerLayout.findPlacement(cfg, seed, func(p replicaPlacement) bool { return p.data[0] != p.coordinator[0] })
	if !found {
		return search.Schedule{Seed: seed}
	}
	addPartitions := &sim.Trigger{Event: "AddPartitionsToTxn", From: producerNode}
	retryTime := capTimeout(cfg.Producer.RetryBackoff) + 2*capTimeout(cfg.Producer.ReconnectBackoff) + txnStepTime
	return search.Schedule{Seed: placement.seed, Faults: []sim.Fault{
		{Kind: sim.Reset, Target: producerNode, On: addPartitions},
		{Kind: sim.Pause, Target: producerNode, On: addPartitions, For: max(0, cfg.Producer.DeliveryTimeout-retryTime)},
		{Kind: sim.Hold, On: &sim.Trigger{Event: "Produce", From: producerNode}, Until: &release},
	}}
}
