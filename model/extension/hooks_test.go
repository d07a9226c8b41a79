package extension_test

import (
	"testing"
	"time"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/app"
	"github.com/txnsim/txnsim/model/extension"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim"
)

const rejectionEnd = 8 * time.Second

// rejectUntilDeadline wraps a decision with a retriable error until rejectionEnd.
func rejectUntilDeadline(host extension.Host, err kafka.Error) kafka.Error {
	if err == kafka.None && host.Node.Now() < rejectionEnd {
		return kafka.NotEnoughReplicas
	}
	return err
}

func TestEachDecisionCanBeWrapped(t *testing.T) {
	for hook, e := range map[string]extension.Extension{
		"HandleResponse": {HandleResponse: func(p *extension.Producer, r extension.Request, err kafka.Error) kafka.Error {
			if _, isProduce := r.(*kafka.Produce); isProduce && p.TransactionalID != "" {
				return rejectUntilDeadline(p.Host, err)
			}
			return err
		}},
		"ValidateAppend": {ValidateAppend: func(p *extension.Partition, b *kafka.Batch, err kafka.Error) kafka.Error {
			if b.Transactional {
				return rejectUntilDeadline(p.Host, err)
			}
			return err
		}},
		"ValidateMarker": {ValidateMarker: func(p *extension.Partition, _ *kafka.TxnMarker, err kafka.Error) kafka.Error {
			return rejectUntilDeadline(p.Host, err)
		}},
		"ValidateAddPartitions": {ValidateAddPartitions: func(txn *extension.Transaction, _ extension.Request, err kafka.Error) kafka.Error {
			return rejectUntilDeadline(txn.Host, err)
		}},
		"ValidateEndTxn": {ValidateEndTxn: func(txn *extension.Transaction, _ *kafka.EndTxn, d extension.EndTxnDecision) extension.EndTxnDecision {
			d.Error = rejectUntilDeadline(txn.Host, d.Error)
			return d
		}},
		"ValidateOffsetCommit": {ValidateOffsetCommit: func(g *extension.Group, _ extension.Request, err kafka.Error) kafka.Error {
			return rejectUntilDeadline(g.Host, err)
		}},
	} {
		t.Run(hook, func(t *testing.T) {
			for _, protocol := range []txnsim.Settings{protocolV1, protocolV2} {
				result := requirePass(t, newScenario("consume-transform-produce", e, protocol))
				expectText(t, findEntry(t, result, hook+", which changes Kafka's decision").Text, `to "NOT_ENOUGH_REPLICAS"`)
				if marker := findEntry(t, result, "writes the COMMIT marker"); marker.At < rejectionEnd {
					t.Errorf("expected no commit before %v, got one at %v", rejectionEnd, marker.At)
				}
			}
		})
	}
}

func TestExtensionWithoutHooksChangesNoEvent(t *testing.T) {
	scenario := newScenario("consume-transform-produce", extension.Extension{})
	crash := sim.Fault{Kind: sim.Crash, Target: sim.Receiver, On: &sim.Trigger{Event: "EndTxn"}, For: 5 * time.Second}
	expected := requirePass(t, scenario.With(txnsim.Settings{"kafka.extension": "none"}), crash).Digest
	if actual := requirePass(t, scenario, crash).Digest; actual != expected {
		t.Errorf("digest = %x, expected %x", actual, expected)
	}
}

// lateMarker delays a marker until the next transaction, which lateMarkerSettings keeps open.
var (
	lateMarker         = sim.Fault{Kind: sim.Hold, On: &sim.Trigger{Event: "WriteTxnMarkers"}, For: 35 * time.Second}
	lateMarkerSettings = txnsim.Settings{"workload.interval.ms": "0", "workload.records": "12", "workload.partitions": "1", "app.processing.ms": "3000", "app.abort.one.in": "0"}
)

func TestReplacedMarkerValidationAcceptsWhatKafkaRejects(t *testing.T) {
	scenario := newScenario("transactions", extension.Extension{
		ValidateMarker: func(*extension.Partition, *kafka.TxnMarker, kafka.Error) kafka.Error { return kafka.None },
	}, lateMarkerSettings)
	result := replaySchedule(t, scenario, lateMarker).Replayed
	override := findEntry(t, result, `from "INVALID_PRODUCER_EPOCH" to "NONE"`)
	expectText(t, result.Trace.Entries[result.Trace.IndexOf(override.ID)+1].Text, "writes the COMMIT marker")
}

func TestReplacedOffsetValidationAcceptsWhatKafkaRejects(t *testing.T) {
	commitAsNonMember := func(p *app.Process) error {
		p.Sleep(10 * time.Second)
		consumer := p.Consumer(app.Settings{"group.id": "group"})
		defer consumer.Close()
		if err := consumer.AssignTopics("events"); err != nil {
			return err
		}
		if consumer.CommitSync(app.Offset{TopicPartition: app.TopicPartition{Topic: "events"}}) == nil {
			p.Reach("accepted")
		}
		return nil
	}
	pollAsMember := func(p *app.Process) error {
		consumer := p.Consumer(app.Settings{"group.id": "group"})
		defer consumer.Close()
		err := consumer.Subscribe("events")
		for err == nil && p.Running() {
			_, err = consumer.Poll(time.Second)
		}
		return err
	}
	scenario := newScenario("consume", extension.Extension{
		ValidateOffsetCommit: func(*extension.Group, extension.Request, kafka.Error) kafka.Error { return kafka.None },
	})
	scenario.Protocol = app.Protocol{Name: "non-member", Deploy: func(d *app.Deployment) {
		d.Topics("events")
		d.Start("member", 1, pollAsMember)
		d.Start("non-member", 1, commitAsNonMember)
	}}
	withExtension := replaySchedule(t, scenario).Reached["accepted"]
	withoutExtension := replaySchedule(t, scenario.With(txnsim.Settings{"kafka.extension": "none"})).Reached["accepted"]
	if withExtension != 1 || withoutExtension != 0 {
		t.Errorf("accepted commits with and without the extension = %d and %d, expected 1 and 0", withExtension, withoutExtension)
	}
}

