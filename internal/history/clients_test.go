package history

import (
	"testing"

	"github.com/txnsim/txnsim/checker"
	"github.com/txnsim/txnsim/sim"
)

func TestRestartsReuseOnlyUnreferencedClientIDs(t *testing.T) {
	w := sim.New(1)
	defer w.Close()
	var r Recorder
	r.Reset(w)
	restartProcess := func() (first, second checker.ClientID) {
		r.RecordProcessStart("relay-1")
		return r.AddClient(checker.Client{Name: "relay-1"}), r.AddClient(checker.Client{Name: "relay-1"})
	}
	for range 2 * minClientsForReuse {
		restartProcess()
	}
	if expected := minClientsForReuse + 2; len(r.Clients) != expected {
		t.Errorf("got %d clients, expected %d", len(r.Clients), expected)
	}
	referenced, _ := restartProcess()
	r.BeginTxn(referenced)
	for range 2 {
		if first, second := restartProcess(); first == second || first == referenced || second == referenced {
			t.Errorf("got the ids %d and %d, expected two distinct ids other than %d", first, second, referenced)
		}
	}
}
