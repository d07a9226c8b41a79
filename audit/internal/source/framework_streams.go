package source

import (
	"slices"
	"strconv"
	"strings"

	"github.com/txnsim/txnsim/audit/internal/clients"
	"github.com/txnsim/txnsim/internal/catalog"
	"github.com/txnsim/txnsim/model/config"
)

// The settings that enable transactions in the patterns stream-processor and source-connector.
const (
	ProcessingGuaranteeKey = "app.processing.guarantee"
	ExactlyOnceSourceKey   = "app.exactly.once.source.support"
)

// streamsFrameworks has the prefixes under which each framework passes keys to Kafka Streams.
var streamsFrameworks = []*framework{
	newStreamsFramework(`^(application\.id|processing\.guarantee|default\.(key|value)\.serde|num\.stream\.threads)=`,
		`^(bootstrap\.servers|replication\.factor|commit\.interval\.ms|processing\.guarantee|default\.(key|value)\.serde|num\.stream\.threads)=`, "", listStreamsScopes("", false)),
	newStreamsFramework(`^kafka\.(application\.id|processing\.guarantee)=`, "", `^(quarkus\.)?kafka\.streams\.`, listStreamsScopes("kafka.", false)),
	// Quarkus's KafkaStreamsProducer, and an application's own kafka.streams.
	newStreamsFramework(`^(quarkus\.)?kafka\.streams\.`, "", micronautSignature,
		slices.Concat(markInherited(listStreamsScopes("kafka.", false)), listStreamsScopes("quarkus.kafka-streams.", true), listStreamsScopes("kafka-streams.", false))),
	// Micronaut's AbstractKafkaStreamsConfiguration.
	newStreamsFramework(`^kafka\.streams\.`, micronautSignature, "",
		slices.Concat(markInherited(listStreamsScopes("kafka.", false)), listStreamsScopes("kafka.streams.*.", true))),
	// Spring Boot's KafkaProperties, and Spring Cloud Stream's KafkaStreamsBinderSupportAutoConfiguration.
	newStreamsFramework(`^spring\.(cloud\.stream\.)?kafka\.streams\.`, "", "", slices.Concat(
		markInherited(listStreamsScopes("spring.kafka.properties.", false)),
		[]scope{{prefix: "spring.kafka.streams.", roles: both, fields: streamsFields[:1], isClosed: true}},
		listStreamsScopes("spring.kafka.streams.properties.", true),
		setRoot(streamsBinderPrefix, slices.Concat(
			[]scope{
				{prefix: "spring.cloud.stream.kafka.streams.default.", roles: both, options: []string{"consumer.application-id"}},
				{prefix: "spring.cloud.stream.kafka.streams.bindings.*.", roles: both, options: []string{"consumer.application-id"}},
				{prefix: streamsBinderPrefix, roles: both, isClosed: true, fields: streamsFields[:1]},
			},
			listStreamsScopes(streamsBinderPrefix+"configuration.", true),
			[]scope{
				{prefix: streamsBinderPrefix + "producer-properties.", roles: both, keyRoles: producer},
				{prefix: streamsBinderPrefix + "consumer-properties.", roles: both, keyRoles: consumer},
				{prefix: streamsBinderPrefix + "functions.*.", roles: both, options: []string{"application-id"}},
			},
			listStreamsScopes(streamsBinderPrefix+"functions.*.configuration.", true),
		)),
	)),
}

const streamsBinderPrefix = "spring.cloud.stream.kafka.streams.binder."

const micronautSignature = `^micronaut\.|^kafka\.streams\.default\.(application\.id|processing\.guarantee)=`

// newStreamsFramework returns a framework that a key identifies if it matches key, provided that one matches
// requirement and none matches exclusion. Either of those may be empty.
func newStreamsFramework(key, requirement, exclusion string, scopes []scope) *framework {
	return &framework{
		name: "Kafka Streams", signatures: []keySignature{newKeySignature(key, requirement, exclusion)},
		readsVariables: true, defaultProfile: "prod", role: both, isSingleClient: true, scopes: scopes, rules: streamsRules,
	}
}

