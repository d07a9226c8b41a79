package config

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/txnsim/txnsim/model/kafka"
)

// OffsetReset is auto.offset.reset.
type OffsetReset uint8

// The reset policies.
const (
	ResetLatest OffsetReset = iota
	ResetEarliest
	ResetNone
)

// The protocol names of the assignors.
const (
	RangeAssignor             = "range"
	RoundRobinAssignor        = "roundrobin"
	CooperativeStickyAssignor = "cooperative-sticky"
	UniformAssignor           = "uniform"
)

// Consumer holds a consumer's settings.
type Consumer struct {
	Client
	Group                  string
	Isolation              kafka.Isolation
	AutoCommit             bool
	AutoCommitInterval     time.Duration
	AutoCommitByTimer      bool // librdkafka commits in the background, and Java inside poll
	AutoOffsetStore        bool
	OffsetReset            OffsetReset
	MaxPollRecords         int
	MaxPollInterval        time.Duration
	FetchMinBytes          int
	FetchMaxBytes          int
	MaxPartitionFetchBytes int
	FetchMaxWait           time.Duration
	DefaultAPITimeout      time.Duration
	SessionTimeout         time.Duration
	HeartbeatInterval      time.Duration
	// RequireStable makes OffsetFetch wait for pending transactional offsets (KIP-447).
	RequireStable bool

	InstanceID       string // of a static member (KIP-345)
	Assignors        string // of the classic protocol, comma-separated, in order of preference
	ConsumerProtocol bool   // group.protocol=consumer (KIP-848)
	RemoteAssignor   string
	// RevokesOutsidePoll is set before 4.2.1 (KAFKA-20332): with group.protocol=consumer and neither
	// a listener nor auto commit, the client revokes partitions in the background.
	RevokesOutsidePoll bool
	// UsesKgoOffsetReset is set for franz-go. It validates a committed offset even if its metadata has an older leader
	// epoch, so a former leader can reject the offset as out of range (consumer.go, loadEpochsForBrokerLoad;
	// source.go, handleReqResp). auto.offset.reset is then kgo.ConsumeResetOffset, and none is NoResetOffset().AtStart().
	UsesKgoOffsetReset bool

	sharedInstanceID bool
}

