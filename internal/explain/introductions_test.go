package explain_test

import (
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/app"
	"github.com/txnsim/txnsim/internal/explain"
	"github.com/txnsim/txnsim/model/event"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/subject"
)

var recordListPattern = regexp.MustCompile(`\brecords? (\d+(?:, \d+)*)`)

// parseRecordIDs returns the record ids that rendered text names.
func parseRecordIDs(text string) (ids []int64) {
	for _, match := range recordListPattern.FindAllStringSubmatch(text, -1) {
		for number := range strings.SplitSeq(match[1], ", ") {
			id, _ := strconv.ParseInt(number, 10, 64) // the pattern matches only digits
			ids = append(ids, id)
		}
	}
	return ids
}

// listIntroducedIDs returns the records whose origin the line states.
func listIntroducedIDs(line explain.Line) []int64 {
	switch payload := line.Payload.(type) {
	case event.RecordSent:
		return []int64{payload.Record}
	case event.RecordInserted:
		return []int64{payload.Record}
	case event.RequestsReceived:
		return payload.Records
	case event.RecordsPolled:
		return payload.Records
	case event.RecordsSelected:
		return payload.Records
	case event.BatchAppended:
		return payload.Records
	default:
		return nil
	}
}

// checkRecordNames checks the rendered story: each record is first named by an introduction,
// is named by the same number in every line about it, and the anomaly names no other record.
func checkRecordNames(t *testing.T, c *txnsim.Counterexample) {
	t.Helper()
	isNamed := map[int64]bool{}
	for _, line := range c.Story {
		for _, id := range parseRecordIDs(line.Text) {
			if !isNamed[id] && !slices.Contains(listIntroducedIDs(line), id) {
				t.Errorf("record %d has no introduction before %q in\n%v", id, line.Text, c)
			}
			isNamed[id] = true
		}
	}
	for _, line := range c.Story {
		ids := parseRecordIDs(line.Text)
		hasCompleteList := len(ids) > 0 && len(ids) < kafka.MaxListedRecords
		for id := range isNamed {
			if hasCompleteList && slices.Contains(line.Subjects, subject.Record(id)) && !slices.Contains(ids, id) {
				t.Errorf("record %d is counted, and not named, in %q in\n%v", id, line.Text, c)
			}
		}
	}
	for _, id := range parseRecordIDs(c.Anomaly.Text) {
		if !isNamed[id] {
			t.Errorf("the anomaly names record %d, and no line does in\n%v", id, c)
		}
	}
}

func TestKnownFailuresIntroduceEveryRecord(t *testing.T) {
	paths, err := filepath.Glob("../../experiments/failures/testdata/*.yaml")
	if err != nil || len(paths) == 0 {
		t.Fatalf("found %d saved counterexamples, expected at least 1: %v", len(paths), err)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			saved, err := txnsim.Load(path)
			if err != nil {
				t.Fatal(err)
			}
			report, err := saved.Replay(saved.Scenario)
			if err != nil || report.Counterexample == nil {
				t.Fatalf("expected a counterexample: %v%v", report, err)
			}
			checkRecordNames(t, report.Counterexample)
		})
	}
}

func TestBrokenProtocolsIntroduceEveryRecord(t *testing.T) {
	scenarios := map[string]txnsim.Scenario{
		"early dedupe": newEarlyDedupeScenario(), "unflushed forward": newUnflushedForwardScenario(),
		"non-idempotent retry": newNonIdempotentRetryScenario(), "ignored error": newIgnoredErrorScenario(),
		"retried call": newRetriedCallScenario(), "tailer": newTailerScenario(),
		"presumed abort": newPresumedAbortScenario(), "shared id": newSharedIDScenario(),
		"logging": newLoggingScenario("skips %v"), "dual-write": txnsim.Builtin("dual-write"),
	}
	for _, variant := range []string{
		"consume app.commit=before", "consume-transform-produce app.rewind=false", "idempotent-consumer app.dedupe=none",
		"outbox app.relay=flag-first", "outbox app.dedupe=offset", "kafka-2pc app.keep=false", "checkpoint-sink app.restore=skip",
		"two-phase-commit app.recovery=none", "saga app.replay=redo", "saga app.replay=skip",
	} {
		name, setting, _ := strings.Cut(variant, " ")
		key, value, _ := strings.Cut(setting, "=")
		scenarios[variant] = txnsim.Builtin(name).With(app.Settings{key: value})
	}
	for _, name := range slices.Sorted(maps.Keys(scenarios)) {
		t.Run(name, func(t *testing.T) { checkRecordNames(t, exploreScenario(t, scenarios[name])) })
	}
}
