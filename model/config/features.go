package config

import (
	"slices"
	"strconv"
)

// Feature is one change to Kafka's behaviour that the model can enable or disable.
type Feature uint8

// The features. FeatureTable describes them.
const (
	TruncateByLeaderEpoch Feature = iota
	EpochInTruncationResponse
	EpochStartBeforeISRJoin
	LeaderEpochInFetch
	KeepProducerState
	MemberInTxnOffsetCommit
	StableOffsetFetch
	BrokerEpochInAlterPartition
	KeepLeaderEpochOnShrink
	TransactionVerification
	HoldHighWatermarkUnderMinISR
	TransactionV2
	EligibleLeaderReplicas
	FirstSequenceIsZero
	StrictMarkerEpoch
	EpochInVerification
	PendingBeforeIdentity
	GroupCoordinatorRuntime
	StaleEpochBeforeVerification
	SkipLeaderlessMarkers
	KeepPreparedTransaction
	FailBeforeRenumbering
	LoadAfterReplication
	AssignmentInEveryHeartbeat
	CapMinISRAtReplicaCount
	FenceCommitAfterTimeoutAbort
	NotCoordinatorFromStaleCache
	CommitEmptyTransaction
	IgnoreStaleHighWatermark
	KeepOffsetsOnRejectedCommit
	RejectLateEndTxn
	RejectLateProduce
	RejectLateMarker
	RejectOvertakingFirstBatch
	SnapshotAllBatches
	FailBatchesAfterExpiry
	KeepPolledGroupMetadata
	RebalanceOnStaticRejoin
	ConfirmLeadershipOnOffsetFetch
	ExponentialRetryBackoff
	RejectInFlightAboveFive
	LingerByDefault
	ConsumerGroupProtocol
	RejoinAtEpochZero
	RevokeInPoll
	AssignmentEpochs
	BatchedAssignment
	RetainLastCleanedBatch
	RetainBatchAtHighWatermark
	DualProducerIdentity
	KeepPendingISR
	ConfirmRestoreTarget
	ConfirmLeadershipOnSequenceError
	ResetFollowersOnEpochGap
	ConfirmLeadershipOnTruncation
)

// FeatureInfo describes a feature. The setting "kafka.fix.NAME" overrides its default for kafka.version.
type FeatureInfo struct {
	Name string
	// Since is empty for a change that is in no Kafka release.
	Since       FirstReleases
	Description string
}

// FeatureTable returns the FeatureInfo of every feature, indexed by Feature.
func FeatureTable() []FeatureInfo { return slices.Clone(featureTable) }

