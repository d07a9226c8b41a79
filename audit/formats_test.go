package audit_test

import (
	"strings"
	"testing"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/audit"
)

// readableFile is a producer that the audit reads in full.
const readableFile = "readable.properties\nbootstrap.servers=kafka:9092\nacks=all"

// requireLoadError loads files and requires an error that contains each expected text and no secret.
func requireLoadError(t *testing.T, files []string, expected ...string) {
	t.Helper()
	_, err := describeFiles(t, audit.Options{}, files...)
	if err == nil {
		t.Fatalf("Load returned no error, expected %q", expected)
	}
	for _, text := range expected {
		if !strings.Contains(err.Error(), text) {
			t.Errorf("the error does not contain %q: %v", text, err)
		}
	}
	if strings.Contains(err.Error(), secret) {
		t.Errorf("the error contains a secret: %v", err)
	}
}

// requireDescription loads files and requires each expected text in the description. A leading "!" forbids the text.
func requireDescription(t *testing.T, o audit.Options, files []string, expected ...string) {
	t.Helper()
	description, err := describeFiles(t, o, files...)
	if err != nil {
		t.Fatal(err)
	}
	for _, text := range expected {
		text, isForbidden := strings.CutPrefix(text, "!")
		if strings.Contains(description, text) == isForbidden {
			summary, _, _ := strings.Cut(description, "\n")
			t.Errorf("contains %q = %v in: %s", text, isForbidden, summary)
		}
	}
}

func newOptionsWithSetting(key, value string) audit.Options {
	return audit.Options{Set: txnsim.Settings{key: value}}
}

func TestUnsupportedFormatsAreRejectedByName(t *testing.T) {
	const resource = "apiVersion: v1\nmetadata: {name: shop}\n"
	for _, c := range []struct{ file, location, format string }{
		{"application.yml\nspring.kafka.consumer.group-id: g\nspring.kafka.retry.topic.enabled: true", "application.yml:2", "retry topics"},
		{"app.yml\nshop:\n  bootstrapServers: k\n  applicationId: shop", "app.yml:3", "Kafka Streams under an application's own prefix"},
		{"all.json\n[{\"config\": {\n\"connector.class\": \"a.Sink\", \"password\": \"" + secret + "\"}}]", "all.json:2", "Kafka Connect"},
		{"topics.tf\n# topics\nresource \"aiven_kafka_topic\" \"orders\" {\n  replication = 1\n}", "topics.tf:2", "other than kafka_topic"},
		{"topics.tf\nmodule \"topics\" {\n  source = \"./kafka\"\n}", "topics.tf:1", "Terraform module"},
		{"values.yaml\nlisteners.client.protocol: SSL\nexistingConfigmap: own", "values.yaml:2", "existingConfigmap"},
		{"job.sql\nALTER TABLE t SET ('connector' = 'kafka',\n'properties.acks' = '0');", "job.sql:2", "Flink SQL"},
		{"out.txt\nShareConsumerConfig values:\n\tgroup.id = g", "out.txt:1", "share consumer"},
		{"out.txt\nDynamic configs for group billing are:", "out.txt:1", "for a group"},
		{"app.yaml\n" + resource + "kind: Job\nspec.options: --acks=0", "app.yaml:4", "outside a ConfigMap"},
		{"mm2.properties\neast.bootstrap.servers=k\neast->west.enabled = true", "mm2.properties:2", "MirrorMaker"},
		{"config.yaml\nexecution.checkpointing.interval: 10s\nkafka.bootstrap.servers: k", "config.yaml:1", "Flink"},
		{"topic.yaml\napiVersion: platform.confluent.io/v1beta1\nkind: KafkaTopic\nspec: {replicas: 1}", "topic.yaml:2", "other than Strimzi"},
		{"values-prod.yaml\nkafka: {acks: all}", "values-prod.yaml:1", "Helm values"},
		{"chart.yaml\nreplicaCount: 1\nkafka: {acks: all}", "chart.yaml:1", "Helm values"},
		{"topic.yaml\nkind: KafkaTopic\nreplicas: {{ .Values.replicas }}", "topic.yaml:2", "Helm template"},
		{"kafka.json\n{\"kafka\": {\"groupId\": \"g\",\n\"fromBeginning\": true}}", "kafka.json:2", "KafkaJS"},
		{"config.yaml\nkafka:\n  requiredAcks: RequireOne", "config.yaml:2", "kafka-go"},
		{"config.json\n{\"clientId\": \"shop\",\n\"brokers\": [\"k\"], \"groupId\": \"g\"}", "config.json:2", "KafkaJS and kafka-go"},
		{"application.conf\nacks = all\nhttp {\n  retries = 0\n}", "application.conf:2", "HOCON"},
		{"Producer.java\nprops.put(\"acks\", \"0\");", "Producer.java:1", "source code"},
	} {
		t.Run(c.location+" "+c.format, func(t *testing.T) {
			for _, files := range [][]string{{c.file}, {readableFile, c.file}, {c.file, readableFile}} {
				requireLoadError(t, files, c.location+": ", c.format, "properties file")
			}
		})
	}
}

