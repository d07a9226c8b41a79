package directed_test

import (
	"slices"
	"testing"

	"github.com/txnsim/txnsim/model/config"
)

// txnDefectSettings has, for each transaction defect, a release and a client library that it applies to.
var txnDefectSettings = map[string]config.Settings{
	"late-end-txn":                   {"kafka.version": "3.9"},
	"late-marker":                    {"kafka.version": "4.1"},
	"late-produce-joins-next":        {"kafka.version": "3.9"},
	"hanging-transaction":            {"kafka.version": "3.5"},
	"skipped-marker":                 {"kafka.version": "4.4.0"},
	"coordinator-loads-unreplicated": {"kafka.version": "4.4.0"},
	"zombie-offset-commit":           {"kafka.client": "sarama"},
	"unstable-offset-fetch":          {"kafka.client": "librdkafka", "consumer.isolation.level": "read_uncommitted"},
}

func TestTransactionProbesAdaptToSettings(t *testing.T) {
	variants := []struct {
		name     string
		settings config.Settings
		// unreachable lists the defects that the probes must not reach under settings.
		unreachable []string
	}{
		{name: "five brokers", settings: config.Settings{"cluster.brokers": "5"}},
		{name: "two replicas", settings: config.Settings{"topic.replication.factor": "2", "topic.min.insync.replicas": "1"}},
		{name: "min ISR of three", settings: config.Settings{"topic.min.insync.replicas": "3"}},
		{name: "ephemeral storage", settings: config.Settings{"cluster.storage": "ephemeral"}},
		{name: "static members", settings: config.Settings{"consumer.group.instance.id": "instance"}},
		{name: "sarama defaults", settings: config.Settings{
			"producer.retries": "3", "producer.request.timeout.ms": "10000", "producer.retry.backoff.max.ms": "100",
			"producer.max.in.flight.requests.per.connection": "1", "producer.linger.ms": "0",
			"consumer.session.timeout.ms": "10000", "consumer.max.poll.records": "1", "consumer.auto.offset.reset": "latest",
		}},
		{name: "librdkafka defaults", settings: config.Settings{
			"producer.delivery.timeout.ms": "60000", "producer.reconnect.backoff.ms": "100", "producer.reconnect.backoff.max.ms": "10000",
			"consumer.max.poll.records": "1",
		}},
		{name: "franz-go defaults", settings: config.Settings{
			"producer.linger.ms": "10", "producer.request.timeout.ms": "10000", "producer.transaction.timeout.ms": "40000",
			"producer.retry.backoff.ms": "250", "producer.retry.backoff.max.ms": "5000",
			"consumer.fetch.max.wait.ms": "5000", "consumer.partition.assignment.strategy": "cooperative-sticky",
		}},
		{name: "short timeouts", settings: config.Settings{
			"producer.request.timeout.ms": "1000", "producer.delivery.timeout.ms": "3000", "producer.transaction.timeout.ms": "5000",
			"broker.request.timeout.ms": "5000",
		}},
		{name: "long timeouts", settings: config.Settings{
			"producer.request.timeout.ms": "60000", "producer.delivery.timeout.ms": "300000", "producer.transaction.timeout.ms": "900000",
			"producer.linger.ms": "1000", "producer.retry.backoff.ms": "1000", "consumer.session.timeout.ms": "120000",
		}},
		{
			name:        "infinite delivery timeout",
			settings:    config.Settings{"producer.delivery.timeout.ms": "2147483647", "producer.transaction.timeout.ms": "10000"},
			unreachable: []string{"late-produce-joins-next", "hanging-transaction"},
		},
	}
	for _, variant := range variants {
		for defect, settings := range txnDefectSettings {
			t.Run(defect+"/"+variant.name, func(t *testing.T) {
				expected := !slices.Contains(variant.unreachable, defect)
				for seed := range uint64(*seedCount) {
					reached := canReproduceDefect(t, defect, settings.With(variant.settings), 1000*seed)
					if reached != expected {
						t.Errorf("from seed %d: reached = %t, expected %t", 1000*seed, reached, expected)
					}
				}
			})
		}
	}
}
