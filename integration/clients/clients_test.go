package clients

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/txnsim/txnsim/sim"
)

// valuesByPartition holds the values of a topic.
type valuesByPartition [partitionCount][]string

func (v *valuesByPartition) countValues() int { return len(slices.Concat(v[:]...)) }

// A clientLibrary is a real Kafka client.
type clientLibrary interface {
	// produceValues writes values to the topic "in", with an idempotent producer and small batches.
	produceValues(ctx context.Context, values valuesByPartition) error
	// copyRecords copies the topic "in" to "out" transactionally, as a group member, until
	// the first error. It aborts a transaction if shouldAbort returns true.
	copyRecords(ctx context.Context, shouldAbort func() bool) error
	// readValues returns the first n committed records of a topic.
	readValues(ctx context.Context, topic string, n int) (valuesByPartition, error)
}

func TestClientsCopyExactlyOnceThroughCrashes(t *testing.T) {
	for name, connect := range map[string]func([]string) clientLibrary{
		"franz-go":              func(seeds []string) clientLibrary { return franzClient{seeds: seeds} },
		"franz-go with KIP-848": func(seeds []string) clientLibrary { return franzClient{seeds, []kgo.Opt{kgo.ServerSideBalancer()}} },
		"sarama":                func(seeds []string) clientLibrary { return saramaClient(seeds) },
	} {
		for _, version := range []string{"3.9", "4.4"} {
			t.Run(name+"/"+version, func(t *testing.T) {
				t.Parallel()
				// A leader crashes with a write in flight, and a coordinator with an EndTxn.
				server, world := startServer(t, version,
					sim.Fault{Kind: sim.Crash, Target: sim.Receiver, On: &sim.Trigger{Event: "Produce", Nth: 5}, For: 500 * time.Millisecond},
					sim.Fault{Kind: sim.Crash, Target: sim.Receiver, On: &sim.Trigger{Event: "EndTxn", Nth: 3}, For: 500 * time.Millisecond})
				checkExactlyOnceCopy(t, connect(server.Bootstrap()))
				server.Do(func() {
					if firings := world.Firings(); !firings[0].Fired || !firings[1].Fired {
						t.Errorf("expected both crashes to fire: %v", firings)
					}
				})
			})
		}
	}
}

func checkExactlyOnceCopy(t *testing.T, client clientLibrary) {
	var copier sync.WaitGroup
	defer copier.Wait()
	ctx, stop := context.WithTimeout(t.Context(), 2*time.Minute)
	defer stop()

	var expected valuesByPartition
	for i := range 90 {
		expected[i%partitionCount] = append(expected[i%partitionCount], fmt.Sprint("value-", i))
	}
	requireNoError(t, client.produceValues(ctx, expected))
	transactionCount := 0
	isSecondTransaction := func() bool {
		transactionCount++
		return transactionCount == 2
	}
	copier.Go(func() {
		for ctx.Err() == nil {
			err := client.copyRecords(ctx, isSecondTransaction)
			if ctx.Err() == nil {
				t.Log("restarting the copier after error:", err)
			}
		}
	})
	for _, topic := range []string{"in", "out"} {
		got, err := client.readValues(ctx, topic, expected.countValues())
		if err != nil || !slices.EqualFunc(got[:], expected[:], slices.Equal) {
			t.Fatalf("topic %s contains %v (error %v), expected %v", topic, got, err, expected)
		}
	}
}
