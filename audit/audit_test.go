package audit_test

import (
	"context"
	"encoding/json"
	"flag"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/audit"
)

var full = flag.Bool("full", false, "audit every configuration with the default number of runs, and every defect on every release with 10 seeds")

// secret is the value of every password in testdata.
const secret = "example-secret"

// configuration is a set of files in testdata, and the expected result of their audit.
type configuration struct {
	files   string
	options audit.Options
	// client and apps are what the audit is expected to infer.
	client, apps string
	// fixes has, for each violated guarantee, the keys or the pattern of the expected fix.
	fixes map[txnsim.Guarantee]string
	// defects has the expected defects of Kafka, in the order of config.Defects.
	defects string
	// optionalViolations lists guarantees whose violation is too rare for a search to find reliably.
	// For one that is in fixes too, the fix may have additional changes.
	optionalViolations []txnsim.Guarantee
	// needsFullSearch is set if a violation takes hundreds of runs to find, so that only -full searches for it.
	needsFullSearch bool
	// isRedundant is set if another configuration or test has nearly the same effective settings, so that only -full searches this one.
	isRedundant bool
}

type fixes = map[txnsim.Guarantee]string

const (
	loss, duplicates, order, atomic, linearizable = txnsim.NoLoss, txnsim.NoDuplicates, txnsim.Ordered, txnsim.Atomic, txnsim.Linearizable

	acks, idempotence  = "producer.acks", "producer.enable.idempotence"
	inFlight           = "producer.max.in.flight.requests.per.connection"
	dedupe             = "idempotent-consumer"
	pipelineDefects    = "first-batch-overtaken restart-forgets-batches expiry-renumbers-batches"
	transactionDefects = "skipped-marker coordinator-loads-unreplicated"
	staleOffsets       = "stale-coordinator-rewind"
	// Almost every configuration has these defects, so they accept them. TestAuditReportsExactlyTheApplicableDefects covers them.
	replicationDefects = "forgotten-isr-expansion stale-follower-offset deposed-leader-renumbers"
	// read_uncommitted violates atomic in the probe of skipped-marker, with or without that defect.
	uncommittedDefects = "coordinator-loads-unreplicated stale-coordinator-rewind false-truncation"
	transformApps      = "transactions consume-transform-produce"
)

var (
	leaderOnlyFixes  = fixes{loss: acks, duplicates: acks, order: acks, linearizable: acks}
	idempotenceFixes = fixes{duplicates: idempotence, order: idempotence}
	// A broker that loses records also loses their producer state.
	violationsAfterLoss = []txnsim.Guarantee{duplicates, order}
	deduplicationFixes  = fixes{duplicates: dedupe}
)

func expectLossFix(keys string) fixes { return fixes{loss: keys, linearizable: keys} }

