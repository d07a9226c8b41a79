package source

import (
	"regexp"
	"slices"

	"github.com/txnsim/txnsim/audit/internal/clients"
	"github.com/txnsim/txnsim/checker"
	"github.com/txnsim/txnsim/internal/catalog"
	"github.com/txnsim/txnsim/model/config"
)

const (
	producer = catalog.Producer
	consumer = catalog.Consumer
	both     = catalog.Clients

	isSet = ".+"
	// mentionsKafka matches a key that has the word, or a value that names a connector or a binder.
	mentionsKafka = `kafka[^=]*=|=(smallrye-)?kafka$`
)

var frameworks = append([]*framework{smallRye, cloudStream, micronaut, flink, kafkaConnect}, streamsFrameworks...)

var (
	lossGuarantees   = []checker.Guarantee{checker.NoLoss}
	resendGuarantees = []checker.Guarantee{checker.NoDuplicates, checker.Ordered}
)

func newLimit(guarantees []checker.Guarantee, reason string) clients.Limit {
	return clients.Limit{Guarantees: guarantees, Reason: reason}
}

// smallRye follows KafkaConnector, ReactiveKafkaProducer, ReactiveKafkaConsumer and KafkaSink of
// SmallRye Reactive Messaging 3.22 to 5.0, and Quarkus's KafkaRuntimeConfigProducer.
var smallRye = &framework{
	name:           "Quarkus or SmallRye",
	signatures:     []keySignature{newKeySignature(`^(quarkus|mp\.messaging)\.|^%`, mentionsKafka, "")},
	readsVariables: true, defaultProfile: "prod", role: producer,
	scopes: []scope{
		{prefix: "kafka.", roles: both, keyRoles: both, isFixTarget: true},
		{prefix: "mp.messaging.connector.smallrye-kafka.", roles: both, keyRoles: both, options: smallRyeOptions, isClosed: true},
		{prefix: "mp.messaging.outgoing.*.", roles: producer, keyRoles: producer, options: smallRyeOptions, isClosed: true},
		{prefix: "mp.messaging.incoming.*.", roles: consumer, keyRoles: consumer, options: smallRyeOptions, isClosed: true},
	},
	rules: []rule{
		{when: condition{"enabled": "false"}, isSkipped: true},
		{when: condition{"connector": ".*(amqp|rabbit|mqtt|pulsar|jms|memory|http|websocket|sqs|sns|pubsub|vertx|camel|nats|solace).*"}, isSkipped: true},
		{when: condition{"connector": "(liberty|helidon)-kafka"}, rejection: "the connector is Open Liberty's or Helidon's, whose defaults the audit does not read"},
		{when: condition{"share-group": "true"}, rejection: "share groups are not modelled"},
		{when: condition{"share-group.enabled": "true"}, rejection: "share groups are not modelled"},
		{when: condition{"kafka-configuration": isSet}, rejection: "kafka-configuration names settings that are in code: give the start-up log instead"},
		{roles: producer, defaults: config.Settings{clients.Acks: "1", "producer.reconnect.backoff.max.ms": "10000"}},
		{roles: producer, when: condition{"acks": "", "transactional.id": ""}, assumption: "SmallRye's default is acks=1: assumed that the channel is no KafkaTransactions emitter."},
		// SmallRyeReactiveMessagingKafkaProcessor sets these for a KafkaTransactions emitter.
		{roles: producer, when: condition{"transactional.id": isSet}, defaults: config.Settings{clients.Acks: "all"}},
		{roles: producer, when: condition{"transactional.id": "", "send.retries": "", "retries": "|[^0].*"},
			limit: newLimit(resendGuarantees, "SmallRye before 5.0 sends a record again after the producer has failed it (from 5.0, set send.retries=0)")},
		{roles: producer, when: condition{"send.retries": "[^0].*"}, limit: newLimit(resendGuarantees, "SmallRye's send.retries sends a record again after the producer has failed it")},
		{roles: producer, when: condition{"waitForWriteCompletion": "false"}, limit: newLimit(lossGuarantees, "waitForWriteCompletion=false acknowledges a message before Kafka has it")},
		{roles: consumer, defaults: config.Settings{clients.AutoCommit: "false", "consumer.reconnect.backoff.max.ms": "10000"}},
		{roles: consumer, when: condition{"enable.auto.commit": "true"},
			limit: newLimit(lossGuarantees, "SmallRye polls on a separate thread, so enable.auto.commit=true commits records that are still queued")},
		{roles: consumer, when: condition{"commit-strategy": "ignore|checkpoint", "enable.auto.commit": "|false"},
			limit: newLimit(slices.Concat(lossGuarantees, resendGuarantees), "this commit-strategy commits no offsets to Kafka")},
		{roles: consumer, when: condition{"assign-seek": isSet}, limit: newLimit(slices.Concat(lossGuarantees, resendGuarantees), "assign-seek replaces the consumer group")},
	},
}

