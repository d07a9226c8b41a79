package audit_test

import (
	"fmt"
	"testing"

	"github.com/txnsim/txnsim/audit"
	"github.com/txnsim/txnsim/model/config"
)

// formatCompose returns a Compose file with a dedicated controller on line 2 and three brokers on line 3.
func formatCompose(tag, controllerVariables, brokerVariables string) []string {
	return []string{fmt.Sprintf("compose.yml\nservices:\n"+
		"  quorum: {image: 'apache/kafka:%[1]s', environment: {KAFKA_PROCESS_ROLES: controller, %[2]s}}\n"+
		"  data: {image: 'apache/kafka:%[1]s', scale: 3, environment: {KAFKA_PROCESS_ROLES: broker, %[3]s}}", tag, controllerVariables, brokerVariables)}
}

func TestControllerSettingsOverrideBrokers(t *testing.T) {
	const (
		minISR     = "KAFKA_MIN_INSYNC_REPLICAS: "
		unclean    = "KAFKA_UNCLEAN_LEADER_ELECTION_ENABLE: "
		replicas   = "KAFKA_DEFAULT_REPLICATION_FACTOR: "
		brokerFile = "broker.properties\nprocess.roles=broker\nnode.id=1\nmin.insync.replicas=2"
	)
	for name, c := range map[string]struct {
		options  audit.Options
		files    []string
		expected []string
	}{
		"the controller omits min ISR": {files: formatCompose("4.1.0", "", minISR+"2"), expected: []string{
			"topic.min.insync.replicas=1@compose.yml:2", "compose.yml:2: a cluster created with Kafka 4.1 or later takes min.insync.replicas from this controller",
		}},
		"the brokers omit min ISR": {files: formatCompose("4.4.0", minISR+"2", ""), expected: []string{"topic.min.insync.replicas=2@compose.yml:2"}},
		"both omit min ISR":        {files: formatCompose("4.4.0", "", ""), expected: []string{"topic.min.insync.replicas=1@compose.yml:2", "!from this controller"}},
		"both have one min ISR":    {files: formatCompose("4.4.0", minISR+"2", minISR+"2"), expected: []string{"topic.min.insync.replicas=2@compose.yml:2", "!from this controller"}},
		"min ISR before 4.1":       {files: formatCompose("4.0.2", minISR+"1", minISR+"2"), expected: []string{"topic.min.insync.replicas=2@compose.yml:3"}},
		"the release is from --set": {
			options: newOptionsWithSetting("kafka.version", "3.9"), files: formatCompose("4.4.0", minISR+"2", ""), expected: []string{"topic.min.insync.replicas=1@default"},
		},
		"unclean election on the controller": {files: formatCompose("3.9.1", unclean+"true", unclean+"false"), expected: []string{"topic.unclean.leader.election.enable=true@compose.yml:2"}},
		"unclean election on the brokers":    {files: formatCompose("3.9.1", "", unclean+"true"), expected: []string{"topic.unclean.leader.election.enable=false@compose.yml:2"}},
		"the session timeout":                {files: formatCompose("4.4.0", "", "KAFKA_BROKER_SESSION_TIMEOUT_MS: 20000"), expected: []string{"broker.session.timeout.ms=9000@compose.yml:2"}},
		"a broker's key on the controller": {
			files: formatCompose("4.4.0", "KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1", ""), expected: []string{"offsets.topic.replication.factor=3@default"},
		},
		"the controller's lower replication factor": {files: formatCompose("4.4.0", replicas+"2", replicas+"3"), expected: []string{"topic.replication.factor=2@compose.yml:2", "depends on how a topic is created"}},
		"the brokers' lower replication factor":     {files: formatCompose("4.4.0", replicas+"3", replicas+"2"), expected: []string{"topic.replication.factor=2@compose.yml:3"}},
		"CreateTopics with the default": {
			files: append(formatCompose("4.4.0", "", replicas+"3"), "topic.properties\nreplication.factor=-1"), expected: []string{"topic.replication.factor=1@topic.properties:1"},
		},
		"controller.properties": {
			files: []string{brokerFile, "controller.properties\nnode.id=9\nprocess.roles=controller"}, expected: []string{"topic.min.insync.replicas=1@controller.properties:2"},
		},
		"no controller is given": {files: []string{brokerFile}, expected: []string{"topic.min.insync.replicas=2@broker.properties:3", "whose configuration is not given"}},
		"combined roles": {
			files: []string{"server.properties\nprocess.roles=broker,controller\nmin.insync.replicas=2"}, expected: []string{"topic.min.insync.replicas=2@server.properties:2", "!is not given"},
		},
	} {
		t.Run(name, func(t *testing.T) { requireDescription(t, c.options, c.files, c.expected...) })
	}
}