// listStreamsScopes follows StreamsConfig.getProducerConfigs and getMainConsumerConfigs of Kafka 4.4, for keys under prefix.
func listStreamsScopes(prefix string, isClosed bool) []scope {
	options := []string{"application.id", "group.protocol", "default.key.serde", "default.value.serde", "num.stream.threads"}
	return []scope{
		{prefix: prefix, roles: both, keyRoles: both, fields: streamsFields, options: options, isClosed: isClosed, isFixTarget: true},
		{prefix: prefix + "restore.consumer.", roles: both, isClosed: true},
		{prefix: prefix + "global.consumer.", roles: both, isClosed: true},
		{prefix: prefix + "topic.", roles: both, keyRoles: catalog.Topic, isFixTarget: true},
		{prefix: prefix + "producer.", roles: both, keyRoles: producer},
		{prefix: prefix + "consumer.", roles: both, keyRoles: consumer, ignoredKeys: []string{"group.protocol"}},
		{prefix: prefix + "main.consumer.", roles: both, keyRoles: consumer, ignoredKeys: []string{"group.protocol"}},
	}
}

func markInherited(scopes []scope) []scope {
	for i := range scopes {
		scopes[i].isInherited = true
		scopes[i].isFixTarget = false
	}
	return scopes
}

var streamsFields = []field{
	{name: "replication.factor", key: replicationFactorKey},
	{"processing.guarantee", ProcessingGuaranteeKey, newValueMapper(map[string]string{"exactly_once": "exactly_once_v2", "exactly_once_beta": "exactly_once_v2"})},
	{name: "commit.interval.ms", key: "app.commit.interval.ms"},
	{name: "repartition.purge.interval.ms", key: "app.repartition.purge.interval.ms"},
	{"num.standby.replicas", "app.standby", func(count string) (string, error) { return strconv.FormatBool(count != "0"), nil }},
}

// newValueMapper returns a converter that replaces each key of replacements, in any case, with its value.
func newValueMapper(replacements map[string]string) func(string) (string, error) {
	return func(value string) (string, error) {
		if replacement, ok := replacements[strings.ToLower(value)]; ok {
			return replacement, nil
		}
		return value, nil
	}
}

const maxInt32 = "2147483647"

var streamsRules = []rule{
	{
		pattern: "stream-processor",
		defaults: config.Settings{
			ProcessingGuaranteeKey: "at_least_once", "app.commit.interval.ms": "30000",
			clients.OffsetReset: "earliest", "consumer.max.poll.records": "1000", "producer.linger.ms": "100",
		},
		forced: config.Settings{clients.AutoCommit: "false", clients.Assignors: "cooperative-sticky", "consumer.group.id": "", clients.TransactionalID: ""},
		dependentDefaults: map[string]config.Settings{ProcessingGuaranteeKey + "=exactly_once_v2": {
			"app.commit.interval.ms": "100", "producer.transaction.timeout.ms": "10000", "producer.delivery.timeout.ms": maxInt32,
			clients.Idempotence: "true", clients.Isolation: "read_committed",
		}},
		assumption: "The topology is simulated as a repartition and a count, with no effect outside Kafka and its state stores.",
	},
	{when: condition{"processing.guarantee": "exactly_once.*"}, forced: config.Settings{clients.Isolation: "read_committed", clients.Idempotence: "true"}},
	{when: condition{"processing.guarantee": "exactly_once"}, assumption: "exactly_once, which Kafka 4.0 removed, is simulated as exactly_once_v2."},
	{when: condition{"replication.factor": `\d+`}, assumption: "replication.factor is for the internal topics: assumed for the input and the output too."},
	{when: condition{"group.protocol": "streams"}, limit: newLimit(slices.Concat(lossGuarantees, resendGuarantees), "group.protocol=streams has its own rebalance protocol (KIP-1071)")},
}
