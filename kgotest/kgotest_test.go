//go:build synctests

package kgotest

import (
	"context"
	"flag"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/checker"
	"github.com/txnsim/txnsim/checker/historyfile"
	"github.com/txnsim/txnsim/sim"
)

var runCount = flag.Int("runs", 10, "schedules for each correct service")

// modifyService returns a copy of s with change applied.
func modifyService(s Service, change func(*Service)) Service {
	change(&s)
	return s
}

func TestCorrectServicesPassWithoutGoroutineLeaks(t *testing.T) {
	copyEvenRecords := func(in *kgo.Record) []*kgo.Record { return copyRecord(in)[:1-parseRecordNumber(in)%2] }
	copyWithAudit := func(in *kgo.Record) []*kgo.Record {
		return append(copyRecord(in), &kgo.Record{Topic: "audit", Value: in.Value}, &kgo.Record{Topic: "out", Value: []byte("not counted")})
	}
	zstd := func(ctx context.Context, in Instance) error { // kgo mutates this option, so clients must not share it
		return copier{options: []kgo.Opt{kgo.ProducerBatchCompression(kgo.ZstdCompression())}}.runInstance(ctx, in)
	}
	for name, s := range map[string]Service{
		"every guarantee":   modifyService(copier{}.newService(), func(s *Service) { s.Expect = checker.Guarantees() }),
		"transaction v1":    modifyService(copier{}.newService(), func(s *Service) { s.Settings["kafka.version"] = "3.9" }),
		"consumer protocol": copier{options: []kgo.Opt{kgo.ServerSideBalancer()}}.newService(),
		"zstd":              modifyService(copier{}.newService(), func(s *Service) { s.Run = zstd }),
		"a filter":          modifyService(copier{outputs: copyEvenRecords}.newService(), func(s *Service) { s.Skips = func(n int) bool { return n%2 == 1 } }),
		"two outputs":       modifyService(copier{outputs: copyWithAudit}.newService(), func(s *Service) { s.Outputs = []string{"out", "audit"} }),
		"plain input": modifyService(copier{options: []kgo.Opt{kgo.FetchIsolationLevel(kgo.ReadUncommitted())}}.newService(),
			func(s *Service) { s.Settings["app.input"] = "plain" }),
		"headers": modifyService(copier{}.newService(), func(s *Service) {
			s.Record = func(n int) *kgo.Record {
				return &kgo.Record{Headers: []kgo.RecordHeader{{Key: "n", Value: []byte(strconv.Itoa(n))}}}
			}
			s.Source = func(r *kgo.Record) int { return parseRecordNumber(&kgo.Record{Value: r.Headers[0].Value}) }
		}),
	} {
		t.Run(name, func(t *testing.T) {
			report := Explore(t, s, txnsim.Options{Runs: *runCount})
			if report.Verdict != txnsim.OK || report.Stats.FaultsFired == 0 {
				t.Fatalf("expected fired faults and no violation, got %v", report)
			}
			all := make([]byte, 1<<20)
			all = all[:runtime.Stack(all, true)]
			if strings.Contains(string(all), "synctest bubble") {
				t.Fatalf("goroutines leaked from the synctest bubble:\n%s", all)
			}
		})
	}
}

