package config

const oneRequestInFlight = "set producer.max.in.flight.requests.per.connection=1"

// defectTable is in the order in which a violation is tested against each defect's feature flag.
var defectTable = []Defect{
	{
		Name: "hw-truncation", Ticket: "KAFKA-1211", fixFeatures: []Feature{TruncateByLeaderEpoch},
		Summary: "A follower truncates an acknowledged record at its own high watermark, and is then elected.",
	},
	{
		Name: "fast-failover-divergence", Ticket: "KAFKA-6361", fixFeatures: []Feature{EpochInTruncationResponse},
		Summary: "Leadership changes twice before a follower truncates, and the logs diverge.",
	},
	{
		Name: "early-isr-join", Ticket: "KAFKA-7128", fixFeatures: []Feature{EpochStartBeforeISRJoin},
		Summary: "A follower joins the ISR at a new leader's stale high watermark.",
	},
	{
		Name: "zombie-follower", Ticket: "KAFKA-6880", fixFeatures: []Feature{LeaderEpochInFetch},
		Summary: "A follower that has missed two elections keeps fetching, and never truncates.",
	},
	{
		Name: "forgotten-producer", Ticket: "KAFKA-7190", fixFeatures: []Feature{KeepProducerState},
		Summary: "Retention deletes a fenced producer's state, and the partition accepts its next write.",
	},
	{
		Name: "stale-isr-expansion", Ticket: "KAFKA-14139", fixFeatures: []Feature{BrokerEpochInAlterPartition},
		Summary: "A delayed AlterPartition adds a replica to the ISR after it has lost its disk.",
	},
	{
		Name: "last-replica-standing", Ticket: "KAFKA-15583", fixFeatures: []Feature{EligibleLeaderReplicas, HoldHighWatermarkUnderMinISR},
		Summary: "The last member of the ISR loses unflushed records and is elected again, and the others truncate to match.",
	},
	{
		Name: "forgotten-isr-expansion", fixFeatures: []Feature{KeepPendingISR},
		Summary: "A leader discards a pending ISR expansion whose request is still in flight, so a follower joins the ISR without acknowledged records.",
	},
	{
		Name: "stale-follower-offset", fixFeatures: []Feature{ResetFollowersOnEpochGap},
		Summary: "A leader that is elected again without learning of its successor keeps a follower's old offset, and acknowledges records that the follower has truncated.",
	},
	{
		Name: "first-batch-overtaken", Ticket: "KAFKA-15591", fixFeatures: []Feature{RejectOvertakingFirstBatch},
		Summary:    "A leader with no state for an idempotent producer accepts its second batch before its first.",
		workaround: oneRequestInFlight,
	},
	{
		Name: "restart-forgets-batches", fixFeatures: []Feature{SnapshotAllBatches},
		Summary:    "A restarted broker remembers only an idempotent producer's last batch, so a retry of an earlier one is written again.",
		workaround: oneRequestInFlight,
	},
	{
		Name: "expiry-renumbers-batches", Ticket: "KAFKA-14397", fixFeatures: []Feature{FailBatchesAfterExpiry},
		Summary:    "After a batch expires, the producer resends later batches under a new epoch while their first copies can still arrive.",
		workaround: oneRequestInFlight,
	},
	{
		Name: "deposed-leader-renumbers", fixFeatures: []Feature{ConfirmLeadershipOnSequenceError},
		Summary:    "A deposed leader rejects a retry as out of sequence, so the producer bumps its epoch and the current leader appends the batch again.",
		workaround: "write in transactions",
	},
	{
		Name: "late-end-txn", Ticket: "KAFKA-17754", fixFeatures: []Feature{RejectLateEndTxn}, requires: usesTransactionV1,
		Summary: "Under transaction protocol v1, a delayed EndTxn ends the producer's next transaction.",
	},
	{
		Name: "late-produce-joins-next", Ticket: "KAFKA-14402", fixFeatures: []Feature{RejectLateProduce}, requires: usesTransactionV1,
		Summary: "Under transaction protocol v1, a delayed write of an aborted transaction commits with the next one.",
	},
	{
		Name: "late-marker", Ticket: "KAFKA-19446", fixFeatures: []Feature{RejectLateMarker},
		requires: func(c *Config) bool { return usesTransactionV1(c) || !c.Features.Has(StrictMarkerEpoch) },
		Summary:  "A delayed copy of a marker ends the next transaction in that partition.",
	},
	{
		Name: "hanging-transaction", Ticket: "KAFKA-14561", fixFeatures: []Feature{TransactionVerification}, requires: usesTransactionV1,
		Summary:    "A write arrives after its transaction has ended, and opens one that no coordinator will end.",
		workaround: "find and abort it with kafka-transactions.sh",
	},
	{
		Name: "skipped-marker", Ticket: "KAFKA-20734", fixFeatures: []Feature{SkipLeaderlessMarkers},
		Summary: "The coordinator skips the marker of a partition that has no leader, so the transaction is torn or hangs.",
	},
	{
		Name: "coordinator-loads-unreplicated", Ticket: "KAFKA-21349", fixFeatures: []Feature{LoadAfterReplication},
		Summary: "A new transaction coordinator acts on a record that only it has, which its successor then lacks.",
	},
	{
		Name: "zombie-offset-commit", Ticket: "KAFKA-9365", fixFeatures: []Feature{MemberInTxnOffsetCommit},
		Summary: "Transactional offsets carry no member id or generation, so a processor can commit after its partition has moved.",
	},
	{
		Name: "unstable-offset-fetch", Ticket: "KAFKA-9346", fixFeatures: []Feature{StableOffsetFetch},
		Summary:    "A partition's new owner fetches the old offset while a newer one awaits its marker.",
		workaround: "set consumer.isolation.level=read_committed",
	},
	{
		Name: "refused-commit-drops-offset", fixFeatures: []Feature{KeepOffsetsOnRejectedCommit},
		requires: func(c *Config) bool { return !c.Features.Has(GroupCoordinatorRuntime) },
		Summary:  "A failed write of transactional offsets also drops their acknowledged retry, so the transaction commits without them.",
	},
	{
		Name: "lost-offset-commit", Ticket: "KAFKA-20634", fixFeatures: []Feature{IgnoreStaleHighWatermark},
		requires: func(c *Config) bool { return c.Features.Has(GroupCoordinatorRuntime) },
		Summary:  "A deposed group coordinator acknowledges an offset commit that its log has lost.",
	},
	{
		Name: "stale-coordinator-rewind", fixFeatures: []Feature{ConfirmLeadershipOnOffsetFetch},
		Summary:    "A deposed group coordinator responds to OffsetFetch with stale offsets.",
		workaround: "after an abort, seek to the aborted records and not to the committed offsets; this prevents the duplicates, but not the stale read",
	},
	{
		Name: "false-truncation", fixFeatures: []Feature{ConfirmLeadershipOnTruncation},
		Summary:    "A consumer validates its committed offset at a deposed leader that lacks the record, and rewinds below that offset.",
		workaround: "set consumer.auto.offset.reset=none, and after a truncation error restart from the committed offset",
	},
	{
		Name: "rejoin-revives-zombie", fixFeatures: []Feature{KeepPolledGroupMetadata}, requires: canUseConsumerProtocol,
		Summary:    "With group.protocol=consumer, a fenced consumer rejoins in the background, and its new epoch lets earlier work commit.",
		workaround: "call groupMetadata() straight after poll(), or set consumer.group.protocol=classic",
	},
	{
		Name: "late-heartbeat-orphan", fixFeatures: []Feature{AssignmentInEveryHeartbeat}, requires: canUseConsumerProtocol,
		Summary:    "With group.protocol=consumer, a partition is assigned in the response to an abandoned heartbeat, and its owner never learns of it.",
		workaround: "set consumer.group.protocol=classic",
	},
	{
		Name: "static-cooperative-orphan", fixFeatures: []Feature{RebalanceOnStaticRejoin},
		Summary:    "A static member restarts between the two rounds of a cooperative rebalance, and a partition is left with no owner.",
		workaround: "use an eager assignor, or no group.instance.id",
	},
	{
		Name: "stale-restore-target", fixFeatures: []Feature{ConfirmRestoreTarget},
		requiresApp: func(params Settings) bool { return params["app.restore.target"] == "high-watermark" },
		Summary:     "A deposed leader responds to ListOffsets with a stale offset, so a task of Kafka Streams or Connect restores too little state.",
	},
}

func usesTransactionV1(c *Config) bool { return !c.UsesTransactionV2() }

func canUseConsumerProtocol(c *Config) bool {
	return c.HasConsumerProtocol() && c.Library.ConsumerProtocol
}
