package config

import (
	"math"
	"slices"
	"time"

	"github.com/txnsim/txnsim/model/extension"
	"github.com/txnsim/txnsim/model/kafka"
)

// Limits on the size of a simulation.
const (
	MaxBrokers    = 100
	MaxPartitions = 10_000
	MaxClients    = 1_000
	MaxRecords    = 10_000_000
)

// ExtensionKey is the setting that selects a registered extension.
const ExtensionKey = "kafka.extension"

const maxInt = math.MaxInt32

// Key defines one setting: its name, its default and its parser.
type Key struct {
	Name    string
	Default string // empty if there is no default, or it is inherited from another key
	set     func(c *Config, value string) error
}

// Keys returns every setting except the protocols' parameters.
func Keys() []Key { return slices.Clone(keys) }

var keys = slices.Concat(buildSimulationKeys(), buildBrokerKeys(), buildCleanupKeys(), buildGroupKeys(), buildProducerKeys(), buildConsumerKeys())

func buildSimulationKeys() []Key {
	all := []Key{
		{"kafka.version", NewestRelease().String(), func(c *Config, s string) error {
			v, err := ParseVersion(s)
			c.applyVersion(v)
			return err
		}},
		newEnumKey("kafka.client", libraries[0].Name, listLibraryChoices(), func(c *Config) *Library { return &c.Library }),
		{ExtensionKey, extension.None, func(c *Config, s string) (err error) {
			c.Extension, err = extension.Find(s)
			return err
		}},
		newEnumKey("cluster.storage", "persistent", []choice[bool]{{"persistent", false}, {"ephemeral", true}}, func(c *Config) *bool { return &c.EphemeralStorage }),
		newIntKey("cluster.brokers", "3", 1, MaxBrokers, func(c *Config) *int { return &c.Brokers }),
		newIntKey("workload.records", "200", 1, MaxRecords, func(c *Config) *int { return &c.Workload.Records }),
		newIntKey("workload.records.per.transaction", "4", 1, MaxRecords, func(c *Config) *int { return &c.Workload.RecordsPerTransaction }),
		newIntKey("workload.producers", "2", 1, MaxClients, func(c *Config) *int { return &c.Workload.Producers }),
		newIntKey("workload.consumers", "2", 1, MaxClients, func(c *Config) *int { return &c.Workload.Consumers }),
		newIntKey("workload.partitions", "3", 1, MaxPartitions, func(c *Config) *int { return &c.Workload.Partitions }),
		newIntKey("workload.keys", "12", 0, MaxRecords, func(c *Config) *int { return &c.Workload.Keys }),
		newDurationKey("workload.interval.ms", "500", 0, func(c *Config) *time.Duration { return &c.Workload.Interval }),
		newDurationKey("workload.processing.ms", "0", 0, func(c *Config) *time.Duration { return &c.Workload.ProcessingTime }),
		newDurationKey("workload.call.delay.ms", "0", 0, func(c *Config) *time.Duration { return &c.Workload.CallDelay }),
		newDurationKey("workload.patience.ms", "", 1000, func(c *Config) *time.Duration { return &c.Workload.StallTimeout }),
		{"faults", "default", func(c *Config, s string) (err error) {
			c.Faults, err = parseFaults(s)
			return err
		}},
		newIntKey("topic.replication.factor", "", 1, MaxBrokers, func(c *Config) *int { return &c.Topic.ReplicationFactor }),
		newIntKey("topic.min.insync.replicas", "", 1, maxInt, func(c *Config) *int { return &c.Topic.MinInsyncReplicas }),
		newDurationKey("topic.retention.ms", "", -1, func(c *Config) *time.Duration { return &c.Topic.Retention }),
		newBoolKey("topic.unclean.leader.election.enable", "", func(c *Config) *bool { return &c.Topic.UncleanLeaderElection }),
	}
	for f := range Feature(len(featureTable)) {
		all = append(all, Key{f.Key(), "", func(c *Config, s string) error {
			on, err := parseChoice(s, booleans)
			c.Features.setFeature(f, on)
			return err
		}})
	}
	return all
}