var configurations = []configuration{
	{files: "java/producer.properties", client: "java", defects: pipelineDefects, apps: "produce"},
	{files: "java/producer.properties java/server.properties", defects: pipelineDefects, client: "java", apps: "produce", isRedundant: true},
	{files: "java/fast-producer.properties", client: "java", apps: "produce", fixes: leaderOnlyFixes},
	{files: "java/metrics-producer.properties", client: "java", apps: "produce", fixes: fixes{loss: acks, order: acks}, needsFullSearch: true},
	{files: "java/retrying-producer.properties", client: "java", apps: "produce", fixes: idempotenceFixes},
	{files: "java/serial-producer.properties", client: "java", apps: "produce", fixes: fixes{duplicates: idempotence}},
	{files: "java/wide-producer.properties", client: "java", apps: "produce", fixes: fixes{duplicates: inFlight, order: inFlight}},
	{files: "java/old-producer.properties", client: "java", apps: "produce", fixes: fixes{loss: acks, linearizable: acks, duplicates: acks + " " + idempotence}},
	{files: "java/producer.properties java/lax-server.properties", defects: pipelineDefects, client: "java", apps: "produce", fixes: expectLossFix("broker.min.insync.replicas"), needsFullSearch: true},
	{files: "java/producer.properties java/unclean-server.properties", defects: pipelineDefects, client: "java", apps: "produce", fixes: expectLossFix("broker.unclean.leader.election.enable"), needsFullSearch: true},
	{files: "java/topic.properties", defects: pipelineDefects, client: "java", apps: "produce", fixes: expectLossFix("topic.replication.factor"), optionalViolations: violationsAfterLoss},
	{files: "java/transactional-producer.properties", defects: transactionDefects, client: "java", apps: "transactions", isRedundant: true},
	{files: "java/transactional-producer.properties java/consumer.properties", defects: uncommittedDefects, client: "java", apps: transformApps, fixes: fixes{atomic: "consumer.isolation.level"}},
	{files: "java/transactional-producer.properties java/committed-consumer.properties", defects: transactionDefects + " " + staleOffsets + " false-truncation", client: "java", apps: transformApps, isRedundant: true},
	{files: "java/consumer.properties", client: "java", defects: staleOffsets, apps: "consume", fixes: deduplicationFixes},
	{files: "java/default-consumer.properties", defects: staleOffsets, client: "java", apps: "consume", fixes: fixes{loss: "consumer.auto.offset.reset", duplicates: dedupe}, needsFullSearch: true},
	{files: "java/consumer.properties", options: audit.Options{App: dedupe}, defects: staleOffsets, client: "java", apps: dedupe},
	{files: "java/producer.properties", options: audit.Options{App: "dual-write", Expect: []txnsim.Guarantee{atomic}}, client: "java", apps: "dual-write", defects: transactionDefects, fixes: fixes{atomic: "outbox"}},

	{files: "spring/producer/application.yml", client: "spring", apps: "produce", fixes: leaderOnlyFixes, isRedundant: true},
	{files: "spring/listener/application.yml", defects: staleOffsets, client: "spring", apps: "consume", fixes: deduplicationFixes, isRedundant: true},
	{files: "spring/exactly-once/application.properties java/server.properties", defects: transactionDefects + " " + staleOffsets + " false-truncation", client: "spring", apps: transformApps},
	{files: "spring/uncommitted/application.yml", defects: uncommittedDefects, client: "spring", apps: transformApps, fixes: fixes{atomic: "consumer.isolation.level"}, isRedundant: true},
	{files: "spring/profiles/application.yml", client: "spring", apps: "produce", fixes: idempotenceFixes, isRedundant: true},
	{files: "spring/profiles/application.yml", options: audit.Options{Profiles: []string{"prod"}}, defects: pipelineDefects, client: "spring", apps: "produce", isRedundant: true},

	{files: "librdkafka/producer.conf", client: "librdkafka", apps: "produce", fixes: idempotenceFixes},
	{files: "librdkafka/idempotent-producer.conf", defects: "first-batch-overtaken expiry-renumbers-batches", client: "librdkafka", apps: "produce", isRedundant: true},
	{
		files: "librdkafka/consumer.conf", defects: staleOffsets, client: "librdkafka", apps: "consume", needsFullSearch: true,
		fixes: fixes{loss: "consumer.enable.auto.offset.store", order: "consumer.enable.auto.offset.store", duplicates: dedupe},
	},
	{files: "librdkafka/storing-consumer.json", defects: staleOffsets, client: "librdkafka", apps: "consume", fixes: deduplicationFixes},

	{
		files: "go/producer.env", options: audit.Options{Client: "sarama"}, client: "sarama", apps: "produce",
		fixes: fixes{loss: acks, linearizable: acks, order: acks + " " + idempotence + " " + inFlight, duplicates: acks + " " + idempotence + " " + inFlight},
	},
	{files: "go/sarama.yaml", client: "sarama", apps: "produce"},
	{files: "go/consumer.yaml", options: audit.Options{Client: "sarama"}, defects: staleOffsets, client: "sarama", apps: "consume", fixes: fixes{loss: "consumer.auto.offset.reset", duplicates: dedupe}, optionalViolations: []txnsim.Guarantee{order}, needsFullSearch: true},
	{files: "go/producer.env", options: audit.Options{Client: "franz-go"}, defects: "restart-forgets-batches", client: "franz-go", apps: "produce"},
	{files: "go/consumer.yaml", options: audit.Options{Client: "franz-go"}, defects: staleOffsets, client: "franz-go", apps: "consume", fixes: deduplicationFixes, isRedundant: true},

	{files: "compose/single/compose.yaml", defects: pipelineDefects, client: "java", apps: "produce", fixes: expectLossFix("broker.min.insync.replicas broker.default.replication.factor cluster.brokers"), optionalViolations: violationsAfterLoss, needsFullSearch: true},
	{files: "compose/cluster/compose.yaml", client: "spring", apps: "produce", fixes: idempotenceFixes, isRedundant: true},
	{files: "compose/broker.env", defects: pipelineDefects, client: "java", apps: "produce", fixes: expectLossFix("broker.unclean.leader.election.enable"), needsFullSearch: true},

	{files: "strimzi/kafka.yaml strimzi/topics.yaml", client: "java", defects: pipelineDefects, apps: "produce", fixes: expectLossFix("topic.min.insync.replicas"), optionalViolations: violationsAfterLoss, needsFullSearch: true},
	{files: "strimzi/kafka.yaml strimzi/topics.yaml", options: audit.Options{Topic: "orders"}, defects: pipelineDefects, client: "java", apps: "produce", isRedundant: true},
	{files: "strimzi/kafka-3.9.yaml", client: "java", apps: "produce", defects: "last-replica-standing " + pipelineDefects, isRedundant: true},
	{files: "strimzi/kafka-4.4.yaml java/transactional-producer.properties", client: "java", apps: "transactions", defects: transactionDefects, isRedundant: true},
}