var featureTable = []FeatureInfo{
	TruncateByLeaderEpoch:          {"truncate-by-leader-epoch", FirstReleases{{0, 11, 0}}, "a follower asks its leader where to truncate, and no longer truncates its log at its own high watermark (KIP-101)"},
	EpochInTruncationResponse:      {"epoch-in-truncation-answer", FirstReleases{{2, 0, 0}}, "the leader says which epoch ends there, and the follower asks again until they share one (KIP-279)"},
	EpochStartBeforeISRJoin:        {"epoch-start-before-isr-join", FirstReleases{{2, 1, 0}}, "to join the ISR a follower must reach the start of the leader's epoch, and not only its high watermark (KAFKA-7128)"},
	LeaderEpochInFetch:             {"leader-epoch-in-fetch", FirstReleases{{2, 1, 0}}, "a fetch names its leader epoch, and a stale one is rejected (KIP-320)"},
	KeepProducerState:              {"keep-producer-state", FirstReleases{{2, 5, 0}}, "a partition keeps the state of a producer whose records are all deleted (KIP-360)"},
	MemberInTxnOffsetCommit:        {"member-in-txn-offset-commit", FirstReleases{{2, 5, 0}}, "offsets in a transaction name the consumer and its generation (KIP-447)"},
	StableOffsetFetch:              {"stable-offset-fetch", FirstReleases{{2, 5, 0}}, "a consumer waits for offsets that a transaction has yet to decide (KIP-447)"},
	BrokerEpochInAlterPartition:    {"broker-epoch-in-alter-partition", FirstReleases{{3, 5, 0}}, "a replica that has restarted since it caught up cannot join the ISR (KIP-903)"},
	KeepLeaderEpochOnShrink:        {"keep-leader-epoch-on-shrink", FirstReleases{{3, 6, 0}}, "shrinking the ISR does not raise the leader epoch"},
	TransactionVerification:        {"transaction-verification", FirstReleases{{3, 6, 0}}, "a leader asks the coordinator before it opens a transaction (KIP-890 part 1)"},
	HoldHighWatermarkUnderMinISR:   {"hold-high-watermark-under-min-isr", FirstReleases{{3, 7, 0}}, "the high watermark does not advance while the ISR is below its minimum (KIP-966)"},
	TransactionV2:                  {"transaction-v2", FirstReleases{{4, 0, 0}}, "every commit and abort raises the producer epoch (KIP-890 part 2)"},
	EligibleLeaderReplicas:         {"eligible-leader-replicas", FirstReleases{{4, 1, 0}}, "replicas that left an ISR below its minimum can still be elected (KIP-966)"},
	FirstSequenceIsZero:            {"first-sequence-is-zero", FirstReleases{{4, 1, 0}}, "a v2 producer with no state in a partition must start at sequence 0"},
	StrictMarkerEpoch:              {"strict-marker-epoch", FirstReleases{{4, 2, 0}}, "a late v2 marker cannot end the next transaction (KIP-1228)"},
	EpochInVerification:            {"epoch-in-verification", FirstReleases{{4, 0, 0}}, "an open transaction exempts a write from verification only at its own epoch"},
	PendingBeforeIdentity:          {"pending-before-identity", FirstReleases{{4, 0, 0}}, "AddPartitionsToTxn reports a pending transition before a wrong id or epoch"},
	GroupCoordinatorRuntime:        {"group-coordinator-runtime", FirstReleases{{4, 0, 0}}, "the group coordinator applies a write as it appends it, and delays responses until it is replicated (KIP-848)"},
	StaleEpochBeforeVerification:   {"stale-epoch-before-verification", FirstReleases{{4, 1, 0}}, "a leader rejects a stale epoch without querying the coordinator"},
	SkipLeaderlessMarkers:          {"skip-leaderless-markers", FirstReleases{{4, 3, 0}}, "a regression: the coordinator treats a partition with no leader as deleted, and completes the transaction without its marker (KAFKA-20734)"},
	KeepPreparedTransaction:        {"keep-prepared-transaction", FirstReleases{trunk}, "a new producer can take over a prepared transaction and complete it (KIP-939)"},
	FailBeforeRenumbering:          {"fail-before-renumbering", nil, "an idempotent producer that raises its own epoch fails the batches that it has already sent, which may be in the log, and does not send them again"},
	LoadAfterReplication:           {"load-after-replication", FirstReleases{trunk}, "a new transaction coordinator waits until its whole log is replicated before it acts on it (KAFKA-21349)"},
	AssignmentInEveryHeartbeat:     {"assignment-in-every-heartbeat", nil, "every response to ConsumerGroupHeartbeat has the assignment, so none is lost with the response to a late request"},
	CapMinISRAtReplicaCount:        {"cap-min-isr-at-replica-count", FirstReleases{{3, 7, 0}}, "a leader counts min.insync.replicas as at most the partition's replica count"},
	FenceCommitAfterTimeoutAbort:   {"fence-commit-after-timeout-abort", FirstReleases{{4, 3, 2}, trunk}, "a commit that races with the coordinator's own abort gets PRODUCER_FENCED (KAFKA-20785)"},
	NotCoordinatorFromStaleCache:   {"not-coordinator-from-stale-cache", FirstReleases{{4, 0, 3}, {4, 1, 3}, {4, 2, 3}, {4, 3, 3}, trunk}, "a transaction coordinator whose cache is stale responds with NOT_COORDINATOR (KAFKA-21181)"},
	CommitEmptyTransaction:         {"commit-empty-transaction", FirstReleases{{4, 0, 3}, {4, 1, 3}, {4, 2, 3}, {4, 3, 3}, trunk}, "protocol v2 can commit a transaction that has no partitions (KAFKA-21181)"},
	IgnoreStaleHighWatermark:       {"ignore-stale-high-watermark", FirstReleases{{4, 0, 3}, {4, 1, 3}, {4, 2, 2}, {4, 3, 1}}, "a group coordinator whose partition has a new leader acknowledges no pending write (KAFKA-20634)"},
	KeepOffsetsOnRejectedCommit:    {"keep-offsets-on-refused-commit", FirstReleases{{4, 0, 0}}, "a rejected TxnOffsetCommit leaves the producer's earlier pending offset in place"},
	RejectLateEndTxn:               {"reject-late-end-txn", nil, "a coordinator rejects a protocol v1 EndTxn that was sent for an earlier transaction"},
	RejectLateProduce:              {"reject-late-produce", nil, "a leader rejects a protocol v1 write that would join a later transaction than its own"},
	RejectLateMarker:               {"reject-late-marker", nil, "a leader ignores a marker that would end a later transaction than its own, under either protocol"},
	RejectOvertakingFirstBatch:     {"reject-overtaking-first-batch", nil, "a leader with no state for an idempotent producer rejects a batch that has overtaken an earlier one"},
	SnapshotAllBatches:             {"snapshot-all-batches", nil, "a snapshot of producer state holds the last five batches, and not only the last one"},
	FailBatchesAfterExpiry:         {"fail-batches-after-expiry", nil, "an idempotent producer that raises its epoch after a batch has expired fails the batches that it has already sent"},
	KeepPolledGroupMetadata:        {"keep-polled-group-metadata", nil, "a consumer that has lost partitions in the background reports its old epoch until the next poll"},
	RebalanceOnStaticRejoin:        {"rebalance-on-static-rejoin", nil, "a static member that restarts between the rounds of a cooperative rebalance starts the second round"},
	ConfirmLeadershipOnOffsetFetch: {"confirm-leadership-on-offset-fetch", nil, "a deposed group coordinator does not respond to OffsetFetch with stale offsets"},
	ExponentialRetryBackoff:        {"exponential-retry-backoff", FirstReleases{{3, 7, 0}}, "a client's retry backoff grows exponentially, up to retry.backoff.max.ms (KIP-580)"},
	RejectInFlightAboveFive:        {"reject-in-flight-above-five", FirstReleases{{4, 0, 0}}, "more than five requests in flight is a configuration error, and no longer disables the default idempotence"},
	LingerByDefault:                {"linger-by-default", FirstReleases{{4, 0, 0}}, "linger.ms defaults to 5 instead of 0 (KIP-1030)"},
	ConsumerGroupProtocol:          {"consumer-group-protocol", FirstReleases{{4, 0, 0}}, "brokers serve group.protocol=consumer, if group-coordinator-runtime is also on (KIP-848)"},
	RejoinAtEpochZero:              {"rejoin-at-epoch-zero", FirstReleases{{4, 2, 0}}, "the coordinator accepts a ConsumerGroupHeartbeat with epoch 0 from a member that it already has"},
	RevokeInPoll:                   {"revoke-in-poll", FirstReleases{{4, 2, 1}}, "with group.protocol=consumer, a consumer revokes partitions only inside poll, even with no listener and no auto commit"},
	AssignmentEpochs:               {"assignment-epochs", FirstReleases{{4, 3, 0}}, "the coordinator accepts a commit with an old member epoch if the member has held the partition since that epoch (KIP-1251)"},
	BatchedAssignment:              {"batched-assignment", FirstReleases{{4, 3, 0}}, "the coordinator computes a target assignment at most once per group.consumer.assignment.interval.ms"},
	RetainLastCleanedBatch:         {"retain-last-cleaned-batch", FirstReleases{{3, 9, 2}, {4, 0, 0}}, "the log cleaner retains the last batch of each pass, even if it is empty (KAFKA-17076)"},
	RetainBatchAtHighWatermark:     {"retain-batch-at-high-watermark", FirstReleases{{4, 4, 0}}, "the log cleaner retains that empty batch only if it ends at the high watermark (KAFKA-20452)"},
	DualProducerIdentity:           {"dual-producer-identity", FirstReleases{trunk}, "a kept transaction retains its writer's id and epoch for markers, requires protocol v2, and survives an epoch overflow (KAFKA-15370)"},
	KeepPendingISR:                 {"keep-pending-isr", nil, "a leader discards a pending ISR proposal only once a higher partition epoch invalidates every copy of its request"},
	ConfirmRestoreTarget:           {"confirm-restore-target", nil, "Kafka Streams and Connect append a tombstone to a state topic, and restore up to it instead of the high watermark"},

	ConfirmLeadershipOnSequenceError: {"confirm-leadership-on-sequence-error", nil, "a deposed leader responds to an idempotent producer with NOT_LEADER_OR_FOLLOWER instead of OUT_OF_ORDER_SEQUENCE_NUMBER"},
	ResetFollowersOnEpochGap:         {"reset-followers-on-epoch-gap", nil, "a leader that has missed a leader epoch discards the log end offsets of its followers"},
	ConfirmLeadershipOnTruncation:    {"confirm-leadership-on-truncation", nil, "a deposed leader responds to OffsetForLeaderEpoch with NOT_LEADER_OR_FOLLOWER instead of an end offset below the consumer's position"},
}

