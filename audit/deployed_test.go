package audit_test

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/audit"
)

// deployment is a set of files in testdata/deployed, and what their audit is expected to report.
type deployment struct {
	files   string
	options audit.Options
	// expected is as in requireDescription.
	expected []string
	// fix, if not empty, is the expected fix for guarantee, whose default is no-loss.
	fix       string
	guarantee txnsim.Guarantee
}

var deployments = []deployment{
	{files: "log/service.log", expected: []string{"producer metrics (service.log:5)", "producer invoices (service.log:17)", "consumer consumer-billing-1, consumer consumer-billing-2 ("}},
	{files: "log/service.log", options: audit.Options{Select: "metrics"}, fix: "acks = all  (service.log:6)", expected: []string{"producer.acks=1@service.log:6", "retries=2147483647@default", "Pattern: produce"}},
	{files: "log/service.log", options: audit.Options{Select: "invoices"}, expected: []string{"producer.acks=all@service.log:18", "per.connection=1@service.log:22"}},
	{files: "log/service.log", options: audit.Options{Select: "billing-2"}, expected: []string{"group.protocol=consumer@service.log:31", "Pattern: consume"}},
	{files: "log/compose.log", expected: []string{
		"producer.acks=0@compose.log:2", "kafka.version=3.8@compose.log:15", "topic.min.insync.replicas=2@compose.log:8", "topic.retention.ms=86400000@", "election.enable=false@default",
	}},
	{files: "log/streams.log", expected: []string{"Pattern: stream-processor", "guarantee=exactly_once_v2@streams.log:6", "app.standby=true@", "linger.ms=30@", "max.poll.records=70@"}},
	{files: "describe/topics.txt", expected: []string{`"metrics" is audited`, "topic.replication.factor=1@topics.txt:5", "topic.min.insync.replicas=1@", "offsets.topic.replication.factor=2@topics.txt:6"}},
	{files: "describe/topics.txt", options: audit.Options{Topic: "invoices"}, expected: []string{"topic.replication.factor=3@topics.txt:1", "topic.min.insync.replicas=2@topics.txt:1"}},
	{files: "describe/configs.txt", expected: []string{"topic.min.insync.replicas=1@configs.txt:2", "topic.unclean.leader.election.enable=true@configs.txt:4"}},
	{files: "quarkus/application.properties", fix: "mp.messaging.outgoing.invoices-out.acks=all  (add to application.properties)", expected: []string{
		"producer.acks=1@default", "producer.linger.ms=20@application.properties:4", "enable.auto.commit=false@default", "reset=earliest@application.properties:11",
	}},
	{files: "quarkus/application.properties", options: audit.Options{Profiles: []string{"dev"}}, expected: []string{"producer.acks=0@application.properties:7", "linger.ms=10@"}},
	{files: "cloud-stream/application.yml", fix: "spring.cloud.stream.binders.events.environment.spring.cloud.stream.kafka.binder.required-acks: all  (application.yml:9)", expected: []string{
		"producer.acks=0@application.yml:9", "max.poll.records=9@", "enable.auto.commit=false@default", "reset=earliest@default", "topic.replication.factor=3@application.yml:21",
	}},
	{files: "micronaut/application.yml", options: audit.Options{Select: "default"}, expected: []string{"producer.acks=1@application.yml:10", "producer.retries=9@"}},
	{files: "micronaut/application.yml", options: audit.Options{Select: "invoices"}, expected: []string{"producer.acks=all@default", "producer.retries=9@", "linger.ms=3@"}},
	{files: "dotnet/appsettings.json", expected: []string{"Client: librdkafka", "producer.acks=1@appsettings.json:5", "reset=earliest@appsettings.json:9"}},
	{files: "kubernetes/billing.yaml", fix: "spring.kafka.producer.acks=all  (billing.yaml:7)", expected: []string{"producer.acks=0@billing.yaml:7", "retries=4@billing.yaml:8", "linger.ms=8@billing.yaml:18"}},
	{files: "kubernetes/broker.yaml", expected: []string{"cluster.brokers=3@", "kafka.version=4.1.1@broker.yaml:11", "topic.min.insync.replicas=2@broker.yaml:17", "storage=ephemeral@"}},
	{files: "helm/values.yaml", options: audit.Options{Accept: []string{"last-replica-standing"}}, expected: []string{
		"cluster.brokers=3@values.yaml:8", "kafka.version=3.8.1@values.yaml:3", "topic.replication.factor=3@values.yaml:10", "topic.min.insync.replicas=1@default",
	}},
	{files: "terraform/main.tf", fix: "replication_factor = 3  (main.tf:21)", expected: []string{`"metrics" is audited`, "topic.replication.factor=1@main.tf:21", "topic.min.insync.replicas=2@main.tf:22"}},
	{files: "terraform/main.tf", options: audit.Options{Topic: "invoices"}, expected: []string{"topic.replication.factor=3@", "topic.retention.ms=86400000@"}},
	{files: "flink/job.sql", options: audit.Options{Select: "invoices"}, fix: "'properties.acks' = 'all'  (job.sql:5)", expected: []string{"producer.acks=1@job.sql:5", "Pattern: produce"}},
	{files: "flink/job.sql", options: audit.Options{Select: "orders"}, expected: []string{"reset=latest@default", "Flink overrides auto.offset.reset"}},
	{files: "streams/streams.properties", guarantee: duplicates, fix: "processing.guarantee=exactly_once_v2  (add to streams.properties)", expected: []string{
		"Pattern: stream-processor", "guarantee=at_least_once@default", "reset=earliest@default", "max.poll.records=7@streams.properties:4", "enable.auto.commit=false@default",
	}},
	{files: "connect/worker.properties connect/connector.json", guarantee: duplicates, fix: "exactly.once.source.support=enabled  (add to worker.properties)", expected: []string{
		"Pattern: source-connector", "enable.idempotence=false@default", "per.connection=1@default", "linger.ms=3@connector.json:8", "batch.size=16384@default", "reset=earliest@default",
	}},
}

