package audit_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/audit"
	"github.com/txnsim/txnsim/model/config"
)

const (
	durableCluster        = "node.id=1\ndefault.replication.factor=3\nmin.insync.replicas=2\n"
	idempotentProducer    = "acks=all\nenable.idempotence=true\n"
	transactionalProducer = idempotentProducer + "transactional.id=orders-1\n"
	committedConsumer     = "group.id=orders\nenable.auto.commit=false\nauto.offset.reset=earliest\nisolation.level=read_committed\n"
)

func listDefectNames(r *audit.Report) []string {
	var names []string
	for _, finding := range r.Defects {
		names = append(names, finding.Defect.Name)
	}
	return names
}

// runAudit audits files that are given as a name, a line feed and the text.
func runAudit(t *testing.T, options audit.Options, files ...string) *audit.Report {
	t.Helper()
	var paths []string
	for _, file := range files {
		name, text, _ := strings.Cut(file, "\n")
		paths = append(paths, writeTempFile(t, name, text))
	}
	return loadAudit(t, paths, options).Run(t.Context())
}

// defectScenario is a configuration in which defects violate a guarantee, on every affected release and client.
type defectScenario struct {
	defects []string
	app     string
	expect  txnsim.Guarantee
	set     txnsim.Settings
}

var defectScenarios = []defectScenario{
	{defects: []string{"stale-isr-expansion", "last-replica-standing", "forgotten-isr-expansion", "stale-follower-offset"}, app: "produce", expect: txnsim.NoLoss, set: txnsim.Settings{inFlight: "1"}},
	{defects: []string{"first-batch-overtaken", "restart-forgets-batches", "expiry-renumbers-batches", "deposed-leader-renumbers"}, app: "produce", expect: txnsim.ExactlyOnce},
	{defects: []string{"late-end-txn", "late-produce-joins-next", "late-marker", "skipped-marker", "coordinator-loads-unreplicated"}, app: "transactions", expect: txnsim.Atomic},
	{defects: []string{"hanging-transaction"}, app: "transactions", expect: txnsim.Live},
	{defects: []string{"refused-commit-drops-offset"}, app: "consume-transform-produce", expect: txnsim.ExactlyOnce},
	{defects: []string{"zombie-offset-commit"}, app: "consume-transform-produce", expect: txnsim.NoDuplicates},
	{defects: []string{"unstable-offset-fetch"}, app: "consume-transform-produce", expect: txnsim.NoDuplicates, set: txnsim.Settings{"consumer.isolation.level": "read_uncommitted", "app.reader": "none"}},
	{defects: []string{"lost-offset-commit", "stale-coordinator-rewind"}, app: "consume", expect: txnsim.Linearizable},
	{defects: []string{"false-truncation"}, app: "consume-transform-produce", expect: txnsim.NoDuplicates},
	{defects: []string{"rejoin-revives-zombie"}, app: "consume-transform-produce", expect: txnsim.NoDuplicates, set: txnsim.Settings{"consumer.group.protocol": "consumer", "app.group.metadata": "at-commit"}},
	{defects: []string{"late-heartbeat-orphan"}, app: "consume", expect: txnsim.NoLoss, set: txnsim.Settings{"consumer.group.protocol": "consumer"}},
	{defects: []string{"static-cooperative-orphan"}, app: "consume", expect: txnsim.NoLoss, set: txnsim.Settings{"consumer.partition.assignment.strategy": "cooperative-sticky", "consumer.group.instance.id": "a"}},
	{defects: []string{"stale-restore-target"}, app: "stream-processor", expect: txnsim.NoLoss, set: txnsim.Settings{"consumer.auto.offset.reset": "earliest"}},
	{defects: []string{"stale-restore-target"}, app: "source-connector", expect: txnsim.NoDuplicates},
}

func TestEveryModelledDefectHasScenario(t *testing.T) {
	for _, defect := range config.Defects() {
		isListed := slices.ContainsFunc(defectScenarios, func(e defectScenario) bool { return slices.Contains(e.defects, defect.Name) })
		for _, library := range config.Libraries() {
			affects := slices.ContainsFunc(config.Releases(), func(release config.Version) bool { return defect.AffectsRelease(release, library) })
			if affects && !isListed {
				t.Errorf("%s affects %s, and defectScenarios has no entry for it", defect.Name, library.Name)
			}
		}
	}
}

