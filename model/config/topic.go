package config

import "github.com/txnsim/txnsim/model/kafka"

// buildCleanupKeys returns the broker's and the topic's form of each of kafka.CleanupKeys.
func buildCleanupKeys() (all []Key) {
	for _, k := range kafka.CleanupKeys {
		all = append(all,
			Key{"broker." + k.BrokerName, k.Default, func(c *Config, s string) error { return k.Parse(&c.Broker.Cleanup, s) }},
			Key{"topic." + k.Name, "", func(c *Config, s string) error { return k.Parse(&c.Topic.Cleanup, s) }})
	}
	return all
}

// LookUpCleanupValue returns the value of k for a topic that does not override it.
func (c *Config) LookUpCleanupValue(k kafka.CleanupKey) string {
	for _, key := range []string{"topic." + k.Name, "broker." + k.BrokerName} {
		if value, isSet := c.explicitSettings[key]; isSet {
			return value
		}
	}
	return k.Default
}

// resolveCleanup sets c.Topic.Cleanup from the topic's settings, or else the broker's.
func (c *Config) resolveCleanup() error {
	for _, k := range kafka.CleanupKeys {
		if err := k.Parse(&c.Topic.Cleanup, c.LookUpCleanupValue(k)); err != nil {
			return newConfigError("topic."+k.Name, "%v", err)
		}
	}
	return c.validateCleanup()
}

func (c *Config) validateCleanup() error {
	if err := c.Topic.Cleanup.Validate(); err != nil {
		return newConfigError("topic.min.compaction.lag.ms", "%v", err)
	}
	return nil
}

// ResolveTopic returns the topic configuration with overrides applied, whose keys have no
// "topic." prefix.
func (c *Config) ResolveTopic(overrides Settings) (*Topic, error) {
	if len(overrides) == 0 {
		return &c.Topic, nil
	}
	c, err := c.copyWithClientSettings("topic.", overrides)
	if err != nil {
		return nil, err
	}
	return &c.Topic, c.validateCleanup()
}

// NewCreateRequest returns the request that creates a topic with the settings of t.
func (t *Topic) NewCreateRequest(name string, partitionCount int) *kafka.CreateTopic {
	return &kafka.CreateTopic{
		Topic: kafka.Topic{
			Name: name, MinInsyncReplicas: t.MinInsyncReplicas, UncleanLeaderElection: t.UncleanLeaderElection,
			Retention: &t.Retention, Cleanup: t.Cleanup,
		},
		Partitions: partitionCount, ReplicationFactor: t.ReplicationFactor,
	}
}