// readFiles returns the files of d in the form that describeFiles takes, each transformed.
func (d deployment) readFiles(t *testing.T, transform func(name, text string) string) (files []string) {
	for file := range strings.FieldsSeq(d.files) {
		files = append(files, filepath.Base(file)+"\n"+transform(file, readFile(t, filepath.Join("testdata", "deployed", file))))
	}
	return files
}

func keepText(_, text string) string { return text }

func (d deployment) formatName() string {
	return strings.TrimSpace(fmt.Sprint(d.files, " ", d.options.Select, d.options.Topic, strings.Join(d.options.Profiles, "")))
}

func TestDeployedFilesGiveEffectiveSettings(t *testing.T) {
	for _, d := range deployments {
		t.Run(d.formatName(), func(t *testing.T) {
			requireDescription(t, d.options, d.readFiles(t, keepText), append(d.expected, "!"+secret)...)
		})
	}
}

func TestDeployedFilesGetFixesInTheirOwnSyntax(t *testing.T) {
	for _, d := range deployments {
		if d.fix == "" {
			continue
		}
		t.Run(d.formatName(), func(t *testing.T) {
			options := d.options
			options.Seed, options.Accept, options.Expect = 1, listAllDefects(), []txnsim.Guarantee{loss}
			if d.guarantee != "" {
				options.Expect[0] = d.guarantee
			}
			names := writeFiles(t, d.readFiles(t, keepText)...)
			var r *audit.Report
			// The run count increases only until the violation is found.
			for _, options.Runs = range []int{10, 40, 160, 640} {
				r = loadAudit(t, names, options).Run(t.Context())
				if strings.Contains(r.String(), ": "+d.fix) {
					checkOutput(t, r)
					return
				}
			}
			t.Errorf("expected the fix %q:\n%v", d.fix, r)
		})
	}
}