var smallRyeOptions = []string{
	"connector", "enabled", "topic", "share-group", "share-group.enabled", "kafka-configuration", "send.retries", "waitForWriteCompletion", "commit-strategy", "assign-seek",
}

// cloudStream follows BindingUtils, KafkaBinderConfigurationProperties and KafkaTopicProvisioner of Spring Cloud Stream 4.0 to 5.1.
var cloudStream = &framework{
	name: "Spring Cloud Stream",
	signatures: []keySignature{
		newKeySignature(`(^|\.environment\.)spring\.cloud\.stream\.kafka\.(binder|bindings|default)\.`, "", ""),
		newKeySignature(`^spring\.cloud\.stream\.`, mentionsKafka, `spring\.cloud\.stream\.kafka\.streams\.`),
	},
	readsVariables: true, client: clients.Spring.Name, role: producer,
	roleByName: map[catalog.Roles]*regexp.Regexp{
		producer: regexp.MustCompile(`(?i:[-_]out[-_]\d+$|output|(^|[-_])out$)|Out$`),
		consumer: regexp.MustCompile(`(?i:[-_]in[-_]\d+$|input|(^|[-_])in$)|In$`),
	},
	scopes: addBinderEnvironments([]scope{
		{prefix: "spring.cloud.stream.", roles: both, options: []string{"default-binder"}},
		{prefix: binderPrefix, roles: both, isClosed: true, options: []string{"brokers"}, fields: []field{
			{name: "required-acks", key: clients.Acks}, {name: "transaction.transaction-id-prefix", key: clients.TransactionalID},
		}},
		{prefix: binderPrefix, roles: both, when: createsTopics, fields: []field{{name: "replication-factor", key: "topic.replication.factor"}}},
		{prefix: binderPrefix, roles: both, options: []string{"auto-create-topics"}},
		{prefix: "spring.cloud.stream.kafka.default.producer.", roles: producer, when: isNotTransactional, fields: bindingProducerFields, isClosed: true},
		{prefix: "spring.cloud.stream.kafka.bindings.*.producer.", roles: producer, when: isNotTransactional, fields: bindingProducerFields, isClosed: true},
		{prefix: "spring.kafka.properties.", roles: both, keyRoles: both, ignoredKeys: binderManagedKeys, isInherited: true},
		{prefix: "spring.kafka.producer.", roles: producer, fields: listBootFields("producer"), ignoredKeys: []string{"transaction-id-prefix"}, isInherited: true},
		{prefix: "spring.kafka.consumer.", roles: consumer, fields: listBootFields("consumer"), ignoredKeys: binderManagedKeys, isInherited: true},
		{prefix: "spring.kafka.producer.properties.", roles: producer, keyRoles: producer, isInherited: true},
		{prefix: "spring.kafka.consumer.properties.", roles: consumer, keyRoles: consumer, ignoredKeys: binderManagedKeys, isInherited: true},
		{prefix: binderPrefix + "configuration.", roles: both, keyRoles: both, ignoredKeys: binderManagedKeys, isClosed: true},
		{prefix: binderPrefix + "producer-properties.", roles: producer, keyRoles: producer, isClosed: true, isFixTarget: true},
		{prefix: binderPrefix + "consumer-properties.", roles: consumer, keyRoles: consumer, ignoredKeys: binderManagedKeys, isClosed: true, isFixTarget: true},
		{prefix: binderPrefix + "transaction.producer.configuration.", roles: producer, keyRoles: producer, when: condition{"transaction.transaction-id-prefix": isSet}, isClosed: true},
		{prefix: "spring.cloud.stream.kafka.default.producer.configuration.", roles: producer, keyRoles: producer, when: isNotTransactional, isClosed: true},
		{prefix: "spring.cloud.stream.kafka.default.consumer.configuration.", roles: consumer, keyRoles: consumer, isClosed: true},
		{prefix: "spring.cloud.stream.kafka.bindings.*.producer.configuration.", roles: producer, keyRoles: producer, when: isNotTransactional, isClosed: true},
		{prefix: "spring.cloud.stream.kafka.bindings.*.consumer.configuration.", roles: consumer, keyRoles: consumer, isClosed: true},
		{prefix: "spring.cloud.stream.kafka.default.consumer.", roles: consumer, fields: bindingConsumerFields, options: bindingConsumerOptions, isClosed: true},
		{prefix: "spring.cloud.stream.kafka.bindings.*.consumer.", roles: consumer, fields: bindingConsumerFields, options: bindingConsumerOptions, isClosed: true},
		{prefix: "spring.cloud.stream.kafka.default.producer.topic.", roles: producer, when: createsTopics, fields: bindingTopicFields},
		{prefix: "spring.cloud.stream.kafka.default.consumer.topic.", roles: consumer, when: createsTopics, fields: bindingTopicFields},
		{prefix: "spring.cloud.stream.kafka.bindings.*.producer.topic.", roles: producer, when: createsTopics, fields: bindingTopicFields},
		{prefix: "spring.cloud.stream.kafka.bindings.*.consumer.topic.", roles: consumer, when: createsTopics, fields: bindingTopicFields},
		{prefix: "spring.cloud.stream.kafka.default.producer.topic.properties.", roles: producer, keyRoles: catalog.Topic, when: createsTopics},
		{prefix: "spring.cloud.stream.kafka.default.consumer.topic.properties.", roles: consumer, keyRoles: catalog.Topic, when: createsTopics},
		{prefix: "spring.cloud.stream.kafka.bindings.*.producer.topic.properties.", roles: producer, keyRoles: catalog.Topic, when: createsTopics, isFixTarget: true},
		{prefix: "spring.cloud.stream.kafka.bindings.*.consumer.topic.properties.", roles: consumer, keyRoles: catalog.Topic, when: createsTopics, isFixTarget: true},
		{prefix: "spring.cloud.stream.default.", roles: both, options: []string{"binder", "group"}, isClosed: true},
		{prefix: "spring.cloud.stream.bindings.*.", roles: both, options: []string{"destination", "binder"}, fields: []field{{name: "group", key: "consumer.group.id"}}, isClosed: true},
		{prefix: "spring.cloud.stream.bindings.*.producer.", roles: producer, isClosed: true},
		{prefix: "spring.cloud.stream.bindings.*.consumer.", roles: consumer, isClosed: true},
	}),
	rules: []rule{
		{when: condition{"binders.type": otherBinders}, isSkipped: true},
		{when: condition{"binders.type": "", "binder": otherBinders}, isSkipped: true},
		{when: condition{"binders.type": "", "binder": "", "default-binder": otherBinders}, isSkipped: true},
		{roles: producer, defaults: config.Settings{clients.Acks: "1", "producer.linger.ms": "0"}},
		{roles: producer, when: condition{"acks": "", "required-acks": ""}, assumption: "required-acks defaults to 1 before Spring Cloud Stream 5.1, and then to all: assumed 1."},
		{roles: consumer, defaults: config.Settings{clients.OffsetReset: "earliest", "consumer.auto.commit.interval.ms": "100"}},
		{roles: consumer, when: condition{"group": ""}, defaults: config.Settings{clients.OffsetReset: "latest"},
			limit: newLimit(slices.Concat(lossGuarantees, resendGuarantees), "a binding with no group joins a new one at each start")},
		{roles: consumer, when: condition{"reset-offsets": "true"}, limit: newLimit(slices.Concat(lossGuarantees, resendGuarantees), "reset-offsets discards the committed offsets at each start")},
		{roles: consumer, when: condition{"reactive-at-most-once": "true"}, limit: newLimit(lossGuarantees, "reactive-at-most-once commits before processing")},
	},
}