func TestUnreadKeysAreRejectedUnlessSet(t *testing.T) {
	const springFile = "application.yml\nspring.kafka.bootstrap-servers: k\n"
	const composeFile = "compose.yml\nservices:\n  k:\n    environment:\n      KAFKA_NODE_ID: 1\n"
	for _, c := range []struct{ file, location, key, value string }{
		{"a.properties\norders.acks=0", "a.properties:1", acks, "0"},
		{"a.properties\np1.enable.idempotence=false", "a.properties:1", idempotence, "false"},
		{"a.properties\nkafka.producer.enable-idempotence=false", "a.properties:1", idempotence, "false"},
		{"a.properties\nEnableIdempotence=false", "a.properties:1", idempotence, "false"},
		{"a.properties\nbootstrap_servers=k\nenable_idempotence=false", "a.properties:2", idempotence, "false"},
		{"a.properties\nkafka." + secret + ".acks=0", "a.properties:1", acks, "0"},
		{"a.properties\nEnable.Idempotence=false", "a.properties:1", idempotence, "false"},
		{"a.ini\n[orders]\nacks=0", "a.ini:2", acks, "0"},
		{"a.yml\nkafka:\n  producers:\n    orders: {retries: 0}", "a.yml:3", "producer.retries", "0"},
		{"a.yml\nbus:\n  bootstrapServers: k\n  retries: 0", "a.yml:3", "producer.retries", "0"},
		{"a.yml\nkafka:\n  topics:\n  - {name: orders, replicas: 1}", "a.yml:3", "topic.replication.factor", "1"},
		{"a.yml\nkafka:\n  acks:\n    prod: 0", "a.yml:3", acks, "0"},
		{"a.yml\nkafka:\n  extra: |\n    token=" + secret + "\n    acks=0", "a.yml:4", acks, "0"},
		{"a.yml\nenv:\n- name: KAFKA_ACKS\n  value: 0", "a.yml:2", acks, "0"},
		{"a.json\n{\"Messaging\": {\"Acks\": \"None\"}}", "a.json:1", acks, "0"},
		{"a.env\nPRODUCER_ACKS=0", "a.env:1", acks, "0"},
		{"a.env\nJAVA_OPTS='-Dtoken=" + secret + " -Dacks=0'", "a.env:1", acks, "0"},
		{"a.env\nSPRING_APPLICATION_JSON='{\"spring.kafka.producer.acks\": 0}'", "a.env:1", acks, "0"},
		{springFile + "app.kafka.producer.acks: 1", "application.yml:2", acks, "1"},
		{springFile + "spring.kafka.orders.producer.acks: 1", "application.yml:2", acks, "1"},
		{springFile + "spring.kafka.producer.orders.acks: 1", "application.yml:2", acks, "1"},
		{springFile + "spring.kafka.listener.orders.auto-offset-reset: latest", "application.yml:2", "consumer.auto.offset.reset", "latest"},
		{composeFile + "    command: start.sh --override unclean.leader.election.enable=true", "compose.yml:5", "topic.unclean.leader.election.enable", "true"},
		{composeFile + "      KAFKA_CREATE_TOPICS: orders:3:1", "compose.yml:5", "topic.replication.factor", "1"},
		{composeFile + "  init:\n    command: [kafka-topics, --create, --replication-factor, '1']", "compose.yml:6", "topic.replication.factor", "1"},
	} {
		t.Run(c.file, func(t *testing.T) {
			for _, files := range [][]string{{c.file}, {readableFile, c.file}} {
				requireLoadError(t, files, c.location+": ", "--set "+c.key+"=VALUE")
			}
			requireDescription(t, newOptionsWithSetting(c.key, c.value), []string{readableFile, c.file}, c.key+"="+c.value+"@--set")
		})
	}
}