func TestIncorrectServicesYieldAnomalies(t *testing.T) {
	newServiceWithOverride := func(n int, outputs func(*kgo.Record) []*kgo.Record) Service {
		return copier{outputs: func(in *kgo.Record) []*kgo.Record {
			if parseRecordNumber(in) == n {
				return outputs(in)
			}
			return copyRecord(in)
		}}.newService()
	}
	idleService := modifyService(copier{}.newService(), func(s *Service) {
		s.Run = func(ctx context.Context, _ Instance) error {
			<-ctx.Done()
			return nil
		}
	})
	for _, c := range []struct {
		name    string
		service Service
		kind    checker.Kind
		text    string
	}{
		{"omits an output", newServiceWithOverride(7, func(*kgo.Record) []*kgo.Record { return nil }), checker.Unprocessed, `record 7 (in-`},
		{"duplicates an output", newServiceWithOverride(7, func(in *kgo.Record) []*kgo.Record { return append(copyRecord(in), copyRecord(in)...) }), checker.DuplicateEffect, "record 7 (in-"},
		{"output without input", newServiceWithOverride(7, func(*kgo.Record) []*kgo.Record { return copyRecord(kgo.StringRecord("999")) }), checker.Unprocessed, "no such input has been fed"},
		{"does not skip", modifyService(copier{}.newService(), func(s *Service) { s.Skips = func(n int) bool { return n == 7 } }), txnsim.BrokenInvariant, "Skips returns true"},
		{"panics", newServiceWithOverride(7, func(*kgo.Record) []*kgo.Record { panic("injected") }), txnsim.Panicked, "panicked: injected"},
		{"is idle", idleService, checker.Unprocessed, "never processed it"},
		{"cannot start", copier{options: []kgo.Opt{kgo.ConsumerGroup("")}}.newService(), checker.Stalled, "missing required group"},
	} {
		t.Run(c.name, func(t *testing.T) {
			c.service.Settings["faults"] = "none"
			report := Explore(t, c.service, txnsim.Options{Runs: 1})
			if report.Verdict != txnsim.Violated || report.Counterexample.Anomaly.Kind != c.kind ||
				!slices.ContainsFunc(report.Counterexample.Result.Anomalies, func(a checker.Anomaly) bool { return strings.Contains(a.Text, c.text) }) {
				t.Errorf("expected %s and %q, got %v", c.kind, c.text, report)
			}
			t.Log(report)
		})
	}
	t.Run("no output is undecided", func(t *testing.T) {
		idleService.Expect = []txnsim.Guarantee{txnsim.NoDuplicates}
		report := Explore(t, idleService, txnsim.Options{Runs: 1})
		if report.Verdict != txnsim.Unknown {
			t.Errorf("expected an undecided verdict, got %v", report)
		}
		requireFailure(t, func() { Play(t, idleService) }, "wrote no output")
	})
}

// observeIncarnations injects a fault of kind at 8 s into one instance, and returns the result of observe for
// each incarnation. Play fails the test if the fault does not fire.
func observeIncarnations(t *testing.T, kind sim.FaultKind, observe func(ctx context.Context, in Instance) string) (observations []string) {
	t.Helper()
	var mu sync.Mutex
	s := modifyService(copier{}.newService(), func(s *Service) { s.Settings["workload.consumers"] = "1" })
	s.Run = func(ctx context.Context, in Instance) error {
		var watcher sync.WaitGroup
		defer watcher.Wait()
		watcher.Go(func() {
			startTime := time.Since(time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)).Round(time.Second)
			text := fmt.Sprintf("%s at %v: %s", in.Name, startTime, observe(ctx, in))
			mu.Lock()
			defer mu.Unlock()
			observations = append(observations, text)
		})
		return copier{}.runInstance(ctx, in)
	}
	Play(t, s, sim.Fault{Kind: kind, Target: "service-1", At: 8 * time.Second, For: 5 * time.Second})
	return observations
}

func TestInstancesAreKilledStoppedAndReplaced(t *testing.T) {
	pingTwice := func(in Instance, waitBetweenPings func()) string {
		client, err := kgo.NewClient(in.Options...)
		if err == nil {
			defer client.Close()
			err = client.Ping(context.Background())
		}
		if err != nil {
			return err.Error()
		}
		waitBetweenPings()
		if client.Ping(context.Background()) != nil {
			return "disconnected"
		}
		return "connected at " + time.Now().UTC().Round(time.Second).Format("5") + "s"
	}
	pingAfterShutdown := func(ctx context.Context, in Instance) string { return pingTwice(in, func() { <-ctx.Done() }) }
	pingAfterDelay := func(_ context.Context, in Instance) string {
		return pingTwice(in, func() { time.Sleep(9 * time.Second) })
	}
	for _, c := range []struct {
		kind     sim.FaultKind
		observe  func(context.Context, Instance) string
		expected []string
	}{
		{sim.Crash, pingAfterShutdown, []string{"service-1 at 0s: disconnected", "service-1 at 13s: disconnected"}},
		{sim.Restart, pingAfterShutdown, []string{"service-1 at 0s: connected at 8s", "service-1 at 13s: disconnected"}},
		{sim.Pause, pingAfterDelay, []string{"service-1 at 0s: connected at 13s"}},
		{sim.Twin, pingAfterDelay, []string{"service-1 at 0s: connected at 13s", "service-1 at 8s: "}},
	} {
		observations := observeIncarnations(t, c.kind, c.observe)
		for _, expected := range c.expected {
			if !slices.ContainsFunc(observations, func(s string) bool { return strings.HasPrefix(s, expected) }) {
				t.Errorf("after a %s, expected %q among %q", c.kind, expected, observations)
			}
		}
	}
}