func (c configuration) formatName() string {
	o := c.options
	return strings.Join(strings.Fields(strings.Join(append([]string{c.files, o.App, o.Client, o.Topic}, o.Profiles...), " ")), ",")
}

func (c configuration) listPaths() (paths []string) {
	for file := range strings.FieldsSeq(c.files) {
		paths = append(paths, filepath.Join("testdata", file))
	}
	return paths
}

func loadAudit(t testing.TB, files []string, o audit.Options) *audit.Audit {
	t.Helper()
	a, err := audit.Load(files, o)
	if err != nil {
		t.Fatal(err)
	}
	return a
}

func TestVerdictsAndFixes(t *testing.T) {
	for _, c := range configurations {
		t.Run(c.formatName(), func(t *testing.T) {
			t.Parallel()
			o := c.options
			if d := loadAudit(t, c.listPaths(), o).Describe(); d.Client != c.client || strings.Join(d.Apps, " ") != c.apps {
				t.Errorf("inferred client %q and apps %q, expected %q and %q", d.Client, d.Apps, c.client, c.apps)
			}
			// Without -full, the run count increases only until the expected fixes are found.
			runs := []int{20, 80, 320, audit.DefaultRuns}
			o.Seed = 1
			o.Accept = strings.Fields(replicationDefects)
			if *full {
				runs = runs[3:]
			} else if c.needsFullSearch || c.isRedundant {
				checkOutput(t, loadAudit(t, c.listPaths(), o).Describe())
				return
			}
			var r *audit.Report
			for _, o.Runs = range runs {
				r = loadAudit(t, c.listPaths(), o).Run(t.Context())
				if maps.Equal(c.collectFixes(r), c.fixes) {
					break
				}
			}
			t.Logf("%d runs each, %d in all, in %v", o.Runs, r.Runs, r.Wall)
			expectsOK := c.fixes == nil && c.defects == ""
			hasWrongVerdict := c.optionalViolations == nil && (r.Verdict == txnsim.OK) != expectsOK
			if !maps.Equal(c.collectFixes(r), c.fixes) || hasWrongVerdict {
				t.Fatalf("fixes = %q, expected %q:\n%v", c.collectFixes(r), c.fixes, r)
			}
			if reported := strings.Join(listDefectNames(r), " "); reported != c.defects {
				t.Errorf("reported the defects %q, expected %q", reported, c.defects)
			}
			o.Accept = r.ListDefectsToAccept()
			if r.Verdict == txnsim.Violated && !slices.ContainsFunc(r.Findings, audit.Finding.IsCausedBySettings) {
				accepted := loadAudit(t, c.listPaths(), o).Run(t.Context())
				if accepted.Verdict != txnsim.OK {
					t.Errorf("the audit does not pass with its own --accept:\n%v", accepted)
				}
			}
			for _, f := range r.Findings {
				o.Expect = nil
				for _, other := range r.Findings {
					if f.Fix != nil && formatFixKeys(other.Fix) == formatFixKeys(f.Fix) {
						o.Expect = append(o.Expect, other.Guarantee)
					}
				}
				if o.Expect != nil && o.Expect[0] == f.Guarantee {
					checkFix(t, c.listPaths(), o, f.Fix)
				}
			}
			checkOutput(t, r)
		})
	}
}

// collectFixes returns the fix for each violation in r that the settings cause, in the form of c.fixes.
func (c configuration) collectFixes(r *audit.Report) fixes {
	actual := fixes{}
	for _, f := range r.Findings {
		expectedFix, isExpected := c.fixes[f.Guarantee]
		isOptional := slices.Contains(c.optionalViolations, f.Guarantee) && f.Fix != nil
		isDefectOnly := f.Verdict == txnsim.Violated && !f.IsCausedBySettings()
		if f.Verdict == txnsim.OK || isDefectOnly || isOptional && !isExpected {
			continue
		}
		if isOptional && strings.Contains(formatFixKeys(f.Fix), expectedFix) {
			actual[f.Guarantee] = expectedFix
		} else {
			actual[f.Guarantee] = formatFixKeys(f.Fix)
		}
	}
	return actual
}

