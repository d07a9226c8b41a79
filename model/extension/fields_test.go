package extension_test

import (
	"testing"
	"time"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/model/extension"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim"
)

func TestCopiedTagsAreIndependent(t *testing.T) {
	var first, second kafka.TaggedField[int]
	var original kafka.EndTxn
	first.Set(&original, 1)
	copied := original
	second.Set(&copied, 2)
	first.Set(&copied, 3)
	actual := [...]int{first.Get(&original), second.Get(&original), first.Get(&copied), second.Get(&copied)}
	if expected := [...]int{1, 0, 3, 2}; actual != expected {
		t.Errorf("values = %v, expected %v", actual, expected)
	}
}

func TestFieldsOfEachRequestReachTheServer(t *testing.T) {
	var requestName kafka.TaggedField[string]
	e := extension.Extension{
		PrepareRequest: func(_ *extension.Producer, r extension.Request) { requestName.Set(r, r.Name()) },
		ValidateAppend: func(p *extension.Partition, b *kafka.Batch, err kafka.Error) kafka.Error {
			recordCase(p.Host, "append from ", requestName.Get(b))
			return err
		},
		ValidateMarker: func(p *extension.Partition, m *kafka.TxnMarker, err kafka.Error) kafka.Error {
			recordCase(p.Host, "marker from ", requestName.Get(m))
			return err
		},
		ValidateAddPartitions: func(txn *extension.Transaction, r extension.Request, err kafka.Error) kafka.Error {
			recordCase(txn.Host, "add from ", requestName.Get(r))
			return err
		},
		ChooseNextState: func(txn *extension.Transaction, r extension.Request, next extension.TxnRecord) extension.TxnRecord {
			if r != nil {
				requestName.Set(&next, requestName.Get(r))
				recordCase(txn.Host, "state from ", requestName.Get(r))
			}
			return next
		},
	}
	result := requirePass(t, newScenario("consume-transform-produce", e, protocolV1))
	expectText(t, result.Reached, "append from Produce", "append from TxnOffsetCommit", "marker from EndTxn", "state from InitProducerId",
		"add from AddPartitionsToTxn", "add from AddOffsetsToTxn", "add from Produce", "add from TxnOffsetCommit")
}

const crashTime = 10 * time.Second

// writer is the node that stored a field, and the time at which it did.
type writer struct {
	node string
	at   time.Duration
}

var writerField kafka.TaggedField[writer]

func storeWriter(host extension.Host, owner kafka.Tagged) {
	writerField.Set(owner, writer{host.Node.Name, host.Node.Now()})
}

// recordWriter records whether the field in state is missing, or has outlived a failover or crashTime.
func recordWriter(host extension.Host, role string, state kafka.Tagged) {
	stored := writerField.Get(state)
	if stored.node == "" {
		recordCase(host, "missing")
		return
	}
	if stored.node != host.Node.Name {
		recordCase(host, role, " after failover")
	}
	if stored.at < crashTime && host.Node.Now() > crashTime {
		recordCase(host, role, " after restart")
	}
}

func TestReplicatedFieldsSurviveFailoverAndRestart(t *testing.T) {
	e := extension.Extension{
		ValidateAppend: func(p *extension.Partition, b *kafka.Batch, err kafka.Error) kafka.Error {
			if p.LastBatch != nil {
				recordWriter(p.Host, "leader", p.LastBatch)
			}
			storeWriter(p.Host, b)
			return err
		},
		ChooseNextState: func(txn *extension.Transaction, _ extension.Request, next extension.TxnRecord) extension.TxnRecord {
			if txn.Producer.Epoch >= 0 {
				recordWriter(txn.Host, "transaction coordinator", txn)
			}
			storeWriter(txn.Host, &next)
			return next
		},
		ValidateOffsetCommit: func(g *extension.Group, r extension.Request, err kafka.Error) kafka.Error {
			committed := g.FindCommittedOffset(r.(*kafka.TxnOffsetCommit).Offsets[0].TopicPartition)
			if committed != nil {
				recordWriter(g.Host, "group coordinator", committed)
			}
			storeWriter(g.Host, r)
			return err
		},
	}
	scenario := newScenario("consume-transform-produce", e, txnsim.Settings{"workload.records": "240", "workload.interval.ms": "2000", "faults": "harsh"})
	for suffix, interval := range map[string]time.Duration{" after failover": 30 * time.Second, " after restart": 0} {
		var crashes []sim.Fault
		for i, broker := range []string{"broker-1", "broker-2", "broker-3"} {
			crashes = append(crashes, sim.Fault{Kind: sim.Crash, Target: broker, At: crashTime + time.Duration(i)*interval, For: 20 * time.Second})
		}
		reached := requirePass(t, scenario, crashes...).Reached
		expectText(t, reached, "leader"+suffix, "transaction coordinator"+suffix, "group coordinator"+suffix)
		if reached["missing"] > 0 {
			t.Errorf("%d reads of replicated state%s found no field, expected 0", reached["missing"], suffix)
		}
	}
}
