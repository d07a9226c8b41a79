package directed_test

import (
	"maps"
	"testing"

	"github.com/txnsim/txnsim/model/config"
)

var idempotenceDefects = []string{"first-batch-overtaken", "restart-forgets-batches", "expiry-renumbers-batches"}

func TestIdempotenceProbesAdaptToSettings(t *testing.T) {
	variants := map[string]config.Settings{
		"one broker":             {"cluster.brokers": "1", "topic.replication.factor": "1", "broker.min.insync.replicas": "1"},
		"min ISR of one":         {"broker.min.insync.replicas": "1"},
		"two requests in flight": {"producer.max.in.flight.requests.per.connection": "2"},
		"three retries":          {"producer.retries": "3"},
	}
	maps.Copy(variants, logProbeVariants)
	for name, variant := range variants {
		t.Run(name, func(t *testing.T) {
			for _, defect := range idempotenceDefects {
				requireLogProbeOutcome(t, defect, variant, fixRemovesAllViolations)
			}
		})
	}
}

func TestIdempotenceProbesFindNothingWithOneRequestInFlight(t *testing.T) {
	for _, defect := range idempotenceDefects {
		requireLogProbeOutcome(t, defect, config.Settings{"producer.max.in.flight.requests.per.connection": "1"}, noAttemptViolates)
	}
}

// With delivery.timeout.ms at its maximum, one attempt would simulate 25 days.
func TestExpiryProbeSkipsUnboundedDeliveryTimeout(t *testing.T) {
	requireLogProbeOutcome(t, "expiry-renumbers-batches", config.Settings{"producer.delivery.timeout.ms": "2147483647"}, noAttemptViolates)
}

func TestDeposedLeaderProbeAdaptsToSettings(t *testing.T) {
	variants := map[string]config.Settings{
		"one request in flight":        {"producer.max.in.flight.requests.per.connection": "1"},
		"short metadata age":           {"producer.metadata.max.age.ms": "5000"},
		"three retries":                {"producer.retries": "3"},
		"two replicas, min ISR of one": {"topic.replication.factor": "2", "broker.min.insync.replicas": "1"},
	}
	maps.Copy(variants, logProbeVariants)
	for name, variant := range variants {
		t.Run(name, func(t *testing.T) {
			expected := fixRemovesAllViolations
			if name == "two replicas" {
				expected = noAttemptViolates // without the deposed leader, the ISR is below min.insync.replicas
			}
			requireLogProbeOutcome(t, "deposed-leader-renumbers", variant, expected)
		})
	}
}