func TestFailureIsSavedAndReplayedFirst(t *testing.T) {
	dir := t.TempDir()
	// Each instance has its own group, so any join duplicates every output, in any order of goroutines.
	s := modifyService(copier{}.newService(), func(s *Service) {
		s.Settings["workload.consumers"] = "1"
		s.Settings["faults"] = "join"
		s.Run = func(ctx context.Context, in Instance) error {
			return copier{options: []kgo.Opt{kgo.ConsumerGroup(in.Name)}}.runInstance(ctx, in)
		}
	})
	requireFailureInDirectory(t, dir, func() { Check(t, s) }, "VIOLATED no-duplicates", " ! ", "Replay is not exact", "Saved as testdata")
	saved, _ := filepath.Glob(filepath.Join(dir, "testdata", "txnsim", t.Name(), "*.history.jsonl"))
	if len(saved) != 1 {
		t.Fatalf("got the saved histories %v, expected 1", saved)
	}
	file, err := historyfile.ReadFile(saved[0])
	if err != nil || !slices.Contains(checker.CheckAll(file.History).Violated(), txnsim.NoDuplicates) {
		t.Fatalf("expected the saved history to violate no-duplicates (error %v)", err)
	}
	requireFailureInDirectory(t, dir, nil, "VIOLATED no-duplicates", "Replayed from testdata")
}

func TestInvalidServicesFailWithDiagnostics(t *testing.T) {
	correctService := copier{}.newService()
	newServiceWithHook := func(f func()) Service {
		return modifyService(correctService, func(s *Service) {
			s.Run = func(ctx context.Context, in Instance) error {
				f()
				return correctService.Run(ctx, in)
			}
		})
	}
	var lock sync.Mutex
	for expected, body := range map[string]func(t *testing.T){
		"Service.Run must not be nil": func(t *testing.T) { Check(t, Service{}) },
		"Source must not be nil":      func(t *testing.T) { Check(t, modifyService(correctService, func(s *Service) { s.Source = nil })) },
		"cannot be both":              func(t *testing.T) { Check(t, modifyService(correctService, func(s *Service) { s.Input = "out" })) },
		"workload.records": func(t *testing.T) {
			Check(t, modifyService(correctService, func(s *Service) { s.Settings = txnsim.Settings{"workload.record": "1"} }))
		},
		"there is no node": func(t *testing.T) { Play(t, correctService, sim.Fault{Kind: sim.Crash, Target: "service-9"}) },
		"did not fire": func(t *testing.T) {
			Play(t, correctService, sim.Fault{Kind: sim.Hold, On: &sim.Trigger{Event: "EndTx"}})
		},
		"panic: bad Source": func(t *testing.T) {
			Play(t, modifyService(correctService, func(s *Service) { s.Source = func(*kgo.Record) int { panic("bad Source") } }))
		},
		"leaks goroutines": func(t *testing.T) { Check(t, newServiceWithHook(func() { go func() { select {} }() })) },
		"stalled on a sync.Mutex": func(t *testing.T) {
			sleepWithLock := func() {
				lock.Lock()
				defer lock.Unlock()
				time.Sleep(time.Second)
			}
			Explore(t, newServiceWithHook(sleepWithLock), txnsim.Options{})
		},
	} {
		t.Run(expected, func(t *testing.T) { requireFailure(t, func() { body(t) }, expected) })
	}
}