// listEmulatedClients returns the clients whose logic the model emulates.
func listEmulatedClients() []string {
	return slices.DeleteFunc(audit.Clients(), func(name string) bool { return name == "kafka-go" || name == "kafkajs" })
}

// getLibrary returns the value of kafka.client for a client of the audit.
func getLibrary(client string) config.Library {
	libraries := config.Libraries()
	index := slices.IndexFunc(libraries, func(library config.Library) bool { return library.Name == client })
	return libraries[max(index, 0)] // spring is java
}

// isAffected reports whether client has defect on release under the settings of e.
func (e defectScenario) isAffected(t *testing.T, name, client string, release config.Version) bool {
	defect, err := config.FindDefect(name)
	if err != nil {
		t.Fatal(err)
	}
	if name == "rejoin-revives-zombie" && client == "spring" {
		return false
	}
	if name == "unstable-offset-fetch" && e.set["consumer.isolation.level"] == "" {
		return false // committedConsumer is read_committed
	}
	return defect.AffectsRelease(release, getLibrary(client))
}

// selectReleases returns the first and the last of the affected and of the unaffected releases, for each defect of e.
func (e defectScenario) selectReleases(t *testing.T, client string) []config.Version {
	var selected []config.Version
	for _, name := range e.defects {
		byAffected := map[bool][]config.Version{}
		for _, release := range config.Releases() {
			isAffected := e.isAffected(t, name, client, release)
			byAffected[isAffected] = append(byAffected[isAffected], release)
		}
		for _, releases := range byAffected {
			selected = append(selected, releases[0], releases[len(releases)-1])
		}
	}
	slices.SortFunc(selected, config.Version.Compare)
	return slices.Compact(selected)
}

// By default each defect is audited on its last affected release, with the first client that has it. With -full
// Java is audited on every release, the other clients on selectReleases, and that default sample with 10 seeds.
// The other audits cycle through those seeds.
func TestAuditReportsExactlyTheApplicableDefects(t *testing.T) {
	const seedCount = 10
	auditCount := uint64(0)
	for _, e := range defectScenarios {
		sample := e.selectSample(t)
		for _, client := range listEmulatedClients() {
			releases := e.selectReleases(t, client)
			if client == "java" {
				releases = config.Releases()
			}
			for _, release := range releases {
				isSampled := sample[client+release.String()]
				canUseProtocol := getLibrary(client).ConsumerProtocol && release.Major >= 4
				if !*full && !isSampled || e.set["consumer.group.protocol"] != "" && !canUseProtocol {
					continue
				}
				repetitions := 1
				if *full && isSampled {
					repetitions = seedCount
				}
				for range repetitions {
					auditCount++
					seed := auditCount%seedCount + 1
					t.Run(fmt.Sprint(e.defects[0], "/", client, "/", release, "/", seed), func(t *testing.T) {
						t.Parallel()
						e.checkAudit(t, client, release, seed)
					})
				}
			}
		}
	}
	t.Logf("%d audits", auditCount)
}

// selectSample returns, as client+release keys, the last affected release of the first affected client for each defect of e.
func (e defectScenario) selectSample(t *testing.T) map[string]bool {
	sample := map[string]bool{}
	for _, name := range e.defects {
		key := ""
		for _, client := range slices.Backward(listEmulatedClients()) {
			for _, release := range config.Releases() {
				if e.isAffected(t, name, client, release) {
					key = client + release.String()
				}
			}
		}
		sample[key] = true
	}
	return sample
}