const (
	binderPrefix = "spring.cloud.stream.kafka.binder."
	otherBinders = ".*(rabbit|pulsar|solace|kinesis|rocketmq|pubsub|servicebus|eventhubs|kstream|ktable|jms|nats).*"
)

var (
	createsTopics          = condition{"auto-create-topics": "|true"}
	isNotTransactional     = condition{"transaction.transaction-id-prefix": ""}
	binderManagedKeys      = []string{"enable.auto.commit", "group.id"}
	bindingProducerFields  = []field{{name: "buffer-size", key: "producer.batch.size"}, {name: "batch-timeout", key: "producer.linger.ms"}}
	bindingConsumerFields  = []field{{name: "start-offset", key: clients.OffsetReset}, {name: "ack-mode", key: clients.AckMode}}
	bindingConsumerOptions = []string{"reset-offsets", "reactive-at-most-once"}
	bindingTopicFields     = []field{{name: "replication-factor", key: "topic.replication.factor"}}
)

// addBinderEnvironments adds, after each of scopes with no client name, the same scope in the environment of a named binder.
func addBinderEnvironments(scopes []scope) []scope {
	all := []scope{{prefix: "spring.cloud.stream.binders.*.", roles: both, options: []string{"type"}, optionPrefix: "binders.", selector: "binder"}}
	for _, s := range scopes {
		all = append(all, s)
		if !slices.Contains([]byte(s.prefix), '*') {
			s.prefix = "spring.cloud.stream.binders.*.environment." + s.prefix
			s.selector = "binder"
			s.isFixTarget = false
			all = append(all, s)
		}
	}
	return all
}