// formatFixKeys returns the pattern and the keys of fix, separated by spaces.
func formatFixKeys(fix *audit.Fix) string {
	if fix == nil {
		return "nothing"
	}
	words := strings.Fields(fix.App)
	for _, c := range fix.Changes {
		words = append(words, c.Key)
	}
	return strings.Join(words, " ")
}

// checkFix requires that an audit with fix passes. It appends Change.Text to a key=value file, and uses Options.Set otherwise.
func checkFix(t *testing.T, files []string, o audit.Options, fix *audit.Fix) {
	t.Helper()
	files = slices.Clone(files)
	o.Set = txnsim.Settings{}
	o.Accept = slices.Concat(o.Accept, fix.ExposedDefects)
	if fix.App != "" {
		o.App = fix.App
	}
	originals := slices.Clone(files)
	for _, c := range fix.Changes {
		index := slices.Index(originals, c.File)
		if index < 0 || !strings.Contains(c.Text, "=") || strings.HasSuffix(c.File, ".yaml") {
			o.Set[c.Key] = c.Value
			continue
		}
		files[index] = writeTempFile(t, filepath.Base(c.File), readFile(t, files[index])+c.Text+"\n")
	}
	r := loadAudit(t, files, o).Run(t.Context())
	if r.Verdict != txnsim.OK {
		t.Errorf("verdict = %s with the fix for %s, %v, expected ok:\n%v", r.Verdict, o.Expect, fix, r)
	}
}

// checkOutput requires that the text, the JSON and the saved files of r have no secret, and that each counterexample replays.
func checkOutput(t *testing.T, r *audit.Report) {
	t.Helper()
	dir := t.TempDir()
	if err := r.Save(dir); err != nil {
		t.Fatal(err)
	}
	asJSON, err := json.Marshal(r)
	if err != nil {
		t.Fatal(err)
	}
	printed := r.String() + string(asJSON)
	if strings.Contains(strings.ToLower(strings.ReplaceAll(printed, dir, "")), "safe") {
		t.Errorf("the report contains the word \"safe\":\n%v", r)
	}
	saved, _ := filepath.Glob(filepath.Join(dir, "*"))
	for _, file := range saved {
		printed += readFile(t, file)
	}
	if strings.Contains(printed, secret) {
		t.Errorf("the output contains the secret %q", secret)
	}
	for _, f := range r.Findings {
		if f.Counterexample == nil {
			continue
		}
		file, err := txnsim.Load(f.Counterexample.File)
		if err != nil {
			t.Fatal(err)
		}
		replayed, err := file.Replay(file.Scenario)
		if err != nil || replayed.Guarantees[f.Guarantee] != txnsim.Violated || len(f.Counterexample.Story) == 0 {
			t.Errorf("the counterexample of %s has no story, or does not replay: %v, %v", f.Guarantee, replayed, err)
		}
		if f.Fix != nil && f.Fix.App == "" {
			replayed, err = file.Replay(file.Scenario.Fixed())
			// A fix can expose a defect of Kafka to the same schedule, or remove the trigger of one of its faults.
			isDefect := err == nil && replayed.Counterexample != nil && replayed.Counterexample.Defect != nil
			if err != nil || replayed.Verdict == txnsim.Violated && !isDefect {
				t.Errorf("the counterexample of %s still fails with its fix applied: %v, %v", f.Guarantee, replayed, err)
			}
		}
	}
}

func TestTheReportDoesNotDependOnWorkers(t *testing.T) {
	var reports []string
	for _, workers := range []int{1, 3} {
		o := audit.Options{Runs: 20, Workers: workers, Expect: []txnsim.Guarantee{duplicates}}
		r := loadAudit(t, []string{"testdata/java/retrying-producer.properties"}, o).Run(t.Context())
		r.Wall = 0
		text, _ := json.Marshal(r)
		reports = append(reports, string(text))
	}
	if reports[0] != reports[1] {
		t.Errorf("the report with Workers=1:\n%s\ndiffers from that with Workers=3:\n%s", reports[0], reports[1])
	}
}

func TestAnInterruptedAuditIsUndecided(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	r := loadAudit(t, []string{"testdata/java/producer.properties"}, audit.Options{Accept: strings.Fields(pipelineDefects + " " + replicationDefects), Progress: func(int) { cancel() }}).Run(ctx)
	if r.Verdict != txnsim.Unknown || !r.Interrupted || strings.Contains(r.String(), "none found") {
		t.Errorf("expected an interrupted report with the verdict unknown, got:\n%v", r)
	}
}

func readFile(t testing.TB, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}

func writeTempFile(t *testing.T, name, text string) string {
	t.Helper()
	return writeFile(t, t.TempDir(), name, text)
}

func writeFile(t *testing.T, dir, name, text string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}