func buildConsumerKeys() []Key {
	isolations := []choice[kafka.Isolation]{{"read_uncommitted", kafka.ReadUncommitted}, {"read_committed", kafka.ReadCommitted}}
	resets := []choice[OffsetReset]{{"latest", ResetLatest}, {"earliest", ResetEarliest}, {"none", ResetNone}}
	triggers := []choice[bool]{{"poll", false}, {"timer", true}}
	protocols := []choice[bool]{{"classic", false}, {"consumer", true}}
	remote := []choice[string]{{UniformAssignor, UniformAssignor}, {RangeAssignor, RangeAssignor}}
	return addKeyPrefix("consumer.", append(buildClientKeys(func(c *Config) *Client { return &c.Consumer.Client }),
		newStringKey("group.id", func(c *Config) *string { return &c.Consumer.Group }),
		newEnumKey("isolation.level", "read_uncommitted", isolations, func(c *Config) *kafka.Isolation { return &c.Consumer.Isolation }),
		newBoolKey("enable.auto.commit", "true", func(c *Config) *bool { return &c.Consumer.AutoCommit }),
		newDurationKey("auto.commit.interval.ms", "5000", 0, func(c *Config) *time.Duration { return &c.Consumer.AutoCommitInterval }),
		newEnumKey("auto.commit.trigger", "poll", triggers, func(c *Config) *bool { return &c.Consumer.AutoCommitByTimer }),
		newBoolKey("enable.auto.offset.store", "true", func(c *Config) *bool { return &c.Consumer.AutoOffsetStore }),
		newEnumKey("auto.offset.reset", "latest", resets, func(c *Config) *OffsetReset { return &c.Consumer.OffsetReset }),
		newIntKey("max.poll.records", "500", 1, maxInt, func(c *Config) *int { return &c.Consumer.MaxPollRecords }),
		newDurationKey("max.poll.interval.ms", "300000", 1, func(c *Config) *time.Duration { return &c.Consumer.MaxPollInterval }),
		newIntKey("fetch.min.bytes", "1", 0, maxInt, func(c *Config) *int { return &c.Consumer.FetchMinBytes }),
		newIntKey("fetch.max.bytes", "52428800", 0, maxInt, func(c *Config) *int { return &c.Consumer.FetchMaxBytes }),
		newIntKey("max.partition.fetch.bytes", "1048576", 0, maxInt, func(c *Config) *int { return &c.Consumer.MaxPartitionFetchBytes }),
		newDurationKey("fetch.max.wait.ms", "500", 0, func(c *Config) *time.Duration { return &c.Consumer.FetchMaxWait }),
		newDurationKey("default.api.timeout.ms", "60000", 0, func(c *Config) *time.Duration { return &c.Consumer.DefaultAPITimeout }),
		newDurationKey("session.timeout.ms", "45000", 0, func(c *Config) *time.Duration { return &c.Consumer.SessionTimeout }),
		newDurationKey("heartbeat.interval.ms", "3000", 1, func(c *Config) *time.Duration { return &c.Consumer.HeartbeatInterval }),
		newEnumKey("group.protocol", "classic", protocols, func(c *Config) *bool { return &c.Consumer.ConsumerProtocol }),
		newEnumKey("group.remote.assignor", "", remote, func(c *Config) *string { return &c.Consumer.RemoteAssignor }),
		Key{"partition.assignment.strategy", "range,cooperative-sticky", func(c *Config, s string) (err error) {
			c.Consumer.Assignors, err = parseAssignors(s)
			return err
		}},
		Key{"group.instance.id", "", func(c *Config, s string) error {
			c.Consumer.InstanceID = s
			if !instanceIDPattern.MatchString(s) || s == "." || s == ".." {
				return errors.New("expected 1 to 249 letters, digits, dots, underscores and hyphens")
			}
			return nil
		}},
	)...)
}

var instanceIDPattern = regexp.MustCompile(`^[\w.-]{1,249}$`)