func TestUnrelatedKeysAreAccepted(t *testing.T) {
	const springFile = "application.yml\nspring.kafka.consumer.group-id: g\n"
	const strimziFile = "kafka.yaml\napiVersion: kafka.strimzi.io/v1\nkind: Kafka\nspec.kafka.replicas: 3\n---\napiVersion: v1\n"
	for _, file := range []string{
		"a.properties\nacks=all\nhttp.retries=0\nhttp.request.timeout.ms=1\ntimeout=5\npayments.retries=2\ncassandra.replication.factor=1\ndb.isolation.level=serializable",
		"a.properties\nkafka.acks=all\napplication.id=shop\nkafka.schema.registry.retries=0\nkafka.admin.request.timeout.ms=5\nrabbitmq.producer.acks=0",
		"a.properties\nacks=all\n# ProducerConfig values:\n# mp.messaging.outgoing.a.acks=0\ntemplate=a \\\n  b {",
		"a.yml\nkafka: {acks: all, timeout: 5}\ndescription: we once had acks=0\nquery: |\n  orders {\n    id\n  }",
		"a.env\nKAFKA_ACKS=all\nRETRIES=3\nBATCH_SIZE=10\nGROUP_ID=1000\nDATABASE_URL=postgres://db/shop?retries=3",
		springFile + "spring.servlet.multipart.max-request-size: 1MB\nspring.datasource.hikari.auto-commit: false\nspring.jpa.properties.hibernate.jdbc.batch_size: 9",
		springFile + "spring.kafka.listener.async-acks: false\nspring.kafka.admin.properties.request.timeout.ms: 5\nspring.kafka.retry.topic.enabled: false",
		springFile + "app.kafka.group-id: g\napp.kafka.consumer.retries: 3\napp.kafka.topic: orders\napp.reset: ${spring.kafka.consumer.auto-offset-reset:earliest}",
		springFile + "app.acks: all\nspring.kafka.producer.acks: ${app.acks}",
		springFile + "---\nspring.config.activate.on-profile: other\nspring.kafka.streams.application-id: shop",
		strimziFile + "kind: ConfigMap\ndata:\n  metrics.yml: |\n    rules:\n    - pattern: kafka.server<type=(.+), name=(.+)><>Value\n      name: kafka_server_$1",
		strimziFile + "kind: Pod\nspec.containers:\n- env: [{name: HTTP_RETRIES, value: '3'}]",
		"compose.yml\nservices:\n  k:\n    healthcheck: {retries: 9}\n    environment: {KAFKA_NODE_ID: 1, KAFKA_CONFLUENT_LICENSE_TOPIC_REPLICATION_FACTOR: 1}\n" +
			"  registry:\n    environment: {SCHEMA_REGISTRY_KAFKASTORE_BOOTSTRAP_SERVERS: k, SCHEMA_REGISTRY_KAFKASTORE_TOPIC_REPLICATION_FACTOR: 1}\n" +
			"  web:\n    env_file: missing.env\n    environment: {QUARKUS_HTTP_PORT: 80}",
	} {
		t.Run(file, func(t *testing.T) {
			requireDescription(t, audit.Options{}, []string{file}, "producer.acks=all@", "producer.retries=2147483647@")
		})
	}
}

func TestDotNetSettingsHaveLibrdkafkaDefaults(t *testing.T) {
	for _, file := range []string{
		"shop.json\n{\"Kafka\": {\"Producer\": {\"BootstrapServers\": \"k\", \"Acks\": \"All\"}}}",
		"appsettings.Production.json\n{\"kafka\": {\"acks\": \"all\"}}",
		"shop.env\nKafka__Acks=All",
	} {
		t.Run(file, func(t *testing.T) {
			requireDescription(t, audit.Options{}, []string{file}, "Client: librdkafka (.NET", "producer.enable.idempotence=false@default")
			requireDescription(t, audit.Options{}, []string{readableFile, file}, "Client: librdkafka (.NET")
			requireLoadError(t, []string{"java.properties\nkey.serializer=a", file}, "different client libraries", "java.properties:1")
		})
	}
}

