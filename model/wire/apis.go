package wire

import (
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"github.com/txnsim/txnsim/model/config"
	"github.com/txnsim/txnsim/model/kafka"
)

// An api is a request type, its supported version range and its handler.
type api struct {
	key       kmsg.Key
	min, max  int16
	translate func(*exchange, kmsg.Request) error
}

var apis = []api{
	{kmsg.Produce, 3, 13, adaptFallible((*exchange).handleProduce)},
	{kmsg.Fetch, 4, 18, adaptFallible((*exchange).handleFetch)},
	{kmsg.ListOffsets, 1, 7, adaptInfallible((*exchange).handleListOffsets)},
	{kmsg.Metadata, 0, 13, adaptFallible((*exchange).handleMetadata)},
	{kmsg.OffsetCommit, 2, 9, adaptInfallible((*exchange).handleOffsetCommit)},
	{kmsg.OffsetFetch, 1, 9, adaptInfallible((*exchange).handleOffsetFetch)},
	{kmsg.FindCoordinator, 0, 6, adaptInfallible((*exchange).handleFindCoordinator)},
	{kmsg.JoinGroup, 0, 9, adaptInfallible((*exchange).handleJoinGroup)},
	{kmsg.Heartbeat, 0, 4, adaptInfallible((*exchange).handleHeartbeat)},
	{kmsg.LeaveGroup, 0, 5, adaptInfallible((*exchange).handleLeaveGroup)},
	{kmsg.SyncGroup, 0, 5, adaptInfallible((*exchange).handleSyncGroup)},
	{kmsg.ApiVersions, 0, 4, adaptInfallible((*exchange).handleAPIVersions)},
	{kmsg.CreateTopics, 2, 7, adaptInfallible((*exchange).handleCreateTopics)},
	{kmsg.DeleteRecords, 0, 2, adaptInfallible((*exchange).handleDeleteRecords)},
	{kmsg.InitProducerID, 0, 5, adaptInfallible((*exchange).handleInitProducerID)},
	{kmsg.OffsetForLeaderEpoch, 2, 4, adaptInfallible((*exchange).handleOffsetForLeaderEpoch)},
	{kmsg.AddPartitionsToTxn, 0, 5, adaptInfallible((*exchange).handleAddPartitionsToTxn)},
	{kmsg.AddOffsetsToTxn, 0, 4, adaptInfallible((*exchange).handleAddOffsetsToTxn)},
	{kmsg.EndTxn, 0, 5, adaptInfallible((*exchange).handleEndTxn)},
	{kmsg.WriteTxnMarkers, 1, 2, adaptInfallible((*exchange).handleWriteTxnMarkers)},
	{kmsg.TxnOffsetCommit, 0, 5, adaptInfallible((*exchange).handleTxnOffsetCommit)},
	{kmsg.CreatePartitions, 0, 3, adaptInfallible((*exchange).handleCreatePartitions)},
	{kmsg.DescribeProducers, 0, 0, adaptInfallible((*exchange).handleDescribeProducers)},
	{kmsg.DescribeTransactions, 0, 0, adaptInfallible((*exchange).handleDescribeTransactions)},
	{kmsg.ConsumerGroupHeartbeat, 0, 1, adaptInfallible((*exchange).handleConsumerGroupHeartbeat)},
	{kmsg.DescribeGroups, 0, 6, adaptInfallible((*exchange).handleDescribeGroups)},
	{kmsg.ListGroups, 0, 5, adaptInfallible((*exchange).handleListGroups)},
	{kmsg.DeleteTopics, 1, 6, adaptInfallible((*exchange).handleDeleteTopics)},
	{kmsg.DescribeConfigs, 1, 4, adaptInfallible((*exchange).handleDescribeConfigs)},
	{kmsg.DeleteGroups, 0, 2, adaptInfallible((*exchange).handleDeleteGroups)},
	{kmsg.IncrementalAlterConfigs, 0, 1, adaptInfallible((*exchange).handleIncrementalAlterConfigs)},
	{kmsg.DescribeCluster, 0, 2, adaptInfallible((*exchange).handleDescribeCluster)},
	{kmsg.ListTransactions, 0, 2, adaptInfallible((*exchange).handleListTransactions)},
	{kmsg.ConsumerGroupDescribe, 0, 1, adaptInfallible((*exchange).handleConsumerGroupDescribe)},
}

// adaptFallible converts a typed handler, which returns an error for a malformed request, to
// api.translate.
func adaptFallible[Q kmsg.Request, R kmsg.Response](f func(*exchange, Q, R) error) func(*exchange, kmsg.Request) error {
	return func(x *exchange, request kmsg.Request) error {
		x.response = request.ResponseKind()
		return f(x, request.(Q), x.response.(R))
	}
}

// adaptInfallible is adaptFallible for a handler that returns no error.
func adaptInfallible[Q kmsg.Request, R kmsg.Response](f func(*exchange, Q, R)) func(*exchange, kmsg.Request) error {
	return adaptFallible(func(x *exchange, request Q, response R) error {
		f(x, request, response)
		return nil
	})
}

