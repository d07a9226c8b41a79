//go:build unix

package childprocess

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// The arguments that make the test binary act as the program under test.
const (
	transactionalProgram = "transactional-program"
	atLeastOnceProgram   = "at-least-once-program"
)

func TestMain(m *testing.M) {
	switch os.Args[len(os.Args)-1] {
	case transactionalProgram:
		log.Fatal(runTransactionalProgram(context.Background()))
	case atLeastOnceProgram:
		log.Fatal(runAtLeastOnceProgram(context.Background()))
	default:
		m.Run()
	}
}

func buildClientOptions(overrides ...kgo.Opt) []kgo.Opt {
	fmt.Println("starting", os.Getenv("TXNSIM_INSTANCE"))
	return append([]kgo.Opt{
		kgo.SeedBrokers(strings.Split(os.Getenv("KAFKA_BOOTSTRAP_SERVERS"), ",")...),
		kgo.ConsumerGroup("copy"), kgo.ConsumeTopics("in"), kgo.DefaultProduceTopic("out"), kgo.FetchIsolationLevel(kgo.ReadCommitted()),
		kgo.SessionTimeout(2 * time.Second), kgo.HeartbeatInterval(200 * time.Millisecond), kgo.FetchMaxWait(200 * time.Millisecond),
	}, overrides...)
}

func copyRecords(fetches kgo.Fetches) (outputs []*kgo.Record) {
	for input := range fetches.RecordsAll() {
		outputs = append(outputs, &kgo.Record{Key: input.Key, Value: input.Value, Headers: input.Headers})
	}
	return outputs
}

func runTransactionalProgram(ctx context.Context) error {
	session, err := kgo.NewGroupTransactSession(buildClientOptions(kgo.TransactionalID(os.Getenv("TXNSIM_INSTANCE")), kgo.TransactionTimeout(3*time.Second))...)
	if err != nil {
		return err
	}
	for {
		fetches := session.PollFetches(ctx)
		if err := session.Begin(); err != nil {
			return err
		}
		produceErr := session.ProduceSync(ctx, copyRecords(fetches)...).FirstErr()
		if _, err := session.End(ctx, produceErr == nil); err != nil {
			return err
		}
	}
}

func runAtLeastOnceProgram(ctx context.Context) error {
	// A static member rejoins without waiting for its session timeout, which can thus be too long to expire under CPU load.
	client, err := kgo.NewClient(buildClientOptions(kgo.DisableAutoCommit(), kgo.InstanceID(os.Getenv("TXNSIM_INSTANCE")), kgo.SessionTimeout(time.Minute))...)
	if err != nil {
		return err
	}
	for {
		if err := client.ProduceSync(ctx, copyRecords(client.PollFetches(ctx))...).FirstErr(); err != nil {
			return err
		}
		if err := client.CommitUncommittedOffsets(ctx); err != nil {
			return err
		}
	}
}
