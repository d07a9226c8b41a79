// Realhistory records the operations of franz-go clients on real Apache Kafka while its
// brokers are killed, as histories for txnsim check. It needs Java 17 and Maven.
package main

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/txnsim/txnsim/checker"
	"github.com/txnsim/txnsim/checker/historyfile"
	"github.com/txnsim/txnsim/experiments/conformance"
	"github.com/txnsim/txnsim/experiments/conformance/kafka"
)

// An experiment is a set of producers. Cluster, topic and faults are the same in all.
type experiment struct {
	name        string
	producers   []producer
	expectsLoss bool // acknowledged records are expected to be lost
}

var experiments = []experiment{
	{name: "safe", producers: []producer{transactional, transactional, idempotent}},
	{name: "acks-1", producers: []producer{acksOne}, expectsLoss: true},
}

func (e experiment) buildHistoryPath(dir string) string {
	return filepath.Join(dir, e.name+".jsonl.gz")
}

// checkHistory returns an error unless h has a lost write if e.expectsLoss, and no violation otherwise.
func (e experiment) checkHistory(h *checker.History) error {
	result := checker.CheckAll(h)
	lost := slices.ContainsFunc(result.Anomalies, func(a checker.Anomaly) bool { return a.Kind == checker.LostWrite })
	switch {
	case e.expectsLoss && !lost:
		return fmt.Errorf("%s: expected a lost write, found none", e.name)
	case !e.expectsLoss && len(result.Violated())+len(result.Undecided) > 0:
		return fmt.Errorf("%s: violated %v, undecided %v", e.name, result.Violated(), result.Undecided)
	}
	return nil
}

func main() {
	dir := flag.String("dir", "experiments/realhistory/recorded", "`directory` for the histories")
	flag.Parse()
	log.SetFlags(log.Ltime)
	if err := runExperiments(*dir); err != nil {
		log.Fatal(err)
	}
}

func runExperiments(dir string) (err error) {
	if _, err := os.Stat(dir); err != nil {
		return fmt.Errorf("run from the repository's root, or set -dir: %w", err)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	target := conformance.ListTargets()[0]
	log.Printf("starting Kafka %s", target.Release)
	cluster, err := kafka.LaunchCluster(ctx, target)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, cluster.Close()) }()
	for _, e := range experiments {
		h, err := e.recordHistory(ctx, cluster)
		if err != nil {
			return fmt.Errorf("%s: %w", e.name, err)
		}
		// Save the history even if its verdict is unexpected.
		if err := errors.Join(saveHistory(e.buildHistoryPath(dir), h), e.checkHistory(h)); err != nil {
			return err
		}
		log.Printf("%s: %d calls, violated %v", e.buildHistoryPath(dir), len(h.Ops), checker.CheckAll(h).Violated())
	}
	return nil
}

func saveHistory(path string, h *checker.History) error {
	var file bytes.Buffer
	zip := gzip.NewWriter(&file)
	if err := errors.Join(historyfile.Write(zip, h), zip.Close()); err != nil {
		return err
	}
	return os.WriteFile(path, file.Bytes(), 0o644)
}