// regressionEnds maps each regression to the first releases that revert it.
var regressionEnds = map[Feature]FirstReleases{SkipLeaderlessMarkers: {{4, 3, 3}, {4, 4, 1}}}

// Key returns the setting that overrides the feature.
func (f Feature) Key() string { return "kafka.fix." + featureTable[f].Name }

// IsInRelease reports whether release v has the change.
func (f Feature) IsInRelease(v Version) bool {
	return featureTable[f].Since.Includes(v) && !regressionEnds[f].Includes(v)
}

// FeatureSet is a set of features.
type FeatureSet uint64

// Has reports whether f is enabled.
func (s FeatureSet) Has(f Feature) bool { return s&(1<<f) != 0 }

func (s *FeatureSet) setFeature(f Feature, on bool) {
	*s &^= 1 << f
	if on {
		*s |= 1 << f
	}
}

// applyVersion sets c.Version to v, and c.Features to the features of that release.
func (c *Config) applyVersion(v Version) {
	c.Version = v
	for f := range Feature(len(featureTable)) {
		c.Features.setFeature(f, f.IsInRelease(v))
	}
}

// isDefaultOn reports whether f is enabled for the release and the client library when no setting overrides it.
func (c *Config) isDefaultOn(f Feature) bool {
	return c.Library.equivalentFeatures.Has(f) || f.IsInRelease(c.Version) && c.Library.supportsFeature(f, c.Consumer.Isolation)
}

// resolveClientFeatures sets each of clientFeatures to its default for c.Library, unless
// a kafka.fix.* setting overrides it.
func (c *Config) resolveClientFeatures() {
	for _, f := range clientFeatures {
		if !c.IsSet(f.Key()) {
			c.Features.setFeature(f, c.isDefaultOn(f))
		}
	}
}

// FeatureOverrides returns the feature flags that differ from the defaults of the release and the client library.
func (c *Config) FeatureOverrides() Settings {
	settings := Settings{}
	for f := range Feature(len(featureTable)) {
		if c.Features.Has(f) != c.isDefaultOn(f) {
			settings[f.Key()] = strconv.FormatBool(c.Features.Has(f))
		}
	}
	return settings
}
