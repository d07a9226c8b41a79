package config

import (
	"cmp"
	"slices"

	"github.com/txnsim/txnsim/model/kafka"
)

// Library is a Kafka client library, described by the protocol features that affect
// Kafka's guarantees. The setting kafka.client selects one. It changes no configuration default.
type Library struct {
	Name string
	// TransactionV2 is set if it sends EndTxn v5, which protocol v2 requires (KIP-890).
	TransactionV2 bool
	// MemberInTxnOffsetCommit is set if its transactional offsets carry the member id and generation (KIP-447).
	MemberInTxnOffsetCommit bool
	// AlwaysRequiresStable is set if OffsetFetch has RequireStable under read_uncommitted too (KIP-447).
	AlwaysRequiresStable bool
	// ConsumerProtocol is set if it can send ConsumerGroupHeartbeat (KIP-848).
	ConsumerProtocol bool
	// ImplicitAck is set if its idempotent producer reports a batch that awaits a retry
	// as delivered once a later batch of the same partition succeeds.
	ImplicitAck bool
	// PerRecordExpiry is set if its idempotent producer expires single records, and then
	// resends every other unacknowledged record under a new epoch.
	PerRecordExpiry bool

	// equivalentFeatures holds the feature flags of the defects that the library's own logic avoids. The
	// modelled clients have the Java client's logic, so these flags emulate the library's behaviour.
	equivalentFeatures FeatureSet
}

// libraries lists the supported client libraries. The first is the default.
var libraries = []Library{
	// Apache Kafka 4.4.0. Spring for Apache Kafka 4.2.1 uses this client.
	{
		Name:                    "java",
		TransactionV2:           true, // TransactionManager.maybeUpdateTransactionV2Enabled
		MemberInTxnOffsetCommit: true, // TransactionManager.txnOffsetCommitHandler
		AlwaysRequiresStable:    true, // ConsumerCoordinator.sendOffsetFetchRequest; CommitRequestManager
		ConsumerProtocol:        true, // ConsumerHeartbeatRequestManager
	},
	// librdkafka 2.16.0.
	{
		Name:                    "librdkafka",
		TransactionV2:           false, // rdkafka_request.c, rd_kafka_EndTxnRequest: at most v1
		MemberInTxnOffsetCommit: true,  // rdkafka_txnmgr.c, rd_kafka_txn_send_TxnOffsetCommitRequest
		AlwaysRequiresStable:    false, // rdkafka_assignment.c, rd_kafka_assignment_serve_pending
		ConsumerProtocol:        true,  // rdkafka_cgrp.c, rd_kafka_cgrp_consumer_serve
		ImplicitAck:             true,  // rdkafka_request.c, rd_kafka_handle_idempotent_Produce_success
		PerRecordExpiry:         true,  // rdkafka_broker.c, rd_kafka_toppar_producer_serve
		// rdkafka_request.c, rd_kafka_handle_idempotent_Produce_error: OUT_OF_ORDER_SEQUENCE_NUMBER
		// for the oldest batch is a fatal error, so the batch is not written again.
		equivalentFeatures: 1<<SnapshotAllBatches | 1<<ConfirmLeadershipOnSequenceError,
	},
	// sarama 1.62.0. It has no ConsumerGroupHeartbeat request.
	{
		Name:          "sarama",
		TransactionV2: false, // transaction_manager.go, endTxn: at most v4
		// async_producer.go: AddOffsetsToTxn and AddMessageToTxn send no member id or generation.
		// Their WithGroupMetadata variants do, which kafka.fix.member-in-txn-offset-commit=true simulates.
		MemberInTxnOffsetCommit: false,
		AlwaysRequiresStable:    false, // offset_manager.go, fetchInitialOffset
		// async_producer.go: tryBuildFlushingBatch allows one batch in flight for each partition,
		// and retryBatch keeps that batch's epoch and sequence. handleSuccess does not retry OUT_OF_ORDER_SEQUENCE_NUMBER.
		equivalentFeatures: 1<<RejectOvertakingFirstBatch | 1<<SnapshotAllBatches | 1<<FailBatchesAfterExpiry | 1<<ConfirmLeadershipOnSequenceError,
	},
	// franz-go 1.22.3, package kgo.
	{
		Name:                    "franz-go",
		TransactionV2:           true, // client.go, supportsKIP890p2
		MemberInTxnOffsetCommit: true, // txn.go, prepareTxnOffsetCommit
		AlwaysRequiresStable:    true, // consumer_group.go, fetchOffsets
		ConsumerProtocol:        true, // consumer_group_848.go, should848
		// sink.go: createReq allows one batch in flight until the leader has acknowledged one, and
		// tryAddBatch never expires a batch that may have been written. txn.go: GroupTransactSession.End
		// aborts after the assignment was lost.
		equivalentFeatures: 1<<RejectOvertakingFirstBatch | 1<<FailBatchesAfterExpiry | 1<<KeepPolledGroupMetadata,
	},
}

