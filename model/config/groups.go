package config

import "time"

// Groups holds the settings of the group coordinator.
type Groups struct {
	OffsetsPartitions        int
	OffsetsReplicationFactor int
	OffsetsCommitTimeout     time.Duration
	InitialRebalanceDelay    time.Duration
	MinSessionTimeout        time.Duration
	MaxSessionTimeout        time.Duration
	OffsetsRetentionMinutes  int
	OffsetsRetentionCheck    time.Duration

	// In the consumer protocol (KIP-848) the broker configures these for its members.
	ConsumerSessionTimeout     time.Duration
	ConsumerHeartbeatInterval  time.Duration
	ConsumerAssignmentInterval time.Duration
}

func buildGroupKeys() []Key {
	return addKeyPrefix("broker.",
		newIntKey("offsets.topic.num.partitions", "50", 1, MaxPartitions, func(c *Config) *int { return &c.Broker.OffsetsPartitions }),
		newIntKey("offsets.topic.replication.factor", "3", 1, MaxBrokers, func(c *Config) *int { return &c.Broker.OffsetsReplicationFactor }),
		newDurationKey("offsets.commit.timeout.ms", "5000", 1, func(c *Config) *time.Duration { return &c.Broker.OffsetsCommitTimeout }),
		newDurationKey("group.initial.rebalance.delay.ms", "3000", 0, func(c *Config) *time.Duration { return &c.Broker.InitialRebalanceDelay }),
		newDurationKey("group.min.session.timeout.ms", "6000", 0, func(c *Config) *time.Duration { return &c.Broker.MinSessionTimeout }),
		newDurationKey("group.max.session.timeout.ms", "1800000", 0, func(c *Config) *time.Duration { return &c.Broker.MaxSessionTimeout }),
		newIntKey("offsets.retention.minutes", "10080", 1, maxInt, func(c *Config) *int { return &c.Broker.OffsetsRetentionMinutes }),
		newDurationKey("offsets.retention.check.interval.ms", "600000", 1, func(c *Config) *time.Duration { return &c.Broker.OffsetsRetentionCheck }),
		newDurationKey("group.consumer.session.timeout.ms", "45000", 1, func(c *Config) *time.Duration { return &c.Broker.ConsumerSessionTimeout }),
		newDurationKey("group.consumer.heartbeat.interval.ms", "5000", 1, func(c *Config) *time.Duration { return &c.Broker.ConsumerHeartbeatInterval }),
		newDurationKey("group.consumer.assignment.interval.ms", "1000", 0, func(c *Config) *time.Duration { return &c.Broker.ConsumerAssignmentInterval }),
	)
}

// OffsetsRetention returns offsets.retention.minutes.
func (g *Groups) OffsetsRetention() time.Duration {
	return min(time.Duration(g.OffsetsRetentionMinutes), maxDuration/time.Minute) * time.Minute
}

// HasConsumerProtocol reports whether brokers serve the protocol of KIP-848,
// which requires the new group coordinator.
func (c *Config) HasConsumerProtocol() bool {
	return c.Features.Has(ConsumerGroupProtocol) && c.Features.Has(GroupCoordinatorRuntime)
}
