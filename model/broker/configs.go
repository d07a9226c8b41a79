package broker

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/txnsim/txnsim/model/kafka"
)

// handleDescribeConfigs models ConfigHelper.describeConfigs, for the modelled keys.
func (b *broker) handleDescribeConfigs(r *kafka.DescribeConfigs) {
	switch {
	case r.Type == kafka.TopicConfigResource:
		r.Reply.Configs, r.Reply.Error = b.describeTopicConfigs(r.ResourceName)
	case r.Type == kafka.BrokerConfigResource && r.ResourceName == strconv.Itoa(int(b.ID)):
		r.Reply.Configs = b.describeBrokerConfigs()
	case r.Type != kafka.BrokerConfigResource || r.ResourceName != "": // "" selects the dynamic defaults, which are empty
		r.Reply.Error = kafka.InvalidRequest
	}
	slices.SortFunc(r.Reply.Configs, func(x, y kafka.ConfigEntry) int { return cmp.Compare(x.Name, y.Name) })
}

func (b *broker) describeTopicConfigs(name string) ([]kafka.ConfigEntry, kafka.Error) {
	t := b.image.Topic(name)
	if t == nil {
		return nil, kafka.UnknownTopicOrPartition
	}
	values := map[string]string{
		kafka.MinInsyncReplicasConfig:     strconv.Itoa(t.MinInsyncReplicas),
		kafka.UncleanLeaderElectionConfig: strconv.FormatBool(t.UncleanLeaderElection),
		kafka.RetentionConfig:             formatMillis(*cmp.Or(t.Retention, &b.cfg.Broker.Retention)),
		"compression.type":                "producer",
		"message.timestamp.type":          "CreateTime",
		"retention.bytes":                 "-1",
	}
	for _, k := range kafka.CleanupKeys {
		values[k.Name] = b.cfg.LookUpCleanupValue(k)
	}
	if t.IsInternal() {
		values[kafka.CleanupPolicyConfig] = "compact"
	}
	maps.Copy(values, t.Configs)
	var entries []kafka.ConfigEntry
	for _, key := range slices.Sorted(maps.Keys(values)) {
		source := kafka.DefaultConfig
		if _, isOverridden := t.Configs[key]; isOverridden {
			source = kafka.DynamicTopicConfig
		}
		entries = append(entries, kafka.ConfigEntry{Name: key, Value: values[key], Source: source})
	}
	return entries, kafka.None
}

func (b *broker) describeBrokerConfigs() []kafka.ConfigEntry {
	cfg := &b.cfg.Broker
	entries := []kafka.ConfigEntry{
		{Name: "auto.create.topics.enable", Value: strconv.FormatBool(cfg.AutoCreateTopics)},
		{Name: "default.replication.factor", Value: strconv.Itoa(b.cfg.Topic.ReplicationFactor)},
		{Name: "log.retention.ms", Value: formatMillis(cfg.Retention)},
		{Name: "min.insync.replicas", Value: strconv.Itoa(cfg.MinInsyncReplicas)},
		{Name: "num.partitions", Value: strconv.Itoa(cfg.NumPartitions)},
		{Name: "offsets.topic.num.partitions", Value: strconv.Itoa(cfg.OffsetsPartitions)},
		{Name: "offsets.topic.replication.factor", Value: strconv.Itoa(cfg.OffsetsReplicationFactor)},
		{Name: "replica.lag.time.max.ms", Value: formatMillis(cfg.ReplicaLagTimeMax)},
		{Name: "transaction.state.log.min.isr", Value: strconv.Itoa(cfg.TxnMinISR)},
		{Name: "transaction.state.log.num.partitions", Value: strconv.Itoa(cfg.TxnPartitions)},
		{Name: "transaction.state.log.replication.factor", Value: strconv.Itoa(cfg.TxnReplicationFactor)},
		{Name: "unclean.leader.election.enable", Value: strconv.FormatBool(cfg.UncleanLeaderElection)},
	}
	for i := range entries {
		entries[i].Source = kafka.DefaultConfig
		if b.cfg.IsSet("broker." + entries[i].Name) {
			entries[i].Source = kafka.StaticBrokerConfig
		}
	}
	return entries
}

func formatMillis(d time.Duration) string { return strconv.FormatInt(d.Milliseconds(), 10) }
