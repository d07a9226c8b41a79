package clients

import (
	"errors"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/IBM/sarama"
)

// countSaramaClients counts the metadata updaters, of which each open client has one.
func countSaramaClients() int {
	stacks := make([]byte, 16<<20)
	return strings.Count(string(stacks[:runtime.Stack(stacks, true)]), "created by github.com/IBM/sarama.NewClient ")
}

// In sarama 1.62.0, NewSyncProducer neither returns nor closes its client if InitProducerId fails.
// If an upgrade makes this test fail, remove the defect from docs/services.md.
func TestSaramaLeaksClientWhenInitProducerIDFails(t *testing.T) {
	server, _ := startServer(t, "4.4")
	config := newSaramaConfig("leaked")
	config.Producer.Transaction.Timeout = time.Hour // above transaction.max.timeout.ms
	countBefore := countSaramaClients()
	_, err := sarama.NewSyncProducer(server.Bootstrap(), config)
	if !errors.Is(err, sarama.ErrInvalidTransactionTimeout) {
		t.Fatalf("NewSyncProducer returned %v, expected %v", err, sarama.ErrInvalidTransactionTimeout)
	}
	if leakedCount := countSaramaClients() - countBefore; leakedCount != 1 {
		t.Errorf("NewSyncProducer left %d clients open, expected 1", leakedCount)
	}
}