// deployedVariants are the transformations that apply to every format, with that format's comments.
var deployedVariants = map[string]func(name, text string) string{
	"CRLF": variants["CRLF"], "BOM": variants["BOM"], "UTF-16": variants["UTF-16"], "no last newline": variants["no last newline"],
	"blank lines": newReplacer(`\n`, "\n\n"),
	"comment lines": func(name, text string) string {
		marker := map[string]string{".sql": "--", ".json": "//"}[filepath.Ext(name)]
		if marker == "" {
			marker = "#"
		}
		return regexp.MustCompile(`(?m)^([ \t]*)(\S.*[^|\n])$`).ReplaceAllString(text, "$1"+marker+" acks = 0\n$1$2")
	},
	"upper-case values": func(_, text string) string {
		return regexp.MustCompile(`\b(earliest|false|true|null|smallrye-kafka|exactly_once_v2|Leader|latest-offset)\b`).ReplaceAllStringFunc(text, strings.ToUpper)
	},
	"upper-case keys": func(_, text string) string {
		return regexp.MustCompile(`\b(required-acks|Configs|ReplicationFactor|replicaCount|extraConfig|mp\.messaging|connector|processing\.guarantee)\b`).ReplaceAllStringFunc(text, strings.ToUpper)
	},
}

func TestDeployedFileVariantsParseIdentically(t *testing.T) {
	summarizeVariant := func(t *testing.T, d deployment, transform func(name, text string) string) (summary map[string]string) {
		t.Run("load", func(t *testing.T) {
			r := loadAudit(t, writeFiles(t, d.readFiles(t, transform)...), d.options).Describe()
			summary = summarizeInputs(r)
			summary["parts"] = fmt.Sprint(len(r.Parts))
		})
		return summary
	}
	for _, d := range deployments {
		t.Run(d.formatName(), func(t *testing.T) {
			expected := summarizeVariant(t, d, keepText)
			for name, transform := range deployedVariants {
				actual := summarizeVariant(t, d, transform)
				if !maps.Equal(actual, expected) {
					maps.DeleteFunc(actual, func(key, value string) bool { return expected[key] == value })
					t.Errorf("with %s, these settings differ from those of the original files: %v", name, actual)
				}
			}
		})
	}
}

