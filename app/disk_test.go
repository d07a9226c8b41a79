package app_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/app"
	"github.com/txnsim/txnsim/protocols"
	"github.com/txnsim/txnsim/sim"
)

const unsyncedCount = 1000

// readFilesAfterFaults writes three files, and returns their lengths and names at the start of the last incarnation.
func readFilesAfterFaults(t *testing.T, faults ...sim.Fault) (logLength, checkpointLength int, names []string) {
	t.Helper()
	runSchedule(t, func(d *app.Deployment) {
		d.Start("a", 1, func(p *app.Process) error {
			log, checkpoint, lock := app.OpenFile[int](p, "log"), app.OpenFile[string](p, "checkpoint"), app.OpenFile[bool](p, "lock")
			logLength, checkpointLength, names = len(log.Entries()), len(checkpoint.Entries()), p.ListFiles()
			if p.Now() == 0 {
				lock.Replace(true)
				log.Append(1, 2)
				log.Sync()
				log.Append(make([]int, unsyncedCount)...)
				checkpoint.Append("old", "older")
				checkpoint.Replace("new")
				lock.Delete()
			}
			p.Sleep(time.Minute)
			return nil
		})
		d.AttachDisks("a")
	}, faults...)
	return logLength, checkpointLength, names
}

func newFault(kind sim.FaultKind, at time.Duration) sim.Fault {
	return sim.Fault{Kind: kind, Target: "a-1", At: at, For: second}
}

func TestFaultsDetermineSurvivingFileEntries(t *testing.T) {
	const totalCount = 2 + unsyncedCount
	bothFiles := []string{"checkpoint", "log"}
	for name, c := range map[string]struct {
		fault                sim.Fault
		minLength, maxLength int
		names                []string
	}{
		"a crash keeps the page cache":   {newFault(sim.Crash, second), totalCount, totalCount, bothFiles},
		"a power loss keeps a prefix":    {newFault(sim.PowerLoss, second), 2, totalCount - 1, bothFiles},
		"writeback syncs the file":       {newFault(sim.PowerLoss, 31*second), totalCount, totalCount, bothFiles},
		"a wipe erases the disk":         {newFault(sim.Wipe, second), 0, 0, nil},
		"a replacement has its own disk": {newFault(sim.Twin, second), 0, 0, nil},
	} {
		logLength, checkpointLength, names := readFilesAfterFaults(t, c.fault)
		if logLength < c.minLength || logLength > c.maxLength || checkpointLength != min(1, len(c.names)) || !slices.Equal(names, c.names) {
			t.Errorf("%s: log length %d, checkpoint length %d, files %q; expected %+v", name, logLength, checkpointLength, names, c)
		}
	}
}

func TestSecondPowerLossKeepsSurvivingEntries(t *testing.T) {
	expected, _, _ := readFilesAfterFaults(t, newFault(sim.PowerLoss, second))
	actual, _, _ := readFilesAfterFaults(t, newFault(sim.PowerLoss, second), newFault(sim.PowerLoss, 5*second))
	if actual != expected {
		t.Errorf("log length = %d, expected %d", actual, expected)
	}
}

func TestDiskFaultsApplyOnlyWithAttachedDisks(t *testing.T) {
	main := func(p *app.Process) error {
		p.Sleep(2 * second)
		app.OpenFile[int](p, "log").Sync()
		p.Measure(fmt.Sprint("synced at ", p.Now()), 1)
		return nil
	}
	result := runSchedule(t, func(d *app.Deployment) {
		d.Start("a", 1, main)
		d.AttachDisks("a")
	}, sim.Fault{Kind: sim.SlowDisk, Target: "a-1", For: 5 * second, Delay: second})
	if actual := formatMeasurements(result); actual != "a-1 synced at 3.001s" {
		t.Errorf("got %q, expected the fsync to take 1.001s", actual)
	}
	result = runSchedule(t, func(d *app.Deployment) { d.Start("a", 1, main) })
	if len(result.Anomalies) != 1 || !strings.Contains(result.Anomalies[0].Text, `call Deployment.AttachDisks("a")`) {
		t.Errorf("anomalies = %v, expected a panic that names AttachDisks", result.Anomalies)
	}
}

func TestSearchFindsMissingFsync(t *testing.T) {
	for syncsLog, expected := range map[bool]txnsim.Verdict{false: txnsim.Violated, true: txnsim.OK} {
		protocol := app.Protocol{Name: "test", Deploy: func(d *app.Deployment) {
			d.Topics("out")
			d.Start("producer", 1, protocols.NewWorkloadProducer("out"))
			d.Start("a", 1, func(p *app.Process) error {
				log, checkpoint := app.OpenFile[int](p, "log"), app.OpenFile[int](p, "checkpoint")
				for _, length := range checkpoint.Entries() {
					p.Assertf(length <= len(log.Entries()), "the checkpoint %d exceeds the log's length", length)
				}
				for len(log.Entries()) < 10 {
					log.Append(0)
					if syncsLog {
						log.Sync()
					}
					checkpoint.Replace(len(log.Entries()))
					p.Sleep(second / 10)
				}
				return nil
			})
			d.AttachDisks("a")
		}}
		s, err := txnsim.New(txnsim.Scenario{Protocol: protocol, Settings: txnsim.Settings{"workload.records": "10"}, Expect: []txnsim.Guarantee{txnsim.Live}})
		if err != nil {
			t.Fatal(err)
		}
		report := s.Explore(t.Context(), txnsim.Options{Seed: 1, Runs: 500, Workers: 1})
		if report.Verdict != expected {
			t.Errorf("syncsLog=%t: expected the verdict %v, got %v", syncsLog, expected, report)
		}
	}
}
