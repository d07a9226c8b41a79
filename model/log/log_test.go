package log_test

import (
	"testing"

	"github.com/txnsim/txnsim/model/config"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/model/log"
	"github.com/txnsim/txnsim/sim"
)

// The conformance recordings cannot cover this case, because they cannot pause replication.
func TestTransactionIsUnstableUntilMarkerIsReplicated(t *testing.T) {
	cfg, err := config.Parse(nil)
	if err != nil {
		t.Fatal(err)
	}
	l := log.Open(log.NewFiles(&sim.New(1).AddNode("broker", sim.Server, nil).Disk), cfg.Features)
	if _, err := l.AppendAsLeader(&kafka.Batch{Count: 2, Transactional: true}, 0, log.Unverified); err != kafka.None {
		t.Fatal(err)
	}
	if _, err := l.AppendMarker(&kafka.TxnMarker{Result: kafka.Commit}, 0); err != kafka.None {
		t.Fatal(err)
	}
	for _, step := range []struct{ highWatermark, stable int64 }{{2, 0}, {3, 3}} {
		l.SetHighWatermark(step.highWatermark)
		if l.LastStableOffset() != step.stable {
			t.Errorf("high watermark %d: LastStableOffset() = %d, expected %d", step.highWatermark, l.LastStableOffset(), step.stable)
		}
	}
}