func buildBrokerKeys() []Key {
	return addKeyPrefix("broker.",
		newIntKey("default.replication.factor", "1", 1, MaxBrokers, func(c *Config) *int { return &c.Broker.DefaultReplicationFactor }),
		newIntKey("num.partitions", "1", 1, MaxPartitions, func(c *Config) *int { return &c.Broker.NumPartitions }),
		newBoolKey("auto.create.topics.enable", "true", func(c *Config) *bool { return &c.Broker.AutoCreateTopics }),
		newIntKey("min.insync.replicas", "1", 1, maxInt, func(c *Config) *int { return &c.Broker.MinInsyncReplicas }),
		newBoolKey("unclean.leader.election.enable", "false", func(c *Config) *bool { return &c.Broker.UncleanLeaderElection }),
		newDurationKey("request.timeout.ms", "30000", 1, func(c *Config) *time.Duration { return &c.Broker.RequestTimeout }),
		newIntKey("message.max.bytes", "1048588", 0, maxInt, func(c *Config) *int { return &c.Broker.MessageMaxBytes }),
		newDurationKey("replica.lag.time.max.ms", "30000", 2, func(c *Config) *time.Duration { return &c.Broker.ReplicaLagTimeMax }),
		newDurationKey("replica.fetch.wait.max.ms", "500", 0, func(c *Config) *time.Duration { return &c.Broker.ReplicaFetchWaitMax }),
		newIntKey("replica.fetch.min.bytes", "1", 0, maxInt, func(c *Config) *int { return &c.Broker.ReplicaFetchMinBytes }),
		newDurationKey("replica.fetch.backoff.ms", "1000", 0, func(c *Config) *time.Duration { return &c.Broker.ReplicaFetchBackoff }),
		newDurationKey("replica.high.watermark.checkpoint.interval.ms", "5000", 1, func(c *Config) *time.Duration { return &c.Broker.HighWatermarkCheckpoint }),
		newDurationKey("broker.heartbeat.interval.ms", "2000", 1, func(c *Config) *time.Duration { return &c.Broker.HeartbeatInterval }),
		newDurationKey("broker.session.timeout.ms", "9000", 2, func(c *Config) *time.Duration { return &c.Broker.SessionTimeout }),
		newBoolKey("auto.leader.rebalance.enable", "true", func(c *Config) *bool { return &c.Broker.AutoLeaderRebalance }),
		newIntKey("leader.imbalance.check.interval.seconds", "300", 1, maxInt, func(c *Config) *int { return &c.Broker.LeaderImbalanceSeconds }),
		newIntKey("transaction.state.log.num.partitions", "50", 1, MaxPartitions, func(c *Config) *int { return &c.Broker.TxnPartitions }),
		newIntKey("transaction.state.log.replication.factor", "3", 1, MaxBrokers, func(c *Config) *int { return &c.Broker.TxnReplicationFactor }),
		newIntKey("transaction.state.log.min.isr", "2", 1, maxInt, func(c *Config) *int { return &c.Broker.TxnMinISR }),
		newDurationKey("transaction.max.timeout.ms", "900000", 1, func(c *Config) *time.Duration { return &c.Broker.TxnMaxTimeout }),
		newDurationKey("transaction.abort.timed.out.transaction.cleanup.interval.ms", "10000", 1, func(c *Config) *time.Duration { return &c.Broker.TxnTimeoutCheckInterval }),
		newBoolKey("transaction.partition.verification.enable", "true", func(c *Config) *bool { return &c.Broker.TxnVerification }),
		newDurationKey("add.partitions.to.txn.retry.backoff.ms", "20", 1, func(c *Config) *time.Duration { return &c.Broker.AddPartitionsBackoff }),
		newDurationKey("add.partitions.to.txn.retry.backoff.max.ms", "100", 0, func(c *Config) *time.Duration { return &c.Broker.AddPartitionsTimeout }),
		newBoolKey("transaction.two.phase.commit.enable", "false", func(c *Config) *bool { return &c.Broker.TxnTwoPhaseCommit }),
		newDurationKey("transactional.id.expiration.ms", "604800000", 1, func(c *Config) *time.Duration { return &c.Broker.TxnIDExpiration }),
		newDurationKey("transaction.remove.expired.transaction.cleanup.interval.ms", "3600000", 1, func(c *Config) *time.Duration { return &c.Broker.TxnIDExpirationCheck }),
		newDurationKey("producer.id.expiration.ms", "86400000", 1, func(c *Config) *time.Duration { return &c.Broker.ProducerIDExpiration }),
		newDurationKey("producer.id.expiration.check.interval.ms", "600000", 1, func(c *Config) *time.Duration { return &c.Broker.ProducerIDExpirationCheck }),
		newDurationKey("log.retention.ms", "604800000", -1, func(c *Config) *time.Duration { return &c.Broker.Retention }),
		newDurationKey("log.retention.check.interval.ms", "300000", 1, func(c *Config) *time.Duration { return &c.Broker.RetentionCheck }),
		newDurationKey("log.cleaner.backoff.ms", "15000", 0, func(c *Config) *time.Duration { return &c.Broker.CleanerBackoff }),
	)
}

