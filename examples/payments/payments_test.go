//go:build synctests

package payments

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/checker"
	"github.com/txnsim/txnsim/kgotest"
	"github.com/txnsim/txnsim/sim"
)

// TestMain keeps the default run short and seeded. Flags on the command line take precedence.
func TestMain(m *testing.M) {
	if err := errors.Join(flag.Set("rapid.checks", "100"), flag.Set("rapid.seed", "1")); err != nil {
		log.Fatal(err)
	}
	m.Run()
}

func newService(run func(context.Context, string, ...kgo.Opt) error) kgotest.Service {
	return kgotest.Service{
		Run:     func(ctx context.Context, in kgotest.Instance) error { return run(ctx, in.Name, in.Options...) },
		Input:   "orders",
		Outputs: []string{"payments"},
		Record: func(n int) *kgo.Record {
			return kgo.KeyStringRecord(fmt.Sprint("customer-", n%10), fmt.Sprintf(`{"id": %d, "quantity": 2, "price": 30}`, n))
		},
		Source: func(r *kgo.Record) int {
			var payment Payment
			_ = json.Unmarshal(r.Value, &payment) // on an error, the order has no payment, which fails the test
			return payment.Order
		},
	}
}

func TestExactlyOnce(t *testing.T) { kgotest.Check(t, newService(Run)) }

// The commit is delayed for longer than transaction.timeout.ms.
func TestDelayedEndTxnPreservesExactlyOnce(t *testing.T) {
	kgotest.Play(t, newService(Run),
		sim.Fault{Kind: sim.Hold, On: &sim.Trigger{Event: "EndTxn"}, For: 2 * time.Minute})
}

// An instance pauses with a transaction open, is replaced, and resumes as a zombie.
func TestZombieInstancePreservesExactlyOnce(t *testing.T) {
	kgotest.Play(t, newService(Run),
		sim.Fault{Kind: sim.Twin, Target: sim.Sender, On: &sim.Trigger{Event: "TxnOffsetCommit", Nth: 2}, For: 20 * time.Second})
}

// With -v this test prints each counterexample.
func TestIncorrectVariantsAreDetected(t *testing.T) {
	for _, variant := range []struct {
		name     string
		run      func(context.Context, string, ...kgo.Opt) error
		expected checker.Kind
	}{
		{"uncommitted", RunUncommitted, checker.OrphanEffect},
		{"offsets-apart", RunOffsetsApart, checker.DuplicateEffect},
		{"retrying", RunRetrying, checker.DuplicateEffect},
	} {
		t.Run(variant.name, func(t *testing.T) {
			report := kgotest.Explore(t, newService(variant.run), txnsim.Options{Runs: 2000})
			t.Log("\n", report)
			if report.Verdict != txnsim.Violated || report.Counterexample.Anomaly.Kind != variant.expected {
				t.Errorf("expected a violation of kind %s", variant.expected)
			}
		})
	}
}