// listAdvertisedVersions returns, for each of apis, the versions that the configured release also
// supports. If TransactionV2 is enabled on an older release, it uses the release that introduced
// it.
func listAdvertisedVersions(cfg *config.Config) []kmsg.ApiVersionsResponseApiKey {
	release := cfg.Version
	if since := config.FeatureTable()[config.TransactionV2].Since[0]; cfg.Features.Has(config.TransactionV2) && !release.IsAtLeast(since) {
		release = since
	}
	known := kversion.FromString(release.ReleaseLine())
	keys := make([]kmsg.ApiVersionsResponseApiKey, len(apis))
	for i, api := range apis {
		newest, _ := known.LookupMaxKeyVersion(api.key.Int16())
		keys[i] = kmsg.ApiVersionsResponseApiKey{ApiKey: api.key.Int16(), MinVersion: api.min, MaxVersion: min(api.max, newest)}
		if api.key == kmsg.Produce {
			keys[i].MinVersion = 0 // as in Kafka; otherwise librdkafka disables compression (KAFKA-18659)
		}
	}
	return keys
}

// findAPIIndex returns the index of key in both apis and a.versions, or -1.
func (a *Adapter) findAPIIndex(key kmsg.Key) int {
	return slices.IndexFunc(a.versions, func(v kmsg.ApiVersionsResponseApiKey) bool { return v.ApiKey == key.Int16() })
}

func (a *Adapter) findMaxVersion(key kmsg.Key) int16 {
	return a.versions[a.findAPIIndex(key)].MaxVersion
}

func (x *exchange) translateRequest(request kmsg.Request) error {
	key, version := kmsg.Key(request.Key()), request.GetVersion()
	switch i := x.findAPIIndex(key); {
	case i < 0:
		return fmt.Errorf("API key %d is not supported", key.Int16())
	case apis[i].min <= version && version <= x.versions[i].MaxVersion:
		return apis[i].translate(x, request)
	case key == kmsg.ApiVersions:
		// Respond at version 0 with the supported range, so that the client can retry (KIP-511).
		x.response = &kmsg.ApiVersionsResponse{ErrorCode: kerr.UnsupportedVersion.Code, ApiKeys: slices.Clone(x.versions[i : i+1])}
		return nil
	default:
		return fmt.Errorf("version %d is outside the supported range [%d, %d]", version, apis[i].min, x.versions[i].MaxVersion)
	}
}

func (x *exchange) handleAPIVersions(_ *kmsg.ApiVersionsRequest, resp *kmsg.ApiVersionsResponse) {
	x.enqueueRequest(&kafka.APIVersions{}, func() {
		resp.ApiKeys = slices.DeleteFunc(slices.Clone(x.versions), func(v kmsg.ApiVersionsResponseApiKey) bool { return v.MaxVersion < 0 })
		addFeature := func(name string, minLevel, maxLevel, level int16) {
			resp.FinalizedFeaturesEpoch = 1
			resp.FinalizedFeatures = append(resp.FinalizedFeatures, kmsg.ApiVersionsResponseFinalizedFeature{Name: name, MinVersionLevel: level, MaxVersionLevel: level})
			if minLevel > 0 || resp.Version >= 4 { // older clients reject a feature with MinVersion 0
				resp.SupportedFeatures = append(resp.SupportedFeatures, kmsg.ApiVersionsResponseSupportedFeature{Name: name, MinVersion: minLevel, MaxVersion: maxLevel})
			}
		}
		cfg := x.cluster.Config
		if x.findMaxVersion(kmsg.EndTxn) >= endTxnV2 { // earlier releases have no transaction.version
			level := int16(1)
			if cfg.Features.Has(config.TransactionV2) {
				level = 2
			}
			addFeature("transaction.version", 0, 2, level)
		}
		if level := cfg.Version.MetadataVersionLevel(); level > 0 {
			addFeature("metadata.version", 1, level, level)
		}
		if cfg.Features.Has(config.EligibleLeaderReplicas) {
			addFeature("eligible.leader.replicas.version", 0, 1, 1)
		}
		if cfg.Features.Has(config.ConsumerGroupProtocol) {
			addFeature("group.version", 0, 1, 1)
		}
	})
}

// The first versions that request transaction v2.
const (
	produceV2         = 12
	endTxnV2          = 5
	txnOffsetCommitV2 = 5
)

// legacyErrors holds the error that Kafka returns instead of an error that a request's version predates.
var legacyErrors = map[kafka.Error]kafka.Error{
	kafka.ProducerFenced:            kafka.InvalidProducerEpoch,
	kafka.TransactionAbortable:      kafka.InvalidTxnState,
	kafka.GroupIDNotFound:           kafka.IllegalGeneration,
	kafka.OffsetNotAvailable:        kafka.LeaderNotAvailable,
	kafka.CoordinatorLoadInProgress: kafka.CoordinatorNotAvailable,
}

// downgradeError returns err, or its legacy error if err == newer and isUnsupported is set.
func downgradeError(err, newer kafka.Error, isUnsupported bool) kafka.Error {
	if err == newer && isUnsupported {
		return legacyErrors[err]
	}
	return err
}