// parseAssignors parses a comma-separated list of librdkafka assignor names or Java class names.
func parseAssignors(list string) (string, error) {
	var names []string
	short := []choice[string]{{RangeAssignor, RangeAssignor}, {RoundRobinAssignor, RoundRobinAssignor}, {CooperativeStickyAssignor, CooperativeStickyAssignor}}
	classes := []choice[string]{{"RangeAssignor", RangeAssignor}, {"RoundRobinAssignor", RoundRobinAssignor}, {"CooperativeStickyAssignor", CooperativeStickyAssignor}}
	for token := range strings.SplitSeq(list, ",") {
		token = strings.TrimSpace(token)
		name, err := parseChoice(strings.TrimPrefix(token, "org.apache.kafka.clients.consumer."), classes)
		if err != nil {
			name, err = parseChoice(token, short)
			if err != nil {
				return "", err
			}
		}
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return strings.Join(names, ","), nil
}

// IsCooperative reports whether the consumer retains its partitions during a classic
// rebalance. Every entry of Assignors must be cooperative, which is false by default.
func (s *Consumer) IsCooperative() bool {
	return s.Assignors == CooperativeStickyAssignor
}

// QualifyInstanceID appends process to a group.instance.id that the scenario sets for
// every consumer. A zombie and its replacement have the same name, and so the same id.
func (s *Consumer) QualifyInstanceID(process string) {
	if s.sharedInstanceID {
		s.InstanceID = s.InstanceID + "-" + process
		s.sharedInstanceID = false
	}
}

// ResolveConsumer returns the consumer configuration with clientSettings applied, whose keys
// have no "consumer." prefix. It follows ConsumerConfig and Heartbeat.
func (c *Config) ResolveConsumer(clientSettings Settings) (*Consumer, error) {
	c, err := c.copyWithClientSettings("consumer.", clientSettings)
	if err != nil {
		return nil, err
	}
	s := &c.Consumer
	s.resolveBackoffs(c, "consumer.")
	c.resolveClientFeatures() // clientSettings may override isolation.level
	s.RequireStable = c.Features.Has(StableOffsetFetch)
	s.UsesKgoOffsetReset = c.Library.Name == "franz-go"
	s.sharedInstanceID = s.InstanceID != ""
	for key := range clientSettings {
		s.sharedInstanceID = s.sharedInstanceID && NormalizeKey(key) != "group.instance.id"
	}
	if s.Group == "" {
		if s.AutoCommit && c.IsSet("consumer.enable.auto.commit") {
			return nil, newConfigError("consumer.enable.auto.commit", "cannot be true without a group.id")
		}
		s.AutoCommit = false
		return s, nil
	}
	if err := s.validateGroupSettings(c); err != nil {
		return nil, err
	}
	if s.ConsumerProtocol {
		s.SessionTimeout = c.Broker.ConsumerSessionTimeout
		s.HeartbeatInterval = c.Broker.ConsumerHeartbeatInterval
		s.RevokesOutsidePoll = !c.Features.Has(RevokeInPoll)
	}
	return s, c.validateReplicaCount("broker.offsets.topic.replication.factor", c.Broker.OffsetsReplicationFactor)
}

func (s *Consumer) validateGroupSettings(c *Config) error {
	switch {
	case c.Broker.ConsumerHeartbeatInterval >= c.Broker.ConsumerSessionTimeout:
		return newConfigError("broker.group.consumer.heartbeat.interval.ms", "must be below group.consumer.session.timeout.ms=%d, got %d",
			c.Broker.ConsumerSessionTimeout.Milliseconds(), c.Broker.ConsumerHeartbeatInterval.Milliseconds())
	case s.ConsumerProtocol:
		return validateConsumerProtocol(c)
	case s.RemoteAssignor != "":
		return newConfigError("consumer.group.remote.assignor", "cannot be set when group.protocol=classic, got %q", s.RemoteAssignor)
	case s.HeartbeatInterval >= s.SessionTimeout:
		return newConfigError("consumer.heartbeat.interval.ms", "must be below session.timeout.ms=%d, got %d", s.SessionTimeout.Milliseconds(), s.HeartbeatInterval.Milliseconds())
	case s.SessionTimeout < c.Broker.MinSessionTimeout || s.SessionTimeout > c.Broker.MaxSessionTimeout:
		return newConfigError("consumer.session.timeout.ms", "the broker returns %v for %d, which is outside [group.min.session.timeout.ms=%d, group.max.session.timeout.ms=%d]",
			kafka.InvalidSessionTimeout, s.SessionTimeout.Milliseconds(), c.Broker.MinSessionTimeout.Milliseconds(), c.Broker.MaxSessionTimeout.Milliseconds())
	}
	return nil
}

func validateConsumerProtocol(c *Config) error {
	if !c.HasConsumerProtocol() {
		return newConfigError("consumer.group.protocol", "the value consumer requires %s and %s, which are enabled by default from 4.0; got kafka.version=%v",
			ConsumerGroupProtocol.Key(), GroupCoordinatorRuntime.Key(), c.Version)
	}
	if !c.Library.ConsumerProtocol {
		return newConfigError("consumer.group.protocol", "kafka.client=%s does not implement the consumer protocol", c.Library.Name)
	}
	for _, keys := range [][2]string{
		{"consumer.partition.assignment.strategy", "consumer.group.remote.assignor"},
		{"consumer.session.timeout.ms", "broker.group.consumer.session.timeout.ms"},
		{"consumer.heartbeat.interval.ms", "broker.group.consumer.heartbeat.interval.ms"},
	} {
		if c.IsSet(keys[0]) {
			return newConfigError(keys[0], "cannot be set when group.protocol=consumer, which uses %s instead", keys[1])
		}
	}
	return nil
}
