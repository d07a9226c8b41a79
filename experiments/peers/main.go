// Peers measures txnsim against franz-go's kfake and real Kafka, and prints a table
// of rates and ratios. README.md has the method. Run it in its own directory:
//
//	go run -tags synctests .
package main

import (
	"context"
	"errors"
	"flag"
	"io"
	"log"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

// benchmark holds the parameters for measuring every row.
type benchmark struct {
	t              *testing.T // required by synctest.Test
	roundCount     int
	roundDuration  time.Duration
	seed           uint64
	kafka          bool
	baselineCommit string
	isRatiosOnly   bool
}

func main() {
	log.SetFlags(0)
	var b benchmark
	flags := flag.NewFlagSet("peers", flag.ExitOnError)
	flags.IntVar(&b.roundCount, "rounds", 15, "number of measurements of each rate; the median is reported")
	flags.DurationVar(&b.roundDuration, "round", time.Second, "duration of each measurement")
	flags.Uint64Var(&b.seed, "seed", 1, "seed of txnsim's schedules")
	flags.BoolVar(&b.kafka, "kafka", false, "add real Kafka to the first two rows (needs Java 17 and Maven)")
	flags.StringVar(&b.baselineCommit, "baseline", "", "add two rows that compare the checkout with this `commit` (needs git and tar)")
	flags.BoolVar(&b.isRatiosOnly, "ratios-only", false, "omit the rows whose peer is neither kfake nor -baseline")
	asCSV := flags.Bool("csv", false, "print CSV instead of Markdown")
	_ = flags.Parse(os.Args[1:]) // flag.ExitOnError handles errors
	switch {
	case flags.NArg() > 0 || b.roundCount < 1 || b.roundDuration <= 0:
		log.Fatalf("expected no arguments and positive -rounds and -round, got %q, -rounds=%d and -round=%v", flags.Args(), b.roundCount, b.roundDuration)
	case !slices.Contains(strings.Split(getBuildSetting("-tags"), ","), "synctests"):
		log.Fatal("-tags synctests is required: without it, franz-go can stall the virtual clock")
	}
	write := writeMarkdown
	if *asCSV {
		write = writeCSV
	}

	// Only testing.Main can create a testing.T. It parses os.Args, so the flags are removed first.
	os.Args = os.Args[:1]
	testing.Main(func(_, _ string) (bool, error) { return true, nil }, []testing.InternalTest{{Name: "peers", F: func(t *testing.T) {
		b.t = t
		if err := b.printTable(write); err != nil {
			log.Fatal(err)
		}
		os.Exit(0) // before testing.Main prints PASS
	}}}, nil, nil)
}

// printTable measures every row and writes the table to standard output.
func (b benchmark) printTable(write func(io.Writer, []row) error) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	rows, err := b.measureRows(ctx)
	err = errors.Join(ctx.Err(), err)
	if err != nil {
		return err
	}
	return write(os.Stdout, rows)
}

// measureRows measures the rows in order, with GOMAXPROCS=1 unless a row overrides it.
func (b benchmark) measureRows(ctx context.Context) (rows []row, err error) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	// txnsim allocates a heap ballast to reduce GC frequency, so an equal ballast is allocated for the peer.
	defer runtime.KeepAlive(make([]byte, 64<<20))
	measures := []func(context.Context) (row, error){b.newComparison(transactions), b.newComparison(transform)}
	if !b.isRatiosOnly {
		measures = append(measures, b.measureFaultyRuns, b.measureShrinking, b.measureTwoWorkers)
	}
	for _, measure := range measures {
		r, err := measure(ctx)
		if err != nil {
			return nil, err
		}
		log.Printf("measured %s", r.name)
		rows = append(rows, r)
	}
	if b.baselineCommit != "" {
		baselineRows, err := b.measureBaseline(ctx)
		if err != nil {
			return nil, err
		}
		rows = append(rows, baselineRows...)
	}
	if b.kafka {
		err = b.addKafkaRates(ctx, rows, transactions, transform)
	}
	return rows, err
}