func TestFrameworkRules(t *testing.T) {
	const (
		props   = "application.properties\n"
		binder  = "spring.cloud.stream.kafka.binder."
		channel = props + "mp.messaging.outgoing.a-b.connector=smallrye-kafka\n"
		worker  = "worker.properties\nbootstrap.servers=k\noffset.storage.topic=offsets\n"
	)
	for name, c := range map[string]struct{ files, expected []string }{
		"a variable overrides a channel": {[]string{channel + "mp.messaging.outgoing.a-b.acks=all", "a.env\nMP_MESSAGING_OUTGOING_A_B_ACKS=0"}, []string{"producer.acks=0@a.env:1", "!other clients"}},
		"a profile's file":               {[]string{"application-prod.properties\nkafka.acks=0", channel + "kafka.acks=all"}, []string{"producer.acks=0@application-prod.properties:1", "!other clients"}},
		"a transactional channel":        {[]string{channel + "mp.messaging.outgoing.a-b.transactional.id=x"}, []string{"Pattern: transactions", "producer.acks=all@default"}},
		"a key that a channel ignores":   {[]string{channel + "mp.messaging.outgoing.a-b.enable-idempotence=true"}, []string{"enable.idempotence=false@default", "has no effect"}},
		"Spring Boot overrides required-acks": {
			[]string{props + binder + "required-acks=all\nspring.kafka.properties.acks=0"}, []string{"producer.acks=0@application.properties:2"},
		},
		"a transactional binder ignores its bindings": {
			[]string{props + binder + "transaction.transaction-id-prefix=x\n" + binder + "required-acks=all\nspring.cloud.stream.kafka.bindings.a.producer.configuration.acks=0"},
			[]string{"Pattern: transactions", "producer.acks=all@"},
		},
		"an anonymous binding": {[]string{props + binder + "brokers=k\nspring.cloud.stream.bindings.a-in-0.destination=a"}, []string{"reset=latest@default", "Pattern: consume"}},
		"Spring Boot's Streams": {
			[]string{props + "spring.kafka.streams.application-id=a\nspring.kafka.streams.properties.processing.guarantee=exactly_once_v2"},
			[]string{"Pattern: stream-processor", "transaction.timeout.ms=10000@default", "isolation.level=read_committed@default", "commit.interval.ms=100@default"},
		},
		"Streams in variables": {
			[]string{"a.env\nKAFKA_APPLICATION_ID=a\nKAFKA_DEFAULT_KEY_SERDE=b\nKAFKA_RESTORE_CONSUMER_MAX_POLL_RECORDS=1\nKAFKA_ACKS=1"},
			[]string{"Pattern: stream-processor", "producer.acks=1@", "max.poll.records=1000@default"},
		},
		"no key shows a role": {[]string{props + "micronaut.application.name=a\nkafka.bootstrap.servers=k"}, []string{"Pattern: consume", "assumed that there are both"}},
		"a chart's extra resources": {
			[]string{"values.yaml\nlisteners.client.protocol: SSL\nextraDeploy:\n- |\n  apiVersion: v1\n  kind: Pod\n  spec:\n    containers:\n    - env: [{name: KAFKA_ACKS, value: '0'}]"},
			[]string{"producer.acks=0@values.yaml:8"},
		},
		"Quarkus's Streams":      {[]string{props + "quarkus.kafka-streams.topics=a\nkafka-streams.producer.acks=1"}, []string{"Pattern: stream-processor", "producer.acks=1@", "!SmallRye"}},
		"Micronaut's Streams":    {[]string{props + "micronaut.application.name=a\nkafka.streams.counts.acks=1"}, []string{"Pattern: stream-processor", "producer.acks=1@"}},
		"an exactly-once worker": {[]string{worker + "exactly.once.source.support=enabled\nproducer.enable.idempotence=false"}, []string{"enable.idempotence=true@default", "Kafka Connect overrides"}},
		"a sink connector": {
			[]string{worker + "consumer.max.poll.records=7", "sink.properties\nconnector.class=FileStreamSink\ntopics=a"},
			[]string{"Pattern: consume", "max.poll.records=7@", "reset=earliest@default", "!source-connector"},
		},
		"a worker in Compose": {[]string{"compose.yml\nservices: {c: {environment: {CONNECT_BOOTSTRAP_SERVERS: k, CONNECT_PRODUCER_ACKS: 1}}}"}, []string{"source-connector", "producer.acks=1@"}},
		"Strimzi's connector": {
			[]string{"c.yaml\napiVersion: kafka.strimzi.io/v1\nkind: KafkaConnector\nspec: {class: a.Source, config: {producer.override.acks: 1}}"}, []string{"source-connector", "producer.acks=1@c.yaml:3"},
		},
		"an exactly-once Flink sink": {
			[]string{"job.yaml\nsink: {type: kafka, delivery-guarantee: exactly-once, properties.bootstrap.servers: k}\nsource: {type: mysql}"},
			[]string{"Pattern: checkpoint-sink", "producer.transaction.timeout.ms=3600000@default"},
		},
		"an early chart": {[]string{"values.yaml\nreplicaCount: 3\ndefaultReplicationFactor: 2"}, []string{"topic.replication.factor=2@values.yaml:2", "offsets.topic.replication.factor=1@"}},
		"a chart's dedicated controllers": {
			[]string{"values.yaml\ncontroller: {controllerOnly: true}\nbroker:\n  replicaCount: 3\n  overrideConfiguration: {min.insync.replicas: 2}\nimage: {tag: 4.1.0}"},
			[]string{"topic.min.insync.replicas=1@", "takes min.insync.replicas from this controller"},
		},
		"a chart's topics": {
			[]string{"values.yaml\nlisteners.client.protocol: SSL\nprovisioning: {enabled: true, topics: [{name: a}]}"}, []string{"topic.replication.factor=1@"},
		},
		"Terraform's inputs": {
			[]string{"a.tf\nresource \"kafka_topic\" \"a\" {\n  replication_factor = var.n\n}", "a.tfvars\nn = 2"}, []string{"topic.replication.factor=2@a.tf:2"},
		},
		"a description overrides a file": {
			[]string{"topic.properties\nreplication.factor=3", "out.txt\nTopic:a\tPartitionCount:1\tReplicationFactor:2\tConfigs:"}, []string{"topic.replication.factor=2@out.txt:1"},
		},
		"client 3.0.0": {[]string{"a.log\nProducerConfig values:\n\tacks = all\n\tenable.idempotence = true\nINFO Kafka version: 3.0.0"}, []string{"enable.idempotence=false@", "KAFKA-13598"}},
		".NET's environments": {
			[]string{"appsettings.Production.json\n{\"Kafka\": {\"Acks\": \"None\"}}", "appsettings.json\n{\"Kafka\": {\"Acks\": \"All\"}}"}, []string{"producer.acks=0@"},
		},
	} {
		t.Run(name, func(t *testing.T) { requireDescription(t, audit.Options{}, c.files, c.expected...) })
	}
}

