package timeline_test

import (
	"encoding/xml"
	"errors"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/app"
	"github.com/txnsim/txnsim/model/broker"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim"
)

func requireValue[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// loadCounterexample replays a written schedule from testdata.
func loadCounterexample(t testing.TB, name string) *txnsim.Counterexample {
	t.Helper()
	f := requireValue(txnsim.Load("testdata/" + name + ".yaml"))
	c := requireValue(f.Replay(f.Scenario)).Counterexample
	if c == nil {
		t.Fatalf("schedule %s: Counterexample is nil", name)
	}
	return c
}

func replayTimeline(s txnsim.Scenario, schedule txnsim.Schedule) *txnsim.Timeline {
	return requireValue(requireValue(requireValue(txnsim.New(s)).Replay(schedule)).Timeline())
}

func captureOutput(write func(io.Writer) error) string {
	var b strings.Builder
	if err := write(&b); err != nil {
		panic(err)
	}
	return b.String()
}

// parseDiagram parses a diagram as XML, and returns its text and the names of its elements.
func parseDiagram(t *testing.T, timeline *txnsim.Timeline) (content string, elements []string) {
	t.Helper()
	for d := xml.NewDecoder(strings.NewReader(captureOutput(timeline.WriteSVG))); ; {
		token, err := d.Token()
		if errors.Is(err, io.EOF) {
			return strings.Join(strings.Fields(content), " "), elements
		} else if err != nil {
			t.Fatal(err)
		}
		switch token := token.(type) {
		case xml.StartElement:
			elements = append(elements, token.Name.Local)
		case xml.CharData:
			content += string(token)
		}
	}
}

func TestLateEndTxnDiagramHasOnlyItsCauses(t *testing.T) {
	c := loadCounterexample(t, "late-end-txn")
	content, _ := parseDiagram(t, requireValue(c.Timeline()))
	for _, expected := range []string{
		`txn coordinator`, `EndTxn (COMMIT|ABORT), epoch \d+ \(sent \S+ ago\)`, `meant for transaction \d+, but ends`,
		`WriteTxnMarkers (COMMIT|ABORT) in events-`, `\S+s later`, regexp.QuoteMeta(c.Anomaly.Text),
	} {
		if !regexp.MustCompile(expected).MatchString(content) {
			t.Errorf("pattern %q does not match the diagram text %s", expected, content)
		}
	}
	if strings.Contains(content, "BrokerHeartbeat") || strings.Contains(content, "the outcomes diverge") {
		t.Errorf("the diagram has unrelated entries: %s", content)
	}

	fixed := replayTimeline(c.Scenario.Fixed(), c.Result.Schedule)
	content, _ = parseDiagram(t, requireValue(c.Timeline()).Beside(fixed))
	if strings.Count(content, "the outcomes diverge") != 2 || !strings.Contains(content, "with kafka.version=") || !strings.Contains(content, "This run keeps") {
		t.Errorf("expected 2 divergence marks, a title and a passing verdict in the comparison, got %s", content)
	}
	content, _ = parseDiagram(t, fixed.Beside(fixed))
	if strings.Contains(content, "the outcomes diverge") {
		t.Errorf("expected no divergence mark when comparing identical runs, got %s", content)
	}
}

func TestSaveWritesTheSamePageEveryTime(t *testing.T) {
	var pages []string
	for range 2 {
		c := loadCounterexample(t, "acks-one-failover")
		if err := c.Save(t.TempDir()); err != nil {
			t.Fatal(err)
		}
		if c.Page != strings.TrimSuffix(c.File, ".yaml")+".html" {
			t.Fatalf("File=%s and Page=%q, expected the same path with the extension .html", c.File, c.Page)
		}
		pages = append(pages, string(requireValue(os.ReadFile(c.Page))))
	}
	if pages[0] != pages[1] || !strings.Contains(pages[0], "VIOLATED no-loss") {
		t.Error("expected 2 identical pages that contain VIOLATED no-loss")
	}
}

const markup = "</script><img src=x onerror=\"document.title='ran'\">&amp;\x01"

// newMarkupTimeline returns the timeline of a run that panics, with markup in every user-supplied string.
func newMarkupTimeline() *txnsim.Timeline {
	deployWriter := func(d *app.Deployment) {
		d.Topics("events")
		d.Start("writer", 1, func(p *app.Process) error {
			producer := p.Producer(app.Settings{"transactional.id": markup})
			if err := producer.InitTransactions(); err != nil {
				return err
			}
			p.Logf("says %s", markup)
			p.Logf("says %s", strings.Repeat("é", 5000))
			panic(markup)
		})
	}
	s := txnsim.Scenario{Name: markup, About: markup, Protocol: app.Protocol{Name: "marked", Deploy: deployWriter}}
	return replayTimeline(s, txnsim.Schedule{Faults: []sim.Fault{{Kind: sim.Pause, Target: "broker-1", For: time.Millisecond}}})
}

func TestUserTextIsEscaped(t *testing.T) {
	content, elements := parseDiagram(t, newMarkupTimeline())
	if slices.Contains(elements, "img") || !strings.Contains(content, "says </script><img") {
		t.Errorf("got elements %v and text %s, expected escaped markup and no img element", elements, content)
	}
	if strings.Contains(captureOutput(newMarkupTimeline().WriteHTML), "<img") {
		t.Error("WriteHTML output contains an unescaped <img")
	}
}

func TestEveryFaultThatFiresIsDrawn(t *testing.T) {
	for i, name := range txnsim.Builtins() {
		if strings.HasPrefix(name, "failures/") {
			continue
		}
		s := requireValue(txnsim.New(txnsim.Builtin(name).With(txnsim.Settings{"faults": "harsh", "workload.records": "30"})))
		for seed := range 4 {
			report := requireValue(s.Replay(s.Schedules().Example(100*i + seed)))
			timeline := requireValue(report.Timeline())
			if got := strings.Count(captureOutput(timeline.WriteSVG), `class="note fault"`); int64(got) != report.Stats.FaultsFired {
				t.Errorf("%s, seed %d: %d faults fired, and %d are drawn", name, seed, report.Stats.FaultsFired, got)
			}
			if seed == 0 && !strings.Contains(captureOutput(timeline.WriteHTML), name) {
				t.Errorf("WriteHTML output does not contain the scenario name %s", name)
			}
		}
	}
}

// Tracing snapshots every broker. It must not change the run, or omit a state change.
func TestTracedStateMatchesTheFinalRead(t *testing.T) {
	s := requireValue(txnsim.New(txnsim.Builtin("produce")))
	for seed := range 15 {
		schedule := s.Schedules().Example(seed)
		traced := requireValue(s.Trace(schedule))
		if traced.Digest != requireValue(s.Run(schedule)).Digest {
			t.Fatalf("seed %d: Trace and Run returned different digests", seed)
		}
		logs, highWatermarks := map[[2]string][]*kafka.Batch{}, map[[2]string]int64{}
		for _, c := range traced.Trace.Changes {
			if r, ok := c.Snapshot.(broker.Replica); ok {
				key := [2]string{c.Node, r.String()}
				logs[key], highWatermarks[key] = append(logs[key][:r.RetainedBatchCount], r.AddedBatches...), r.HighWatermark
			}
		}
		for _, end := range traced.History.Ends {
			for _, node := range []string{"broker-1", "broker-2", "broker-3"} {
				key := [2]string{node, traced.History.Partitions[end.Partition].String()}
				if n := int64(len(kafka.CollectRecordIDs(logs[key]...))); n != end.HighWatermark || highWatermarks[key] != n {
					t.Fatalf("run %d: %v has %d records and high watermark %d, but the final reader found %d", seed, key, n, highWatermarks[key], end.HighWatermark)
				}
			}
		}
	}
}

// newLargeReport returns the replay of a run with at least 100,000 entries that are not idle.
func newLargeReport(t testing.TB) *txnsim.Report {
	s := txnsim.Builtin("consume-transform-produce").With(txnsim.Settings{"workload.records": "4500"})
	report := requireValue(requireValue(txnsim.New(s)).Replay(txnsim.Schedule{Faults: []sim.Fault{{Kind: sim.Crash, Target: "broker-1", At: 5 * time.Second, For: time.Second}}}))
	activeEntryCount := 0
	for _, e := range report.Replayed.Trace.Entries {
		if !e.Idle {
			activeEntryCount++
		}
	}
	if activeEntryCount < 100_000 {
		t.Fatalf("got %d non-idle entries, expected at least 100,000", activeEntryCount)
	}
	t.Logf("%d entries, of which %d are not idle", len(report.Replayed.Trace.Entries), activeEntryCount)
	return report
}

func BenchmarkWriteLargePage(b *testing.B) {
	timeline, size := requireValue(newLargeReport(b).Timeline()), 0
	for b.Loop() {
		size = len(captureOutput(timeline.WriteHTML))
	}
	b.ReportMetric(float64(size)/1e6, "MB")
}
