package directed

import (
	"strconv"
	"time"

	"github.com/txnsim/txnsim/model/config"
)

const (
	// txnMaxAttempts is small because each schedule is built to reach its defect
	// at the first attempt. Further attempts cover unusual network latencies.
	txnMaxAttempts = 8
	// txnStepTime is an upper bound on the latency of a few requests and their replication without faults.
	txnStepTime = 200 * time.Millisecond
)

// buildTxnWorkload returns the settings for one producer that writes
// transactionCount transactions of recordCount records to one partition. It
// sleeps for processingTime before each Send, and aborts only after an error.
func buildTxnWorkload(transactionCount, recordCount int, processingTime time.Duration) config.Settings {
	return buildProducerWorkload(transactionCount*recordCount, 0).With(config.Settings{
		"workload.records.per.transaction": strconv.Itoa(recordCount),
		"app.abort.one.in":                 "0",
		"app.processing.ms":                strconv.FormatInt(processingTime.Milliseconds(), 10),
	})
}

// buildTwoTxnWorkload has two transactions of three records. Each record is
// acknowledged before the next Send, so a fault can be triggered between two writes.
func buildTwoTxnWorkload(cfg *config.Config) config.Settings {
	return buildTxnWorkload(2, 3, computeAckTime(cfg))
}

// computeAckTime returns the time after Send by which a healthy cluster has
// acknowledged a record that no commit flushes.
func computeAckTime(cfg *config.Config) time.Duration {
	return capTimeout(cfg.Producer.Linger) + txnStepTime
}
