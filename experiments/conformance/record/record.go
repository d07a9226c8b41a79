package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/txnsim/txnsim/experiments/conformance"
	"github.com/txnsim/txnsim/experiments/conformance/kafka"
)

// concurrency is the maximum number of fault-free scripts that run concurrently.
const concurrency = 32

// A scriptRun is a script with its transcript and error.
type scriptRun struct {
	conformance.Transcript
	err error
}

func (t *scriptRun) executeScript(c conformance.Cluster, target conformance.Target) {
	t.Transcript, t.err = conformance.RunScript(c, target, t.Script)
}

// recordSuites runs suites on one new cluster, and then saves or checks each.
func (o options) recordSuites(ctx context.Context, target conformance.Target, suites []conformance.Suite) (err error) {
	log.Printf("%s: starting Kafka", target.Name)
	cluster, err := kafka.LaunchCluster(ctx, target)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, cluster.Close()) }()

	scriptRuns, byFaults := map[string][]*scriptRun{}, map[string][]*scriptRun{}
	for _, suite := range suites {
		for _, script := range suite.Scripts {
			t := &scriptRun{Transcript: conformance.Transcript{Script: script}}
			scriptRuns[suite.Name] = append(scriptRuns[suite.Name], t)
			faults := strings.Join(script.ListFaults(), ", ")
			byFaults[faults] = append(byFaults[faults], t)
		}
	}
	// Scripts with faults run first, while the brokers have few partitions to recover.
	faultFree := byFaults[""]
	delete(byFaults, "")
	for _, faults := range slices.Sorted(maps.Keys(byFaults)) {
		group := byFaults[faults]
		log.Printf("%s: %d scripts with %s", target.Name, len(group), faults)
		cluster.RunInLockstep(len(group), func(i int, c conformance.Cluster) { group[i].executeScript(c, target) })
		if err := cluster.RestoreCluster(); err != nil {
			return err
		}
	}
	if slices.ContainsFunc(suites, func(s conformance.Suite) bool { return s.Name == conformance.Client }) {
		log.Printf("%s: the Java client", target.Name)
		transcripts, err := cluster.RunClientCases()
		if err != nil {
			scriptRuns[conformance.Client] = []*scriptRun{{err: err}}
		}
		for _, transcript := range transcripts {
			scriptRuns[conformance.Client] = append(scriptRuns[conformance.Client], &scriptRun{Transcript: transcript})
		}
		if err := cluster.RestoreCluster(); err != nil {
			return err
		}
	}
	log.Printf("%s: %d scripts without faults", target.Name, len(faultFree))
	var group errgroup.Group
	group.SetLimit(concurrency)
	for _, t := range faultFree {
		group.Go(func() error { t.executeScript(cluster, target); return ctx.Err() })
	}
	if err := group.Wait(); err != nil {
		return err
	}

	var errs []error
	for _, suite := range suites {
		if err := o.saveOrCheckSuite(target, suite.Name, scriptRuns[suite.Name]); err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", conformance.BuildRecordingPath(target, suite.Name), err))
		}
	}
	return errors.Join(errs...)
}

// saveOrCheckSuite saves or checks a suite, unless one of its scripts could not be run.
func (o options) saveOrCheckSuite(target conformance.Target, suite string, scriptRuns []*scriptRun) error {
	var (
		transcripts []conformance.Transcript
		errs        []error
	)
	for _, t := range scriptRuns {
		transcripts = append(transcripts, t.Transcript)
		if t.err != nil {
			errs = append(errs, fmt.Errorf("%w\n%v", t.err, t.Transcript))
		}
	}
	if len(errs) > 0 {
		return errors.Join(errs...)
	}
	if o.check {
		return o.compareWithRecording(target, suite, transcripts)
	}
	data, err := conformance.EncodeRecording(target, suite, transcripts)
	if err != nil {
		return err
	}
	file := filepath.Join(o.recordingDirectory, conformance.BuildRecordingPath(target, suite))
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		return err
	}
	log.Printf("%s: %d recorded", file, len(transcripts))
	return os.WriteFile(file, data, 0o644)
}

func (o options) compareWithRecording(target conformance.Target, suite string, transcripts []conformance.Transcript) error {
	recorded, err := conformance.ReadRecording(os.DirFS(o.recordingDirectory), target, suite)
	if err != nil {
		return err
	}
	var errs []error
	for i, actual := range transcripts {
		if i >= len(recorded) || !slices.Equal(recorded[i].Steps, actual.Steps) {
			errs = append(errs, fmt.Errorf("%s has changed since it was recorded", actual.Name))
			continue
		}
		for step, response := range actual.Responses {
			if response != recorded[i].Responses[step] {
				errs = append(errs, &conformance.Difference{Expected: recorded[i], Step: step, Actual: response})
				break
			}
		}
	}
	log.Printf("%s: %d of %d transcripts match", conformance.BuildRecordingPath(target, suite), len(transcripts)-len(errs), len(transcripts))
	return errors.Join(errs...)
}