func TestStrimziStorage(t *testing.T) {
	const (
		kafka      = "kafka.yaml\napiVersion: kafka.strimzi.io/v1\nkind: Kafka\nspec:\n  kafka:\n    config: {min.insync.replicas: 2}\n    storage: "
		ephemeral  = "{type: ephemeral}"
		persistent = "{type: persistent-claim}"
	)
	formatPool := func(role, storage string) string {
		return role + ".yaml\napiVersion: kafka.strimzi.io/v1\nkind: KafkaNodePool\nspec:\n  replicas: 3\n  roles: [" + role + "]\n  storage: " + storage
	}
	for expected, files := range map[string][]string{
		"cluster.storage=ephemeral@kafka.yaml:6":  {kafka + ephemeral},
		"cluster.storage=ephemeral@broker.yaml:6": {kafka + persistent, formatPool("broker", ephemeral)},
		"cluster.storage=ephemeral@broker.yaml:8": {formatPool("broker", "\n    volumes:\n    - {id: 0, type: ephemeral}\n    type: jbod")},
		"cluster.storage=persistent@default":      {kafka + ephemeral, formatPool("broker", persistent)},
		// Strimzi gives spec.kafka.config to the controllers too.
		"topic.min.insync.replicas=2@kafka.yaml:5": {kafka + persistent, formatPool("broker", persistent), formatPool("controller", persistent)},
	} {
		t.Run(expected, func(t *testing.T) { requireDescription(t, audit.Options{}, files, expected) })
	}
	files := []string{formatPool("broker", persistent), formatPool("controller", ephemeral)}
	requireLoadError(t, files, "controller.yaml:6: the cluster's metadata is on ephemeral storage")
}

func TestReleaseIsReadFromFiles(t *testing.T) {
	formatService := func(image string) []string { return []string{"compose.yml\nservices: {k: {image: '" + image + "'}}"} }
	newest := config.NewestRelease().String()
	for image, expected := range map[string]string{
		"apache/kafka:3.9.1":                        "3.9.1",
		"apache/kafka:4.3.0@sha256:00":              "4.3.0",
		"bitnami/kafka:3.7.1-debian-12-r0":          "3.7.1",
		"example/kafka:2.13-3.6.1":                  "3.6.1",
		"quay.io/strimzi/kafka:0.45.0-kafka-3.9.0":  "3.9.0",
		"confluentinc/cp-kafka:7.9.1":               "3.9",
		"${REGISTRY}/cp-kafka:8.0.0":                "4.0",
		"apache/kafka:latest":                       newest,
		"registry.example:5000/apache/kafka-native": newest,
	} {
		t.Run(image, func(t *testing.T) {
			assumption := "the newest release that is modelled"
			if expected != newest {
				assumption = "!" + assumption
			}
			requireDescription(t, audit.Options{}, formatService(image), "kafka.version="+expected+"@compose.yml:1", assumption)
		})
	}
	for _, image := range []string{"confluentinc/cp-kafka:6.2.1", "apache/kafka:9.0.0", "apache/kafka@sha256:00", "bitnami/kafka:3", "debezium/kafka:3.0"} {
		t.Run(image, func(t *testing.T) {
			requireLoadError(t, formatService(image), "compose.yml:1: ", "--set kafka.version=RELEASE")
			requireDescription(t, newOptionsWithSetting("kafka.version", "3.8.1"), formatService(image), "kafka.version=3.8.1@--set")
		})
	}
	requireLoadError(t, formatService("apache/kafka:${TAG}"), "compose.yml:1: kafka.version: ${TAG} has no value")
	for expected, files := range map[string][]string{
		"so it gives no release":                {"compose.yml\nservices: {k: {image: '${IMAGE}', environment: {KAFKA_NODE_ID: 1}}}"},
		"kafka.version=4.2.1@kafka.yaml:3":      {"kafka.yaml\napiVersion: kafka.strimzi.io/v1\nkind: Kafka\nspec: {kafka: {version: 4.2.1}}"},
		"kafka.version=3.9@server.properties:2": {"server.properties\nbroker.id=1\nzookeeper.connect=z:2181"},
		"kafka.version=3.6@compose.yml:1":       append(formatService("confluentinc/cp-kafka:${KAFKA_VERSION}"), "tags.env\nKAFKA_VERSION=7.6.0"),
	} {
		t.Run(expected, func(t *testing.T) { requireDescription(t, audit.Options{}, files, expected) })
	}
}