// micronaut follows KafkaDefaultConfiguration, KafkaProducerConfiguration and KafkaConsumerProcessor of Micronaut Kafka 6.3.
var micronaut = &framework{
	name:           "Micronaut",
	signatures:     []keySignature{newKeySignature(`^micronaut\.|^kafka\.(producers|consumers)\.default\.`, mentionsKafka, "")},
	readsVariables: true, defaultProfile: "prod", role: producer, hasImplicitClients: true,
	scopes: []scope{
		{prefix: "kafka.", roles: both, keyRoles: both, isFixTarget: true},
		{prefix: "kafka.producers.*.", roles: producer, keyRoles: producer, isClosed: true},
		{prefix: "kafka.consumers.*.", roles: consumer, keyRoles: consumer, isClosed: true},
	},
	rules: []rule{{assumption: "@KafkaClient and @KafkaListener have their default attributes: acks, offsetReset, offsetStrategy and isolation in code are not read (--set gives them)."}},
}

// flink follows KafkaConnectorOptions, KafkaSinkBuilder and KafkaSourceBuilder of Flink's Kafka connector 4.0.
var flink = &framework{
	name:       "Flink",
	signatures: []keySignature{newKeySignature(`^((sink|source|connector)\.)?properties\.bootstrap\.servers=|^(connector|(sink|source|connector)\.type)=(upsert-)?kafka$`, "", "")},
	role:       both,
	scopes: []scope{
		{prefix: "", roles: both, options: []string{"connector", "connector.type"}},
		{prefix: "sink.", roles: producer, options: []string{"type", "delivery-guarantee", "semantic", "transactional-id-prefix"}, optionPrefix: "sink."},
		{prefix: "source.", roles: consumer, options: []string{"type", "scan.startup.mode"}},
		{prefix: "", roles: consumer, options: []string{"scan.startup.mode", "connector.startup-mode"}},
		{prefix: "properties.", roles: both, keyRoles: both, isClosed: true, isFixTarget: true},
		{prefix: "connector.properties.", roles: both, keyRoles: both, isClosed: true},
		{prefix: "sink.properties.", roles: producer, keyRoles: producer, isClosed: true},
		{prefix: "source.properties.", roles: consumer, keyRoles: consumer, isClosed: true},
	},
	rules: []rule{
		{roles: producer, when: condition{"sink.type": "[^k].*"}, isSkipped: true},
		{roles: consumer, when: condition{"type": "[^k].*"}, isSkipped: true},
		{assumption: "The job has checkpoints enabled."},
		{roles: producer, when: condition{"sink.delivery-guarantee": "|none|at.least.once", "sink.semantic": "|none|at.least.once"}, pattern: "produce",
			limit: newLimit(resendGuarantees, "Flink writes again whatever followed the last checkpoint")},
		{roles: producer, when: condition{"sink.delivery-guarantee": "none"}, limit: newLimit(lossGuarantees, "with no delivery guarantee a checkpoint does not flush the producer")},
		{roles: producer, when: condition{"sink.semantic": "none"}, limit: newLimit(lossGuarantees, "with no delivery guarantee a checkpoint does not flush the producer")},
		{roles: producer, when: condition{"sink.delivery-guarantee": "exactly.once"}, pattern: "checkpoint-sink", defaults: flinkTransactionDefaults},
		{roles: producer, when: condition{"sink.semantic": "exactly.once"}, pattern: "checkpoint-sink", defaults: flinkTransactionDefaults},
		{roles: producer, when: condition{"sink.delivery-guarantee": `.*\$.*`}, rejection: "sink.delivery-guarantee is a placeholder with no value"},
		{roles: consumer, pattern: "idempotent-consumer", defaults: config.Settings{clients.AutoCommit: "false", clients.OffsetReset: "earliest"},
			assumption: "A source restores its offsets with the job's state, which is simulated as a consumer that deduplicates.",
			limit:      newLimit(resendGuarantees, "the job's sink decides whether the records that follow the last checkpoint take effect again")},
		{roles: consumer, when: condition{"scan.startup.mode": "|group.offsets", "connector.startup-mode": "|group.offsets", "auto.offset.reset": ""},
			assumption: "With no auto.offset.reset, a source whose group has no offsets fails to start: simulated as earliest."},
		{roles: consumer, when: condition{"scan.startup.mode": "earliest.offset"}, forced: config.Settings{clients.OffsetReset: "earliest"}},
		{roles: consumer, when: condition{"scan.startup.mode": "latest.offset"}, forced: config.Settings{clients.OffsetReset: "latest"}},
		{roles: consumer, when: condition{"connector.startup-mode": "latest.offset"}, forced: config.Settings{clients.OffsetReset: "latest"}},
		{roles: consumer, when: condition{"scan.startup.mode": `timestamp|specific.offsets|.*\$.*`}, limit: newLimit(lossGuarantees, "this scan.startup.mode can skip records")},
	},
}

// flinkTransactionDefaults describe a sink without KIP-939, which commits its restored transactions unless they have timed out.
var flinkTransactionDefaults = config.Settings{
	"producer.transaction.timeout.ms": "3600000", "broker.transaction.max.timeout.ms": "3600000",
	"producer.transaction.two.phase.commit.enable": "false", "app.restore": "best-effort",
}