func TestUnresolvedDeploymentsAreRejected(t *testing.T) {
	const topic = "a.tf\nresource \"kafka_topic\" \"a\" {\n"
	const pod = "a.yaml\napiVersion: v1\nkind: Pod\nspec:\n  containers:\n  - "
	for expected, file := range map[string]string{
		"a.tf:2: replication.factor: this Terraform expression has no value": topic + "replication_factor = try(var.n, 3)\n}",
		"a.tf:3: this topic's config has no value":                           topic + "replication_factor = 3\nconfig = var.config\n}",
		"a.tf:1: this kafka_topic has no instances":                          topic + "for_each = {}\n}",
		"a.tf:5: replication.factor: this Terraform expression":              topic + "replication_factor = 3\n}\nresource \"kafka_topic\" \"b\" {\nreplication_factor = var.n\n}",
		"a.tf:2: invalid Terraform":                                          topic + "password = \"" + secret + "\n}",
		"a.yaml:5: acks: ${KAFKA_ACKS} has no value":                         pod + "env: [{name: KAFKA_ACKS, valueFrom: {secretKeyRef: {name: a, key: b}}}]",
		"a.yaml:5: the ConfigMap of this envFrom is not given":               pod + "{envFrom: [configMapRef: {name: a}], env: [{name: KAFKA_ACKS, value: all}]}",
		"a.yaml:3: in this value, a.yml: ":                                   "a.yaml\napiVersion: v1\nkind: ConfigMap\ndata: {a.yml: 'acks: a: " + secret + "'}",
		"a.log: no ProducerConfig":                                           "a.log\nAdminClientConfig values:\n\tpassword = " + secret,
		"share groups are not modelled":                                      "application.properties\nkafka.bootstrap.servers=k\nmp.messaging.incoming.a.share-group.enabled=true",
		"this is MirrorMaker":                                                "a.properties\nconnector.class=org.apache.kafka.connect.mirror.MirrorSourceConnector",
	} {
		t.Run(expected, func(t *testing.T) { requireLoadError(t, []string{file}, expected) })
	}
}

func TestClientsThatDifferHaveSeparateVerdicts(t *testing.T) {
	options := audit.Options{Runs: 20, Seed: 1, Accept: listAllDefects(), Expect: []txnsim.Guarantee{loss}}
	const log = "a.log\nProducerConfig values:\n\tacks = -1\n\tenable.idempotence = true\nProducerConfig values:\n\tacks = 0\n\tenable.idempotence = false"
	r := runAudit(t, options, log)
	checkOutput(t, r)
	text, err := json.Marshal(r)
	if err != nil {
		t.Fatal(err)
	}
	var decoded struct {
		Verdict string
		Clients []struct{ Verdict string }
	}
	if err := json.Unmarshal(text, &decoded); err != nil {
		t.Fatal(err)
	}
	if actual := fmt.Sprint(decoded); actual != "{violated [{ok} {violated}]}" {
		t.Errorf("verdicts = %s, expected only the second client to be violated:\n%v", actual, r)
	}
}