func TestAmbiguousInputIsRejected(t *testing.T) {
	const springFile = "application.yml\nspring.kafka.producer.acks: all\n"
	const composeFile = "compose.yml\nservices:\n  k:\n    environment:\n      KAFKA_NODE_ID: 1\n"
	const kafkaResource = "apiVersion: kafka.strimzi.io/v1\nkind: Kafka\n"
	for _, c := range []struct {
		expected string
		files    []string
	}{
		{"c.properties:1: auto.offset.reset: with no reset policy", []string{"c.properties\nauto.offset.reset=none"}},
		{"c.properties:1: auto.offset.reset: by_duration", []string{"c.properties\nauto.offset.reset=by_duration:PT1H"}},
		{"c.properties:1: partition.assignment.strategy: this assignor is not modelled", []string{"c.properties\npartition.assignment.strategy=com.example.Assignor"}},
		{"p.properties:2: transactional.id: Kafka reads null", []string{"p.properties\nacks = 1\ntransactional.id = null"}},
		{"a.properties:2: acks differs from that at a.properties:1", []string{"a.properties\nmetrics.kafka.acks=0\norders.kafka.acks=all"}},
		{"a.properties:2: acks differs from that at a.properties:1", []string{"a.properties\nkafka.producer.acks=0\nkafka.acks=all"}},
		{"a.yml:3: acks differs from that at a.yml:1", []string{"a.yml\nacks: 0\n---\nacks: all"}},
		{"a.properties:1: isolation.level is set here and not for the consumer at a.properties:2", []string{"a.properties\na.kafka.isolation.level=read_committed\nb.kafka.group.id=g"}},
		{"compose.yml:2: auto.offset.reset is set here and not for the consumer at compose.yml:3", []string{
			"compose.yml\nservices:\n  a: {environment: {KAFKA_AUTO_OFFSET_RESET: earliest}}\n  b: {environment: {KAFKA_GROUP_ID: g}}",
		}},
		{"compose.yml:5: min.insync.replicas is set here and not for the broker at compose.yml:6", []string{
			composeFile + "      KAFKA_MIN_INSYNC_REPLICAS: 2\n  l: {environment: {KAFKA_NODE_ID: 2}}",
		}},
		{"a.properties:2: min.insync.replicas is set here and not for the broker at b.properties:1", []string{"a.properties\nnode.id=1\nmin.insync.replicas=2", "b.properties\nnode.id=2"}},
		{"app.properties:2: replication.factor is a setting of a topic", []string{"app.properties\nbootstrap.servers=k\nreplication.factor=1", "server.properties\nnode.id=1"}},
		{"compose.yml:5: min.insync.replicas: ${KAFKA_MIN_INSYNC_REPLICAS} has no value", []string{composeFile + "      KAFKA_MIN_INSYNC_REPLICAS:"}},
		{"compose.yml:5: this env_file is missing", []string{composeFile + "    env_file: kafka.env"}},
		{"compose.yml:5: the audit does not follow extends", []string{composeFile + "    extends: {service: base}"}},
		{"compose.yml:5: this Kafka node mounts a configuration file", []string{composeFile + "    volumes: ['./config:/mnt/shared/config']"}},
		{"application.yml:2: spring.config.import names a file", []string{springFile + "spring.config.import: classpath:bus.yml", "beside bus.yml\nspring.kafka.producer.acks: 0"}},
		{"application.yml:3: the audit does not evaluate", []string{springFile + "---\nspring.config.activate.on-cloud-platform: kubernetes\nspring.kafka.producer.acks: 0"}},
		{"different client libraries", []string{springFile, "c.conf\nenable.partition.eof=false"}},
		{"k.yaml:7: this resource belongs to a second Kafka cluster", []string{"k.yaml\n" + kafkaResource + "metadata: {name: a}\n---\n" + kafkaResource + "metadata: {name: b}"}},
		{"k.yaml:3: metadataVersion", []string{"k.yaml\n" + kafkaResource + "spec: {kafka: {version: 4.2.0, metadataVersion: 3.9-IV0}}"}},
	} {
		t.Run(c.expected, func(t *testing.T) { requireLoadError(t, c.files, c.expected) })
	}
}