// checkAudit requires that the audit reports each defect of e that affects client on release, and none that does not.
func (e defectScenario) checkAudit(t *testing.T, client string, release config.Version, seed uint64) {
	settings := txnsim.Settings{"kafka.version": release.String(), "cluster.brokers": "3"}.With(e.set)
	options := audit.Options{App: e.app, Client: client, Set: settings, Expect: []txnsim.Guarantee{e.expect}, Runs: 2, Seed: seed, Workers: 1}
	files := []string{"server.properties\n" + durableCluster}
	if e.app != "consume" {
		files = append(files, "producer.properties\n"+idempotentProducer)
		if client == "sarama" {
			settings[inFlight] = "1"
		}
	}
	if strings.HasPrefix(e.app, "consume") {
		files = append(files, "consumer.properties\n"+committedConsumer)
	}
	// Other scenarios cover the other defects that apply. Any that does not apply stays unaccepted.
	for _, defect := range config.Defects() {
		if !slices.Contains(e.defects, defect.Name) && e.isAffected(t, defect.Name, client, release) {
			options.Accept = append(options.Accept, defect.Name)
		}
	}
	r := runAudit(t, options, files...)
	reported := listDefectNames(r)
	for _, name := range e.defects {
		if e.isAffected(t, name, client, release) && !slices.Contains(reported, name) {
			t.Errorf("reported defects = %v, expected them to include %s", reported, name)
		}
	}
	for _, finding := range r.Defects {
		if !e.isAffected(t, finding.Defect.Name, client, release) {
			t.Errorf("%s is reported, and does not apply", finding.Defect.Name)
		}
		if finding.Counterexample.Result.Keeps(finding.Guarantees[0]) != txnsim.Violated || r.Verdict != txnsim.Violated {
			t.Errorf("%s is reported without a violation", finding.Defect.Name)
		}
	}
}

func formatThreeBrokers(tag, controller, broker string) string {
	text := "compose.yaml\nservices:\n"
	if controller != "" {
		text += "  controller:\n    image: apache/kafka:" + tag + "\n    environment:\n" + controller
	}
	for id := range 3 {
		text += fmt.Sprintf("  kafka-%d:\n    image: apache/kafka:%s\n    environment:\n      KAFKA_NODE_ID: %[1]d\n      KAFKA_PROCESS_ROLES: %[3]s\n", id+1, tag, broker)
		text += "      KAFKA_DEFAULT_REPLICATION_FACTOR: 3\n      KAFKA_MIN_INSYNC_REPLICAS: 2\n"
	}
	return text
}