// The extension bumps the epoch at each EndTxn and returns it in a field, like protocol v2.
func TestNextStateAndResponseCanChangeTheEpoch(t *testing.T) {
	var nextIdentity kafka.TaggedField[*kafka.Producer]
	scenario := newScenario("transactions", extension.Extension{
		ChooseNextState: func(_ *extension.Transaction, r extension.Request, next extension.TxnRecord) extension.TxnRecord {
			if _, isEndTxn := r.(*kafka.EndTxn); isEndTxn {
				next.Producer.Epoch++
				nextIdentity.Set(r, new(next.Producer))
			}
			return next
		},
		HandleResponse: func(p *extension.Producer, r extension.Request, err kafka.Error) kafka.Error {
			if identity := nextIdentity.Get(r); identity != nil && err == kafka.None {
				*p.Identity = *identity
			}
			return err
		},
		ValidateAppend: func(p *extension.Partition, b *kafka.Batch, err kafka.Error) kafka.Error {
			recordCase(p.Host, "epoch ", b.Producer.Epoch)
			return err
		},
	}, protocolV1, txnsim.Settings{"app.abort.one.in": "0"})
	result := requirePass(t, scenario)
	if result.Stats.CommittedTransactions != 6 || result.Reached["epoch 5"] == 0 {
		t.Errorf("expected 6 commits with epochs 0 to 5, got %d commits and %v", result.Stats.CommittedTransactions, result.Reached)
	}
}

func TestCustomRequestCanAbortATransaction(t *testing.T) {
	scenario := newScenario("transactions", extension.Extension{
		HandleResponse: func(p *extension.Producer, r extension.Request, err kafka.Error) kafka.Error {
			if _, isProduce := r.(*kafka.Produce); isProduce && p.Identity.Epoch == 0 {
				p.SendRequest("AbortTxn")
			}
			return err
		},
		Requests: map[string]extension.RequestHandler{
			"AbortTxn": func(txn *extension.Transaction, _ *extension.CustomRequest) (*extension.TxnRecord, kafka.Error) {
				txn.State = kafka.PrepareAbort
				txn.Producer.Epoch++
				return &txn.TxnRecord, kafka.None
			},
		},
	}, protocolV1, txnsim.Settings{"app.abort.one.in": "0"})
	report := replaySchedule(t, scenario)
	findEntry(t, report.Replayed, "writes the ABORT marker")
	if report.Verdict == txnsim.Violated || report.Stats.CommittedTransactions != 5 {
		t.Errorf("expected 5 of 6 transactions to commit with no violation, got:\n%v", report)
	}
}

// newBeginTxnExtension adds a request that writes a counter to the coordinator's log and returns it.
func newBeginTxnExtension() extension.Extension {
	var increment, counter kafka.TaggedField[int]
	return extension.Extension{
		BeginTransaction: func(p *extension.Producer) { p.SendRequest("BeginTxn") },
		PrepareRequest:   func(_ *extension.Producer, r extension.Request) { increment.Set(r, 10) },
		HandleResponse: func(p *extension.Producer, r extension.Request, err kafka.Error) kafka.Error {
			if r.Name() == "BeginTxn" && err == kafka.None {
				recordCase(p.Host, "counter ", counter.Get(r))
			}
			return err
		},
		Requests: map[string]extension.RequestHandler{
			"BeginTxn": func(txn *extension.Transaction, r *extension.CustomRequest) (*extension.TxnRecord, kafka.Error) {
				counter.Set(txn, counter.Get(txn)+increment.Get(r))
				counter.Set(r, counter.Get(txn))
				return &txn.TxnRecord, kafka.None
			},
		},
	}
}

func TestCustomRequestIsRetriedAtANewCoordinator(t *testing.T) {
	crash := sim.Fault{Kind: sim.Crash, Target: sim.Receiver, On: &sim.Trigger{Event: "BeginTxn", Nth: 3}, For: time.Minute}
	for _, protocol := range []txnsim.Settings{protocolV1, protocolV2} {
		result := requirePass(t, newScenario("transactions", newBeginTxnExtension(), protocol), crash)
		if result.Reached["counter 10"] != 1 || result.Reached["counter 60"] != 1 || result.Reached[kafka.TxnCoordinatorFailover] == 0 {
			t.Errorf("expected a failover, and a counter from 10 to 60 for 6 transactions, got %v", result.Reached)
		}
	}
}

func TestUndeclaredRequestGetsUnsupportedVersion(t *testing.T) {
	scenario := newScenario("transactions", extension.Extension{BeginTransaction: func(p *extension.Producer) {
		if p.Identity.Epoch == 0 {
			p.SendRequest("Misspelt")
		}
	}})
	findEntry(t, replaySchedule(t, scenario).Replayed, "UNSUPPORTED_VERSION")
}