func buildClientKeys(getClient func(*Config) *Client) []Key {
	return []Key{
		newDurationKey("request.timeout.ms", "30000", 0, func(c *Config) *time.Duration { return &getClient(c).RequestTimeout }),
		newDurationKey("retry.backoff.ms", "100", 0, func(c *Config) *time.Duration { return &getClient(c).RetryBackoff }),
		newDurationKey("retry.backoff.max.ms", "1000", 0, func(c *Config) *time.Duration { return &getClient(c).RetryBackoffMax }),
		newDurationKey("reconnect.backoff.ms", "50", 0, func(c *Config) *time.Duration { return &getClient(c).ReconnectBackoff }),
		newDurationKey("reconnect.backoff.max.ms", "1000", 0, func(c *Config) *time.Duration { return &getClient(c).ReconnectBackoffMax }),
		newDurationKey("metadata.max.age.ms", "300000", 0, func(c *Config) *time.Duration { return &getClient(c).MetadataMaxAge }),
	}
}

func buildProducerKeys() []Key {
	acks := []choice[kafka.Acks]{{"all", kafka.AcksAll}, {"-1", kafka.AcksAll}, {"0", kafka.AcksNone}, {"1", kafka.AcksLeader}}
	return addKeyPrefix("producer.", append(buildClientKeys(func(c *Config) *Client { return &c.Producer.Client }),
		newEnumKey("acks", "all", acks, func(c *Config) *kafka.Acks { return &c.Producer.Acks }),
		newBoolKey("enable.idempotence", "true", func(c *Config) *bool { return &c.Producer.Idempotence }),
		newIntKey("retries", "2147483647", 0, maxInt, func(c *Config) *int { return &c.Producer.Retries }),
		newIntKey("max.in.flight.requests.per.connection", "5", 1, maxInt, func(c *Config) *int { return &c.Producer.MaxInFlight }),
		newDurationKey("linger.ms", "5", 0, func(c *Config) *time.Duration { return &c.Producer.Linger }),
		newIntKey("batch.size", "16384", 0, maxInt, func(c *Config) *int { return &c.Producer.BatchSize }),
		newIntKey("buffer.memory", "33554432", 0, math.MaxInt64, func(c *Config) *int { return &c.Producer.BufferMemory }),
		newIntKey("max.request.size", "1048576", 0, maxInt, func(c *Config) *int { return &c.Producer.MaxRequestSize }),
		newDurationKey("delivery.timeout.ms", "120000", 0, func(c *Config) *time.Duration { return &c.Producer.DeliveryTimeout }),
		newDurationKey("max.block.ms", "60000", 0, func(c *Config) *time.Duration { return &c.Producer.MaxBlock }),
		newStringKey("transactional.id", func(c *Config) *string { return &c.Producer.TransactionalID }),
		newBoolKey("transaction.two.phase.commit.enable", "false", func(c *Config) *bool { return &c.Producer.TwoPhaseCommit }),
		newDurationKey("transaction.timeout.ms", "60000", 0, func(c *Config) *time.Duration { return &c.Producer.TransactionTimeout }),
	)...)
}

func addKeyPrefix(prefix string, keys ...Key) []Key {
	for i := range keys {
		keys[i].Name = prefix + keys[i].Name
	}
	return keys
}

var keysByName = func() map[string]*Key {
	byName := map[string]*Key{}
	for i := range keys {
		byName[keys[i].Name] = &keys[i]
	}
	return byName
}()
