package config

import (
	"errors"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim"
)

const (
	ms     = time.Millisecond
	second = time.Second
	week   = 7 * 24 * time.Hour
)

// parseSettingsText parses space-separated key=value pairs.
func parseSettingsText(text string) Settings {
	s := Settings{}
	for pair := range strings.FieldsSeq(text) {
		key, value, _ := strings.Cut(pair, "=")
		s[key] = value
	}
	return s
}

func mustParseConfig(t *testing.T, text string) *Config {
	t.Helper()
	c, err := Parse(parseSettingsText(text))
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func expectEqual[T comparable](t *testing.T, label string, got, expected T) {
	t.Helper()
	if got != expected {
		t.Errorf("%s:\n     got %+v\nexpected %+v", label, got, expected)
	}
}

// requireConfigError checks that err has the key and the reason in expected, which is "key: reason".
func requireConfigError(t *testing.T, label string, err error, expected string) {
	t.Helper()
	key, reason, _ := strings.Cut(expected, ": ")
	if configErr, ok := errors.AsType[*Error](err); !ok || configErr.Key != key || !strings.Contains(configErr.Reason, reason) {
		t.Errorf("%s: got %v, expected %s", label, err, expected)
	}
}

func TestDefaultsMatchKafka(t *testing.T) {
	c := mustParseConfig(t, "")
	client := Client{
		RequestTimeout: 30 * second, RetryBackoff: 100 * ms, RetryBackoffMax: second,
		ReconnectBackoff: 50 * ms, ReconnectBackoffMax: second, MetadataMaxAge: 300 * second,
	}
	expectEqual(t, "producer", c.Producer, Producer{
		Client: client, Acks: kafka.AcksAll, Idempotence: true, Retries: 1<<31 - 1, MaxInFlight: 5, Linger: 5 * ms,
		BatchSize: 16 << 10, BufferMemory: 32 << 20, MaxRequestSize: 1 << 20,
		DeliveryTimeout: 120 * second, MaxBlock: 60 * second, TransactionTimeout: 60 * second,
	})
	expectEqual(t, "consumer", c.Consumer, Consumer{
		Client: client, Isolation: kafka.ReadUncommitted, AutoCommit: true, AutoOffsetStore: true, AutoCommitInterval: 5 * second, OffsetReset: ResetLatest,
		MaxPollRecords: 500, MaxPollInterval: 300 * second, FetchMinBytes: 1, FetchMaxBytes: 50 << 20, MaxPartitionFetchBytes: 1 << 20,
		FetchMaxWait: 500 * ms, DefaultAPITimeout: 60 * second, SessionTimeout: 45 * second, HeartbeatInterval: 3 * second,
		Assignors: "range,cooperative-sticky",
	})
	expectEqual(t, "topic", c.Topic, Topic{ReplicationFactor: 1, MinInsyncReplicas: 1, Retention: week, Cleanup: defaultCleanup})
	expectEqual(t, "broker", c.Broker, Broker{
		DefaultReplicationFactor: 1, NumPartitions: 1, AutoCreateTopics: true, MinInsyncReplicas: 1, RequestTimeout: 30 * second, MessageMaxBytes: 1<<20 + 12,
		ReplicaLagTimeMax: 30 * second, ReplicaFetchWaitMax: 500 * ms, ReplicaFetchMinBytes: 1, ReplicaFetchBackoff: second, HighWatermarkCheckpoint: 5 * second,
		HeartbeatInterval: 2 * second, SessionTimeout: 9 * second, AutoLeaderRebalance: true, LeaderImbalanceSeconds: 300,
		TxnPartitions: 50, TxnReplicationFactor: 3, TxnMinISR: 2, TxnMaxTimeout: 900 * second, TxnTimeoutCheckInterval: 10 * second,
		TxnVerification: true, AddPartitionsBackoff: 20 * ms, AddPartitionsTimeout: 100 * ms,
		TxnIDExpiration: week, TxnIDExpirationCheck: time.Hour, ProducerIDExpiration: 24 * time.Hour, ProducerIDExpirationCheck: 600 * second,
		Retention: week, RetentionCheck: 300 * second, Cleanup: defaultCleanup, CleanerBackoff: 15 * second,
		Groups: Groups{
			OffsetsPartitions: 50, OffsetsReplicationFactor: 3, OffsetsCommitTimeout: 5 * second,
			InitialRebalanceDelay: 3 * second, MinSessionTimeout: 6 * second, MaxSessionTimeout: 1800 * second,
			OffsetsRetentionMinutes: 7 * 24 * 60, OffsetsRetentionCheck: 600 * second,
			ConsumerSessionTimeout: 45 * second, ConsumerHeartbeatInterval: 5 * second, ConsumerAssignmentInterval: second,
		},
	})
}

func TestInvalidSettingsAreRejected(t *testing.T) {
	const inFlight = "producer.max.in.flight.requests.per.connection"
	for text, expected := range map[string]string{
		"producer.enable.idempotence=true producer.acks=1":    "producer.acks: must be all",
		"producer.enable.idempotence=true producer.retries=0": "producer.retries: above 0",
		inFlight + "=6":                    inFlight + ": at most 5",
		inFlight + "=6 producer.acks=1":    inFlight + ": at most 5",
		inFlight + "=6 producer.retries=0": inFlight + ": at most 5",
		inFlight + "=6 kafka.version=3.9 producer.enable.idempotence=true": inFlight + ": at most 5",
		"producer.delivery.timeout.ms=30004":                               "producer.delivery.timeout.ms: linger.ms + request.timeout.ms",
		"consumer.heartbeat.interval.ms=45000":                             "consumer.heartbeat.interval.ms: below session",
		"consumer.session.timeout.ms=5999":                                 "consumer.session.timeout.ms: INVALID_SESSION_TIMEOUT",
		"consumer.session.timeout.ms=1800001":                              "consumer.session.timeout.ms: INVALID_SESSION_TIMEOUT",
		"broker.replica.fetch.wait.max.ms=30001":                           "broker.replica.fetch.wait.max.ms: replica.lag.time.max.ms",
		"broker.broker.session.timeout.ms=100":                             "broker.broker.session.timeout.ms: broker.heartbeat.interval.ms=2000",
		"topic.replication.factor=4":                                       "topic.replication.factor: exceeds cluster.brokers",
		"broker.default.replication.factor=4":                              "broker.default.replication.factor: exceeds cluster.brokers",
		"producer.transactional.id=a":                                      "producer.transactional.id: must be set per client",
		"producer.acks=2":                                                  "producer.acks: expected one of all",
		"producer.linger.ms=5s":                                            "producer.linger.ms: an integer",
		"producer.linger.ms=":                                              "producer.linger.ms: an integer",
		"producer.linger.ms=-1":                                            "producer.linger.ms: at least 0",
		"producer.retries=99999999999999999999":                            "producer.retries: at most 2147483647",
		"consumer.isolation.level=read-committed":                          "consumer.isolation.level: did you mean read_committed?",
		"producer.ack=1 producer.retries=1":                                "producer.ack: nearest is producer.acks",
		"min.insync.replicas=2":                                            "min.insync.replicas: topic.min.insync.replicas or broker.min.insync.replicas",
		"consumer.isolation_level=read_committed":                          "consumer.isolation_level: nearest is consumer.isolation.level",
		"faults=crash,pasue":                                               "faults: did you mean pause?",
		"faults=none,crash":                                                "faults: expected none",
	} {
		_, err := Parse(parseSettingsText(text))
		requireConfigError(t, text, err, expected)
	}
}

func TestResolveProducerMatchesKafka(t *testing.T) {
	for _, c := range []struct {
		shared, clientSettings string
		change                 func(p *Producer)
	}{
		{"producer.acks=1", "", func(p *Producer) {
			p.Acks = kafka.AcksLeader
			p.Idempotence = false
		}},
		{"", "retries=0", func(p *Producer) {
			p.Retries = 0
			p.Idempotence = false
		}},
		{"producer.acks=0", "ACKS=-1", func(*Producer) {}},
		{"kafka.version=3.9", "max.in.flight.requests.per.connection=6", func(p *Producer) {
			p.MaxInFlight = 6
			p.Idempotence = false
			p.Linger = 0
		}},
		{"kafka.version=3.9 producer.linger.ms=5", "", func(*Producer) {}},
		{"kafka.version=3.6", "retry.backoff.ms=200", func(p *Producer) {
			p.RetryBackoff = 200 * ms
			p.RetryBackoffMax = 200 * ms
			p.Linger = 0
		}},
		{"producer.enable.idempotence=false", "max.in.flight.requests.per.connection=6", func(p *Producer) {
			p.MaxInFlight = 6
			p.Idempotence = false
		}},
		{"", "request.timeout.ms=200000", func(p *Producer) {
			p.RequestTimeout = 200 * second
			p.DeliveryTimeout = 200*second + 5*ms
		}},
		{"", "delivery.timeout.ms=30005", func(p *Producer) { p.DeliveryTimeout = 30005 * ms }},
		{"", "reconnect.backoff.ms=10", func(p *Producer) {
			p.ReconnectBackoff = 10 * ms
			p.ReconnectBackoffMax = 10 * ms
		}},
		{"", "transactional.id=Tx transaction.timeout.ms=900000", func(p *Producer) {
			p.TransactionalID = "Tx"
			p.TransactionTimeout = 900 * second
		}},
	} {
		expected, shared := mustParseConfig(t, "").Producer, mustParseConfig(t, c.shared)
		c.change(&expected)
		expected.TransactionV2 = shared.Version.Major >= 4
		got, err := shared.ResolveProducer(parseSettingsText(c.clientSettings))
		if err != nil {
			t.Fatal(err)
		}
		expectEqual(t, c.shared+" "+c.clientSettings, *got, expected)
		if !reflect.DeepEqual(shared, mustParseConfig(t, c.shared)) {
			t.Errorf("ResolveProducer(%q) modified the shared Config", c.clientSettings)
		}
	}
}

func TestInvalidClientSettingsAreRejected(t *testing.T) {
	c, singleBroker := mustParseConfig(t, ""), mustParseConfig(t, "cluster.brokers=1")
	producer := func(c *Config, clientSettings string) error {
		_, err := c.ResolveProducer(parseSettingsText(clientSettings))
		return err
	}
	consumer := func(c *Config, clientSettings string) error {
		_, err := c.ResolveConsumer(parseSettingsText(clientSettings))
		return err
	}
	for expected, err := range map[string]error{
		"producer.transactional.id: empty":                                         producer(c, "transactional.id="),
		"producer.enable.idempotence: requires idempotence":                        producer(c, "transactional.id=a acks=1"),
		"producer.transaction.timeout.ms: INVALID_TRANSACTION_TIMEOUT":             producer(c, "transactional.id=a transaction.timeout.ms=900001"),
		"producer.transaction.timeout.ms: outside [1,":                             producer(c, "transactional.id=a transaction.timeout.ms=0"),
		"producer.lingr.ms: producer.linger.ms":                                    producer(c, "lingr.ms=1"),
		"broker.transaction.state.log.replication.factor: exceeds cluster.brokers": producer(singleBroker, "transactional.id=a"),
		"producer.transaction.timeout.ms: never time out":                          producer(c, "transactional.id=a transaction.two.phase.commit.enable=true transaction.timeout.ms=1"),
		"producer.transaction.two.phase.commit.enable: AUTHORIZATION_FAILED":       producer(c, "transactional.id=a transaction.two.phase.commit.enable=true"),
		"consumer.enable.auto.commit: without a group.id":                          consumer(c, "enable.auto.commit=true"),
		"consumer.session.timeout.ms: INVALID_SESSION_TIMEOUT":                     consumer(c, "group.id=g session.timeout.ms=4000"),
		"broker.offsets.topic.replication.factor: exceeds cluster.brokers":         consumer(singleBroker, "group.id=g"),
	} {
		requireConfigError(t, "client", err, expected)
	}
}

func TestAutoCommitRequiresGroupID(t *testing.T) {
	for clientSettings, expected := range map[string]bool{"": false, "group.id=g": true, "group.id=g enable.auto.commit=false": false} {
		got, err := mustParseConfig(t, "").ResolveConsumer(parseSettingsText(clientSettings))
		if err != nil {
			t.Fatal(err)
		}
		expectEqual(t, clientSettings, got.AutoCommit, expected)
	}
}

func TestTopicsDefaultToTheBroker(t *testing.T) {
	const broker = "broker.default.replication.factor=3 broker.min.insync.replicas=2 broker.unclean.leader.election.enable=true broker.log.retention.ms=1000 "
	expectEqual(t, "inherited", mustParseConfig(t, broker).Topic, Topic{ReplicationFactor: 3, MinInsyncReplicas: 2, UncleanLeaderElection: true, Retention: second, Cleanup: defaultCleanup})
	expectEqual(t, "overridden", mustParseConfig(t, broker+"topic.replication.factor=2 topic.min.insync.replicas=1 topic.unclean.leader.election.enable=false topic.retention.ms=-1").Topic,
		Topic{ReplicationFactor: 2, MinInsyncReplicas: 1, Retention: -ms, Cleanup: defaultCleanup})
}

func TestKeysAreNormalizedAndOverridden(t *testing.T) {
	unnormalizedKey := " Producer.ACKS\t"
	c, err := Parse(Settings{"producer.acks": "1"}.With(Settings{unnormalizedKey: " ALL\r", "APP.commit": "After"}),
		Param{Key: "app.commit", Choices: []string{"before", "after"}}, Param{Key: "app.dedupe", Choices: []string{"memory", "none"}},
		Param{Key: "app.batch", Default: 8, Least: 1})
	if err != nil {
		t.Fatal(err)
	}
	expectEqual(t, "acks", c.Producer.Acks, kafka.AcksAll)
	expectEqual(t, "parameters", c.App["app.commit"]+" "+c.App["app.dedupe"]+" "+c.App["app.batch"], "after memory 8")
	expectEqual(t, "IsSet", c.IsSet("producer.acks") && !c.IsSet("app.dedupe"), true)
}

func TestVersionSelectsFeatures(t *testing.T) {
	for _, invalidVersion := range []string{"", "4", "2.8", "3.10", "4.5", "5.0", "4.x", "4.-1", "4.0.", "3.9.1.0"} {
		_, err := Parse(Settings{"kafka.version": invalidVersion})
		requireConfigError(t, invalidVersion, err, "kafka.version: expected a release from 3.0 to 4.4")
	}
	expectEqual(t, "a patch level", mustParseConfig(t, "kafka.version=3.9.1").Version, Version{3, 9, 1})
	expectEqual(t, "a release line", mustParseConfig(t, "kafka.version=3.9").Version, Version{3, 9, 2})
	for text, expected := range map[string]bool{"4.2.2": false, "4.3.0": true, "4.3.2": true, "4.3.3": false, "4.4.0": true, "4.4.1": false, "4.4.7": false} {
		expectEqual(t, "the regression in "+text, mustParseConfig(t, "kafka.version="+text).Features.Has(SkipLeaderlessMarkers), expected)
	}
	for text, expected := range map[string]bool{"4.1.2": false, "4.2.1": false, "4.2.2": true, "4.3.0": false, "4.3.1": true, "4.4.0": true} {
		expectEqual(t, "a backported fix in "+text, mustParseConfig(t, "kafka.version="+text).Features.Has(IgnoreStaleHighWatermark), expected)
	}
	for f := range Feature(len(featureTable)) {
		for _, version := range []string{"3.0", "4.4"} {
			for override, expected := range map[string]bool{"=true": true, "=false": false} {
				text := "kafka.version=" + version + " " + f.Key() + override
				expectEqual(t, text, mustParseConfig(t, text).Features.Has(f), expected)
			}
		}
	}
	expectEqual(t, "default Features", mustParseConfig(t, "").Features, mustParseConfig(t, "kafka.version=4.4").Features)
	expectEqual(t, "verification before 3.6", mustParseConfig(t, "kafka.version=3.5").Broker.TxnVerification, false)
}

func TestFaultsSettingSelectsKinds(t *testing.T) {
	all := len(sim.FaultKinds())
	for text, expected := range map[string]struct {
		kinds int
		harsh bool
	}{"none": {0, false}, "default": {all - 2, false}, "harsh": {all - 1, true}, "Crash,pause,crash": {2, false}, "harsh,wipe": {1, true}, "default,add-partitions,error-code": {all, false}} {
		f := mustParseConfig(t, "faults="+text).Faults
		expectEqual(t, text+": kinds", len(f.Kinds), expected.kinds)
		expectEqual(t, text+": harsh", f.Harsh, expected.harsh)
	}
}

// Keys are mapped to fields manually, so two keys could share a field.
func TestNumericKeysMapToDistinctFields(t *testing.T) {
	var seen []Config
	for _, k := range Keys() {
		var c Config
		if k.set(&c, "7") != nil {
			continue
		}
		if slices.ContainsFunc(append(seen, Config{}), func(other Config) bool { return reflect.DeepEqual(c, other) }) {
			t.Errorf("key %s sets no Config field, or the same field as an earlier key", k.Name)
		}
		seen = append(seen, c)
	}
}

func TestRandomSettingsAreAcceptedOrRejectedByKey(t *testing.T) {
	values := []string{"0", "1", "3", "-1", "7000", "2147483647", "9223372036854775807", "true", "false", "", "3.5", "\xff"}
	r, keys, accepted := rand.New(rand.NewPCG(1, 0)), Keys(), 0
	for range 3000 {
		s := Settings{}
		for range 1 + r.IntN(3) {
			s[keys[r.IntN(len(keys))].Name] = values[r.IntN(len(values))]
		}
		c, err := Parse(s)
		if configErr, ok := errors.AsType[*Error](err); ok && slices.ContainsFunc(keys, func(k Key) bool { return k.Name == configErr.Key }) {
			continue
		} else if err != nil {
			t.Fatalf("Parse(%v) = %v, expected nil or an *Error with a valid Key", s, err)
		}
		accepted++
		if p, err := c.ResolveProducer(nil); err != nil || p.DeliveryTimeout < max(p.Linger, p.RequestTimeout) || p.Linger < 0 {
			t.Fatalf("settings %v: ResolveProducer = %+v, %v; expected DeliveryTimeout >= max(Linger, RequestTimeout) and Linger >= 0", s, p, err)
		}
	}
	if accepted < 300 {
		t.Errorf("accepted settings count = %d, expected at least 300", accepted)
	}
}