func TestVerdictsDoNotDependOnTheSeed(t *testing.T) {
	const ephemeralCluster = "kafka.yaml\napiVersion: kafka.strimzi.io/v1\nkind: Kafka\nspec:\n  kafka:\n    replicas: 3\n" +
		"    storage:\n      type: ephemeral\n    config:\n      default.replication.factor: 3\n      min.insync.replicas: 2\n"
	transactional := "producer.properties\n" + transactionalProducer
	for name, c := range map[string]struct {
		files              []string
		options            audit.Options
		guarantee          txnsim.Guarantee
		verdict            txnsim.Verdict
		includes, excludes []string
	}{
		"five requests in flight": {
			files: []string{"producer.properties\n" + idempotentProducer}, guarantee: order, verdict: txnsim.Violated,
			includes: []string{"first-batch-overtaken (KAFKA-15591)", "assumed Kafka 4.4.0"}, excludes: []string{"fix:", "kafka.fix."},
		},
		"one request in flight": {
			files: []string{"producer.properties\n" + idempotentProducer + "max.in.flight.requests.per.connection=1"}, guarantee: order, verdict: txnsim.OK,
			includes: []string{"no probe reached under these settings: forgotten-isr-expansion, stale-follower-offset, first-batch-overtaken"},
		},
		"franz-go ignores one request in flight": {
			files: []string{"producer.properties\nmax.in.flight.requests.per.connection=1"}, options: audit.Options{Client: "franz-go"}, guarantee: duplicates, verdict: txnsim.Violated,
			includes: []string{"kgo.StopProducerOnDataLossDetected()", "per.connection=5"}, excludes: []string{"per.connection=1"},
		},
		"librdkafka's expiry with one request in flight": {
			files: []string{"producer.conf\n" + idempotentProducer + "max.in.flight=1"}, options: audit.Options{Client: "librdkafka"}, guarantee: duplicates, verdict: txnsim.Violated,
			includes: []string{"message.timeout.ms=0"}, excludes: []string{"avoid it: set " + inFlight},
		},
		"librdkafka's implicit acknowledgement": {
			files: []string{"producer.conf\n" + idempotentProducer}, options: audit.Options{Client: "librdkafka"}, guarantee: loss, verdict: txnsim.Violated,
			includes: []string{"first-batch-overtaken (KAFKA-15591) violates no-loss"},
		},
		"librdkafka with no expiry": {
			files: []string{"producer.conf\n" + idempotentProducer + "max.in.flight=1\nmessage.timeout.ms=0"}, options: audit.Options{Client: "librdkafka"}, guarantee: duplicates, verdict: txnsim.OK,
			includes: []string{"no batch expires"},
		},
		"a fix that exposes defects": {
			files: []string{"producer.properties\nacks=all\nenable.idempotence=false\nretries=5"}, options: audit.Options{Runs: 60}, guarantee: duplicates, verdict: txnsim.Violated,
			includes: []string{"fix: enable.idempotence=true", "exposed to Kafka's first-batch-overtaken, restart-forgets-batches"},
		},
		"transaction protocol v1": {
			files: []string{formatThreeBrokers("3.9.1", "", "broker,controller"), transactional}, guarantee: atomic, verdict: txnsim.Violated,
			includes: []string{"Kafka 3.9.1.", "late-end-txn (KAFKA-17754) violates atomic\n  fixed in: 4.0.0"},
		},
		"a client without protocol v2": {
			files: []string{transactional}, options: audit.Options{Client: "librdkafka", Set: txnsim.Settings{"kafka.version": "4.2"}}, guarantee: atomic, verdict: txnsim.Violated,
			includes: []string{"(KAFKA-17754) violates atomic\n  fixed in: no release, with the librdkafka client"}, excludes: []string{"run Kafka"},
		},
		"sarama has no protocol v2": {
			files: []string{transactional + "max.in.flight.requests.per.connection=1"}, options: audit.Options{Client: "sarama"}, guarantee: atomic, verdict: txnsim.Violated,
			includes: []string{"(KAFKA-17754) violates atomic\n  fixed in: no release, with the sarama client"}, excludes: []string{"run Kafka"},
		},
		"the tag latest": {
			files: []string{formatThreeBrokers("latest", "", "broker,controller"), transactional}, guarantee: atomic, verdict: txnsim.Violated,
			includes: []string{"Kafka 4.4.0.", "skipped-marker (KAFKA-20734)"},
		},
		"a dedicated controller": {
			files: []string{formatThreeBrokers("4.2.0", "      KAFKA_NODE_ID: 9\n      KAFKA_PROCESS_ROLES: controller\n", "broker")}, guarantee: loss, verdict: txnsim.Violated,
			includes: []string{"fix: KAFKA_MIN_INSYNC_REPLICAS: 2  (add to ", "on the controller)"},
		},
		"ephemeral storage": {
			files: []string{ephemeralCluster}, guarantee: loss, verdict: txnsim.Violated,
			includes: []string{"fix: type: persistent-claim", "kafka.yaml:7)"},
		},
		"an offsets topic below its minimum ISR": {
			files:   []string{"server.properties\n" + durableCluster + "offsets.topic.replication.factor=1", "consumer.properties\n" + committedConsumer},
			options: audit.Options{Set: txnsim.Settings{"kafka.version": "3.6", "faults": "none", "workload.records": "4"}}, guarantee: txnsim.Live, verdict: txnsim.Violated,
			includes: []string{"fix: offsets.topic.replication.factor=3"},
		},
		"an uncommitted reader of the loop": {
			files:   []string{transactional, "consumer.properties\ngroup.id=orders\nauto.offset.reset=earliest"},
			options: audit.Options{App: "consume-transform-produce"}, guarantee: atomic, verdict: txnsim.Violated,
			includes: []string{"fix: isolation.level=read_committed", "--set app.rewind=committed"},
		},
		"an uncommitted reader of a sink": {
			files:   []string{transactional, "consumer.properties\ngroup.id=orders\nauto.offset.reset=earliest"},
			options: audit.Options{App: "checkpoint-sink"}, guarantee: atomic, verdict: txnsim.Violated,
			includes: []string{"fix: isolation.level=read_committed"},
		},
		"an assumed producer": {
			files: []string{"consumer.properties\n" + committedConsumer}, guarantee: order, verdict: txnsim.OK,
			includes: []string{"none of the idempotent producer's defects"}, excludes: []string{"first-batch-overtaken"},
		},
		"transactions that all time out": {
			files:   []string{transactional + "transaction.timeout.ms=1000"},
			options: audit.Options{Set: txnsim.Settings{"app.processing.ms": "30000", "workload.records": "8", "faults": "none"}}, guarantee: atomic, verdict: txnsim.Unknown,
			includes: []string{"In doubt:", "committed"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			seeds := []uint64{2}
			if *full {
				seeds = []uint64{1, 2, 3, 4, 5, 6, 7, 8, 9, 10}
			}
			options := c.options
			options.Runs = max(options.Runs, 4)
			options.Expect = []txnsim.Guarantee{c.guarantee}
			for _, options.Seed = range seeds {
				r := runAudit(t, options, c.files...)
				text := r.String()
				joinWords := func(text string) string { return strings.Join(strings.Fields(text), " ") } // the report wraps its lines
				isIncluded := func(part string) bool { return strings.Contains(joinWords(text), joinWords(part)) }
				isMissing := func(part string) bool { return !isIncluded(part) }
				if r.Verdict != c.verdict || slices.ContainsFunc(c.includes, isMissing) || slices.ContainsFunc(c.excludes, isIncluded) {
					t.Fatalf("expected %s, with %q and without %q:\n%s", c.verdict, c.includes, c.excludes, text)
				}
			}
		})
	}
}