func TestUnmodelledRetryLogicIsUndecided(t *testing.T) {
	for client, c := range map[string]struct {
		file      string
		guarantee txnsim.Guarantee
	}{
		"sarama":   {"p.properties\nacks=all\nmax.in.flight.requests.per.connection=1", order},
		"kafka-go": {"p.properties\nacks=all", order},
		"kafkajs":  {"p.properties\nenable.idempotence=true", duplicates},
		"java":     {"application.properties\nmp.messaging.outgoing.a.connector=smallrye-kafka\nkafka.acks=all", duplicates},
	} {
		t.Run(client, func(t *testing.T) {
			options := audit.Options{Client: client, Runs: 2, Accept: listAllDefects(), Expect: []txnsim.Guarantee{c.guarantee}, Set: txnsim.Settings{"faults": "none"}}
			r := runAudit(t, options, c.file)
			if r.Verdict != txnsim.Unknown || !strings.Contains(r.String(), "servicetest") {
				t.Errorf("expected the verdict unknown and a reference to servicetest:\n%v", r)
			}
		})
	}
}

func TestKafkaGoAndKafkaJSHaveTheirOwnDefaults(t *testing.T) {
	files := []string{"a.properties\nlinger.ms=1\ngroup.id=g"}
	requireDescription(t, audit.Options{Client: "kafka-go"}, files, "producer.acks=0@default", "producer.retries=9@default", "app.commit=before@", "reset=earliest@default")
	requireDescription(t, audit.Options{Client: "kafkajs"}, files, "enable.idempotence=false@default", "producer.retries=5@default", "isolation.level=read_committed@default")
}

func TestReportWithFourViolationsFitsOnOneScreen(t *testing.T) {
	const maxLines = 30
	names := writeFiles(t, "p.properties\nacks=1")
	var r *audit.Report
	countViolations := func() int {
		return len(slices.DeleteFunc(slices.Clone(r.Findings), func(f audit.Finding) bool { return !f.IsCausedBySettings() }))
	}
	for runs := 20; runs <= 1280 && (r == nil || countViolations() < 4); runs *= 2 {
		r = loadAudit(t, names, audit.Options{Runs: runs, Seed: 1}).Run(t.Context())
	}
	if err := r.Save("txnsim-out"); err != nil {
		t.Fatal(err)
	}
	text := r.String()
	if countViolations() != 4 || strings.Count(text, "\n") > maxLines || strings.Count(text, "txnsim replay") != 4 {
		t.Errorf("expected 4 violations, each with a replay command, in at most %d lines:\n%s", maxLines, text)
	}
	if story := r.Findings[0].Counterexample.Story[0]; !strings.Contains(r.FormatWithStories(), fmt.Sprint(story)) {
		t.Errorf("FormatWithStories lacks the line %q", story)
	}
}

// The log has a new client name every 256 KiB. Nothing may be allocated for its other lines, so the total allocation bounds the memory.
func TestLargeLogIsReadInConstantMemory(t *testing.T) {
	const logBytes = 100 << 20
	filler := strings.Repeat("2026-03-02 08:00:00.100  INFO 7 --- [main] com.example.Billing : processed an invoice "+strings.Repeat("x", 170)+"\n", 1024)
	file, err := os.Create(filepath.Join(t.TempDir(), "large.log"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	for i := range logBytes / len(filler) {
		if _, err := io.WriteString(file, filler+fmt.Sprintf("ProducerConfig values:\n\tacks = 1\n\tclient.id = producer-%d\n", i)); err != nil {
			t.Fatal(err)
		}
	}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	r := loadAudit(t, []string{file.Name()}, audit.Options{}).Describe()
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated > logBytes/2 || r.Settings[acks].Value != "1" {
		t.Errorf("allocated %d bytes for a log of %d, and read acks=%s, expected 1", allocated, logBytes, r.Settings[acks].Value)
	}
}