// libraryWorkarounds replaces Defect.workaround, by library name and then by defect name.
var libraryWorkarounds = map[string]map[string]string{
	"librdkafka": {
		// rdkafka_broker.c, rd_kafka_toppar_producer_serve: when one message expires, the rest of
		// its batch is resent under a new epoch, so max.in.flight.requests.per.connection=1 does not prevent it.
		"expiry-renumbers-batches": "set message.timeout.ms=0, so that no message expires",
		// rdkafka_cgrp.c, rd_kafka_rebalance_op_incr: a callback defers the rejoin to the next poll.
		"rejoin-revives-zombie": "set a rebalance callback, or set consumer.group.protocol=classic",
	},
	"sarama": {
		"zombie-offset-commit": "call AddOffsetsToTxnWithGroupMetadata or AddMessageToTxnWithGroupMetadata with NewConsumerGroupMetadataFromSession",
		// consumer.go, chooseStartingOffset: sarama compares the committed offset with the result of ListOffsets instead.
		"false-truncation": "set Consumer.Group.ResetInvalidOffsets=false",
	},
	"franz-go": {
		// sink.go: newSink fixes an idempotent producer's requests in flight at 5, and
		// handleReqRespBatch resends the batch under a new epoch unless this option is set.
		"restart-forgets-batches":  "use kgo.StopProducerOnDataLossDetected()",
		"deposed-leader-renumbers": "use kgo.StopProducerOnDataLossDetected()",
		"late-heartbeat-orphan":    "do not use kgo.ServerSideBalancer()",
		// consumer.go, handleListOrEpochResults: the position moves back under every reset policy.
		"false-truncation": "after kgo.ErrDataLoss, restart from the committed offset",
	},
}

// SelectWorkaround returns the workaround that is valid for library. It is empty if none is known.
func (d Defect) SelectWorkaround(library Library) string {
	return cmp.Or(libraryWorkarounds[library.Name][d.Name], d.workaround)
}

// kafkaGo is kafka-go 0.4.51, whose Writer has neither idempotence nor transactions. The modelled clients
// do not emulate it, so Libraries omits it: it identifies the client of a real service in reports.
var kafkaGo = Library{Name: "kafka-go"}

// kafkaJS is KafkaJS 2.2.4. It sends EndTxn v1, TxnOffsetCommit v1 and OffsetFetch v4, which predate KIP-447 and KIP-890.
// The modelled clients do not emulate its retries, so Libraries omits it too.
var kafkaJS = Library{Name: "kafkajs"}

// Libraries returns the values of kafka.client that the modelled clients emulate.
func Libraries() []Library { return slices.Clone(libraries) }

func listLibraryChoices() (choices []choice[Library]) {
	for _, library := range append(Libraries(), kafkaGo, kafkaJS) {
		choices = append(choices, choice[Library]{library.Name, library})
	}
	return choices
}

// clientFeatures are the features whose default depends on the client library.
var clientFeatures = []Feature{
	MemberInTxnOffsetCommit, StableOffsetFetch,
	RejectOvertakingFirstBatch, SnapshotAllBatches, FailBatchesAfterExpiry, ConfirmLeadershipOnSequenceError, KeepPolledGroupMetadata,
}

func (l Library) supportsFeature(f Feature, isolation kafka.Isolation) bool {
	switch f {
	case MemberInTxnOffsetCommit:
		return l.MemberInTxnOffsetCommit
	case StableOffsetFetch:
		return l.AlwaysRequiresStable || isolation == kafka.ReadCommitted
	default:
		return true
	}
}

// UsesTransactionV2 reports whether transactions use protocol v2, which both the brokers and the client library must support.
func (c *Config) UsesTransactionV2() bool {
	return c.Features.Has(TransactionV2) && c.Library.TransactionV2
}
