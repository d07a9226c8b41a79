package source

import (
	"regexp"
	"slices"

	"github.com/txnsim/txnsim/audit/internal/clients"
	"github.com/txnsim/txnsim/audit/internal/syntax"
	"github.com/txnsim/txnsim/internal/catalog"
	"github.com/txnsim/txnsim/model/config"
)

// kafkaConnect follows Worker.baseProducerConfigs, exactlyOnceSourceTaskProducerConfigs and baseConsumerConfigs of Kafka 4.4.
// Its producer is a source connector's, and its consumer a sink connector's.
var kafkaConnect = &framework{
	name: "Kafka Connect",
	signatures: []keySignature{newKeySignature(`^(connect\.|(spec\.)?config\.)?(connector\.class|(offset|config|status)\.storage\.(topic|file\.filename)|(key|value)\.converter)=|`+
		`^connect\.bootstrap\.servers=`, "", "")},
	overlaySignature: regexp.MustCompile(`^((spec\.)?config\.)?connector\.class=`),
	role:             producer,
	// The keys are bare, in variables, in the JSON of the REST API, or in one of Strimzi's resources.
	scopes: slices.Concat(listConnectScopes(""), listConnectScopes("connect."), listConnectScopes("config."), listConnectScopes("spec.config.")),
	rules: []rule{
		{when: condition{"connector.class": `.*\.mirror\.Mirror\w+`}, rejection: "this is MirrorMaker, whose settings the audit does not read"},
		{roles: producer, when: condition{"connector.class": sinkClass}, isSkipped: true},
		// Some source connectors have a key called topics too.
		{roles: producer, when: condition{"topics": isSet}, unless: condition{"connector.class": sourceClass}, isSkipped: true},
		{roles: consumer, when: condition{"connector.class": sourceClass}, isSkipped: true},
		{roles: producer, when: condition{"topics.regex": isSet}, isSkipped: true},
		{roles: consumer, when: condition{"connector.class": isSet, "topics": "", "topics.regex": ""}, unless: condition{"connector.class": sinkClass}, isSkipped: true},
		{
			roles: producer, pattern: "source-connector",
			defaults:          connectDefaults,
			forced:            config.Settings{clients.TransactionalID: ""},
			dependentDefaults: map[string]config.Settings{ExactlyOnceSourceKey + "=enabled": {clients.Idempotence: "true"}},
			assumption:        "The connector's source can be read again from any offset that it has reported.",
		},
		{roles: producer, when: condition{"connector.class": ""}, assumption: "No connector is given: assumed a source connector with no producer.override keys."},
		{roles: producer, when: condition{"exactly.once.support": "required"}, defaults: config.Settings{ExactlyOnceSourceKey: "enabled"}},
		{roles: producer, when: condition{"exactly.once.source.support": "enabled"}, forced: config.Settings{clients.Idempotence: "true"}},
		{roles: producer, when: condition{"transaction.boundary": "connector"}, assumption: "transaction.boundary=connector is simulated as poll."},
		{roles: producer, when: condition{"offset.storage.file.filename": isSet}, assumption: "The standalone worker is simulated as a distributed one, which exactly.once.source.support needs."},
		{roles: producer, when: condition{"offset.storage.replication.factor": "[12]"}, limit: newLimit(resendGuarantees, "the workers' offsets topic has fewer than three replicas")},
		{roles: producer, when: condition{"errors.tolerance": "all"}, limit: newLimit(lossGuarantees, "errors.tolerance=all skips a record that the producer has failed")},
		{
			roles: consumer, pattern: "consume", defaults: config.Settings{clients.AutoCommit: "false", clients.OffsetReset: "earliest"},
			assumption: "The sink connector has written each record when its offset is committed, and does not deduplicate.",
		},
	},
}

// connectDefaults are those of a source connector's producer, of the workers' group and of the reader of the output.
var connectDefaults = config.Settings{
	ExactlyOnceSourceKey: "disabled", clients.Idempotence: "false", clients.InFlight: "1", "producer.delivery.timeout.ms": maxInt32, "producer.max.block.ms": maxInt32,
	"consumer.session.timeout.ms": "10000", clients.Assignors: "cooperative-sticky",
	clients.OffsetReset: "earliest", clients.AutoCommit: "false", clients.Isolation: "read_committed",
}

const sinkClass, sourceClass = `.*Sink(Connector)?`, `.*Source(Connector)?`

// listConnectScopes returns the scopes of a worker and a connector whose keys are under prefix.
func listConnectScopes(prefix string) []scope {
	hasConnector := condition{"connector.class": isSet}
	return setRoot(prefix, []scope{
		{prefix: prefix, roles: both, isClosed: true, options: []string{"connector.class", "topics", "topics.regex", "errors.tolerance", "exactly.once.support"}},
		{prefix: prefix, roles: producer, isBaseOnly: true, isFixTarget: true,
			options: []string{"bootstrap.servers", "group.id", "offset.storage.topic", "offset.storage.file.filename", "offset.storage.replication.factor"},
			fields: []field{
				{"exactly.once.source.support", ExactlyOnceSourceKey, newValueMapper(map[string]string{"preparing": "disabled"})},
				{name: "offset.flush.interval.ms", key: "app.offset.flush.interval.ms"},
				{name: "session.timeout.ms", key: "consumer.session.timeout.ms"},
				{name: "heartbeat.interval.ms", key: "consumer.heartbeat.interval.ms"},
			}},
		{prefix: prefix, roles: producer, when: hasConnector, options: []string{"connector.class"}, fields: []field{
			{"transaction.boundary", "app.transaction.boundary", newValueMapper(map[string]string{"connector": "poll"})},
		}},
		{prefix: prefix, roles: consumer, when: hasConnector, options: []string{"connector.class"}},
		{prefix: prefix + "producer.", roles: producer, keyRoles: producer, isBaseOnly: true, isFixTarget: true},
		{prefix: prefix + "consumer.", roles: consumer, keyRoles: consumer, isBaseOnly: true, isFixTarget: true},
		{prefix: prefix + "producer.override.", roles: producer, keyRoles: producer, when: hasConnector, isFixTarget: true},
		{prefix: prefix + "consumer.override.", roles: consumer, keyRoles: consumer, when: hasConnector, isFixTarget: true},
		{prefix: prefix + "topic.creation.default.", roles: producer, keyRoles: catalog.Topic, when: hasConnector, isFixTarget: true},
	})
}

// readConnectResource adds the configuration of Strimzi's KafkaConnect or KafkaConnector d as a source.
func (r *reader) readConnectResource(file string, d syntax.Document) {
	id := file + "/" + d.Get("kind").Value + "/" + d.Get("metadata", "name").Value
	entries := listEntries(&syntax.File{Name: file, Format: syntax.YAML, EmbeddedName: id}, d.SelectSubtree("spec", "config"))
	// The operator adds this key, which identifies the resource as a worker or a connector.
	implied := entry{key: "offset.storage.topic", value: "connect-cluster-offsets", Location: Location{file, d.Get("kind").Line}, format: syntax.YAML, separator: ": "}
	if class := d.Get("spec", "class"); class.Line > 0 {
		implied.key, implied.value, implied.Line = "connector.class", class.Value, class.Line
	}
	entries = append([]entry{implied}, entries...)
	for i := range entries {
		entries[i].key = "spec.config." + entries[i].key
	}
	r.addFrameworkSource(id, entries, false)
}