// Spring's listener container always has a rebalance listener, which avoids the defect.
func TestRejoinRevivesZombieIsNotReportedForSpring(t *testing.T) {
	index := slices.IndexFunc(defectScenarios, func(s defectScenario) bool { return slices.Contains(s.defects, "rejoin-revives-zombie") })
	scenario := defectScenarios[index]
	for _, release := range slices.Backward(config.Releases()) {
		if scenario.isAffected(t, "rejoin-revives-zombie", "java", release) {
			scenario.checkAudit(t, "spring", release, 1)
			return
		}
	}
	t.Fatal("rejoin-revives-zombie affects no release with the Java client")
}

func TestDefectsInJSONAndSavedFiles(t *testing.T) {
	options := audit.Options{Runs: 5, Accept: []string{"restart-forgets-batches"}, Expect: []txnsim.Guarantee{duplicates, order}}
	r := runAudit(t, options, "producer.properties\n"+idempotentProducer+"linger.ms=7")
	checkOutput(t, r)
	var decoded struct {
		Version    string            `json:"kafka_version"`
		Accepted   []string          `json:"accepted_defects"`
		NonDefault map[string]string `json:"non_default_settings"`
		Violations []struct{ Counterexample struct{ Defect, File string } }
	}
	text, err := json.Marshal(r)
	if err != nil {
		t.Fatal(err)
	}
	err = json.Unmarshal(text, &decoded)
	if err != nil {
		t.Fatal(err)
	}
	hasSetup := decoded.Version == "4.4.0" && slices.Equal(decoded.Accepted, options.Accept) && decoded.NonDefault["producer.linger.ms"] == "7"
	if !hasSetup || len(decoded.Violations) != 2 || slices.Contains(listDefectNames(r), options.Accept[0]) {
		t.Fatal(string(text))
	}
	for _, violation := range decoded.Violations {
		file, err := txnsim.Load(violation.Counterexample.File)
		if err != nil {
			t.Fatal(err)
		}
		if violation.Counterexample.Defect != "first-batch-overtaken" || !slices.Contains(file.Scenario.Accept, options.Accept[0]) {
			t.Errorf("defect %q, and the file accepts %v", violation.Counterexample.Defect, file.Scenario.Accept)
		}
	}
}

func TestControlCharactersAreEscaped(t *testing.T) {
	path := writeTempFile(t, "p\x1b[2J.properties", "acks=1\n")
	text := loadAudit(t, []string{path}, audit.Options{}).Describe().String()
	if strings.Contains(text, "\x1b") || !strings.Contains(text, `p\x1b[2J.properties`) {
		t.Errorf("report = %q, expected the ESC in the file name to be escaped", text)
	}
}
