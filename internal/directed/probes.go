package directed

// The built-in protocols that the probes run.
const (
	produceProtocol   = "produce"
	consumeProtocol   = "consume"
	txnProtocol       = "transactions"
	transformProtocol = "consume-transform-produce"
)

// probes lists every probe. Those of one defect are tried in this order.
var probes = []Probe{
	// Replication. These defects lose acknowledged records, so their schedules begin
	// after the workload, and apply to any protocol.
	newStaleISRExpansionProbe(produceProtocol),
	newStaleISRExpansionProbe(txnProtocol),
	addProducerStartDelay(newStaleISRExpansionProbe(consumeProtocol)),
	newLastReplicaStandingProbe(produceProtocol),
	newLastReplicaStandingProbe(txnProtocol),
	addProducerStartDelay(newLastReplicaStandingProbe(consumeProtocol)),
	// These schedules begin before the workload, and delay the producer themselves.
	newForgottenISRExpansionProbe(produceProtocol),
	newForgottenISRExpansionProbe(txnProtocol),
	newForgottenISRExpansionProbe(consumeProtocol),
	newStaleFollowerOffsetProbe(produceProtocol, "Produce"),
	newStaleFollowerOffsetProbe(txnProtocol, "EndTxn"),
	newStaleFollowerOffsetProbe(consumeProtocol, "Produce"),

	// Idempotence.
	{Defect: "first-batch-overtaken", Protocol: produceProtocol, MaxAttempts: 32, Workload: buildTwoBatchWorkload, Schedule: buildFirstBatchOvertakenSchedule},
	{Defect: "first-batch-overtaken", Protocol: produceProtocol, MaxAttempts: 32, Workload: buildTwoBatchWorkload, Schedule: buildImplicitAckSchedule},
	{Defect: "restart-forgets-batches", Protocol: produceProtocol, MaxAttempts: 32, Workload: buildTwoBatchWorkload, Schedule: buildRestartForgetsBatchesSchedule},
	{Defect: "expiry-renumbers-batches", Protocol: produceProtocol, MaxAttempts: 64, Workload: buildExpiryWorkload, Schedule: buildExpiryRenumbersBatchesSchedule},
	{Defect: "expiry-renumbers-batches", Protocol: produceProtocol, MaxAttempts: 128, Workload: buildRecordExpiryWorkload, Schedule: buildRecordExpirySchedule},
	{Defect: "deposed-leader-renumbers", Protocol: produceProtocol, MaxAttempts: 64, Workload: buildThreeBatchWorkload, Schedule: buildDeposedLeaderRenumbersSchedule},

	// Transactions.
	{Defect: "late-end-txn", Protocol: txnProtocol, MaxAttempts: txnMaxAttempts, Workload: buildTwoTxnWorkload, Schedule: buildLateEndTxnSchedule},
	{Defect: "late-marker", Protocol: txnProtocol, MaxAttempts: txnMaxAttempts, Workload: buildTwoTxnWorkload, Schedule: buildLateMarkerSchedule},
	{Defect: "late-produce-joins-next", Protocol: txnProtocol, MaxAttempts: lateProduceMaxAttempts, Workload: buildLateProduceWorkload, Schedule: buildLateProduceSchedule},
	{Defect: "hanging-transaction", Protocol: txnProtocol, MaxAttempts: txnMaxAttempts, Workload: buildHangingTxnWorkload, Schedule: buildHangingTxnSchedule},
	{Defect: "skipped-marker", Protocol: txnProtocol, MaxAttempts: txnMaxAttempts, Workload: buildTwoTxnWorkload, Schedule: buildSkippedMarkerSchedule},
	{Defect: "skipped-marker", Protocol: txnProtocol, MaxAttempts: txnMaxAttempts, Workload: buildExtraBrokerWorkload, Schedule: buildSkippedMarkerSchedule},
	{Defect: "coordinator-loads-unreplicated", Protocol: txnProtocol, MaxAttempts: txnMaxAttempts, Workload: buildUnreplicatedLoadWorkload, Schedule: buildUnreplicatedLoadSchedule},
	{Defect: "zombie-offset-commit", Protocol: transformProtocol, MaxAttempts: txnMaxAttempts, Workload: buildTransformWorkload, Schedule: buildZombieCommitSchedule},
	{Defect: "unstable-offset-fetch", Protocol: transformProtocol, MaxAttempts: txnMaxAttempts, Workload: buildTransformWorkload, Schedule: buildUnstableFetchSchedule},

	// Consumer groups.
	plainGroup.newStaticRestartProbe(),
	transactionalGroup.newStaticRestartProbe(),
	plainGroup.newLateHeartbeatProbe(),
	transactionalGroup.newLateHeartbeatProbe(),
	plainGroup.newLostCommitProbe(),
	transactionalGroup.newLostCommitProbe(),
	plainGroup.newStaleInitialFetchProbe(),
	transactionalGroup.newStaleInitialFetchProbe(),
	transactionalGroup.newStaleRewindProbe(),
	newFalseTruncationProbe(),
	transactionalGroup.newZombieRejoinProbe(),
	transactionalGroup.newDroppedOffsetProbe(),

	// State restoration.
	streamProcessor.newStaleRestoreTargetProbe(),
	sourceConnector.newStaleRestoreTargetProbe(),
}