func TestEffectiveValuesAreRead(t *testing.T) {
	const topicResource = "topic.yaml\napiVersion: kafka.strimzi.io/v1\nkind: KafkaTopic\nspec: {partitions: 3}"
	for name, c := range map[string]struct {
		options  audit.Options
		files    []string
		expected []string
	}{
		"INI sections": {
			files:    []string{"a.ini\n[default]\nacks=1\n[http]\nretries=0\n[kafka_consumer]\nmax.poll.records=7"},
			expected: []string{"producer.acks=1@a.ini:2", "producer.retries=2147483647@default", "max.poll.records=7@a.ini:6"},
		},
		"JSON from a pipe":     {files: []string{"63\n{\"acks\": 1}"}, expected: []string{"producer.acks=1@63:1"}},
		"YAML's null is unset": {files: []string{"a.yml\nacks: 1\ntransactional.id: null"}, expected: []string{"Pattern: produce"}},
		"a profile clears a key": {
			files:    []string{"application.yml\nspring.kafka.producer.transaction-id-prefix: a", "application-prod.yml\nspring.kafka.producer.transaction-id-prefix:"},
			expected: []string{"Pattern: produce"},
		},
		"a shell default in a Spring variable": {
			files:    []string{"compose.yml\nservices: {a: {environment: ['SPRING_KAFKA_PRODUCER_ACKS=${ACKS:-1}']}}"},
			expected: []string{"producer.acks=1@"},
		},
		"a service's variable fills a Spring placeholder": {
			files:    []string{"compose.yml\nservices: {a: {environment: ['KAFKA_CLIENT_ID=a', 'ACKS=${ACKS:-0}']}}", "application.yml\nspring.kafka.producer.acks: ${ACKS:all}"},
			expected: []string{"producer.acks=0@application.yml:1"},
		},
		"librdkafka's name has no effect in Java": {
			files:    []string{"p.properties\nkey.serializer=a\nmax.in.flight=1"},
			expected: []string{"per.connection=5@default", "the Java client has no setting max.in.flight"},
		},
		"a KafkaTopic without replicas": {files: []string{topicResource, "server.properties\nnode.id=1"}, expected: []string{"topic.replication.factor=1@topic.yaml:2"}},
		"the same with a default":       {files: []string{topicResource, "server.properties\ndefault.replication.factor=2"}, expected: []string{"topic.replication.factor=2@server.properties:1"}},
		"Apache's image with no variables": {
			files:    []string{"compose.yml\nservices: {k: {image: 'apache/kafka:4.2.0'}}", "c.properties\ngroup.id=g"},
			expected: []string{"offsets.topic.replication.factor=1@compose.yml:1", "cluster.brokers=1@"},
		},
		"a broker omits what another sets to the default": {
			files:    []string{"a.properties\nnode.id=1\nmin.insync.replicas=1", "b.properties\nnode.id=2"},
			expected: []string{"topic.min.insync.replicas=1@a.properties:2"},
		},
		"the sticky assignor": {
			files:    []string{"c.properties\npartition.assignment.strategy=org.apache.kafka.clients.consumer.StickyAssignor"},
			expected: []string{"c.properties:1: the sticky assignor is simulated as range", "strategy=range@"},
		},
		"--set replaces a reset policy": {
			options: newOptionsWithSetting("consumer.auto.offset.reset", "earliest"), files: []string{"c.properties\nauto.offset.reset=none"}, expected: []string{"reset=earliest@--set"},
		},
		"--client excludes a ksqlDB service": {
			options:  audit.Options{Client: "java"},
			files:    []string{"compose.yml\nservices:\n  k: {image: apache/kafka}\n  c:\n    environment: {KSQL_BOOTSTRAP_SERVERS: k, KSQL_PRODUCER_ACKS: 0}", readableFile},
			expected: []string{"compose.yml:4: this service is ksqlDB, and is not audited"},
		},
		"Spring's listeners": {files: []string{"application.yml\nspring.kafka.consumer.group-id: g"}, expected: []string{"@KafkaListener"}},
	} {
		t.Run(name, func(t *testing.T) { requireDescription(t, c.options, c.files, c.expected...) })
	}
}
