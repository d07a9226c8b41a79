package producer_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/app"
	"github.com/txnsim/txnsim/model/event"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim"
)

// runScript runs script once in the process p-1, with a topic "t". It fails t if a guarantee
// is violated or if any of faults does not fire.
func runScript(t *testing.T, settings string, faults []sim.Fault, script func(*app.Process)) *txnsim.Result {
	t.Helper()
	s := txnsim.Scenario{Settings: txnsim.Settings{"topic.replication.factor": "3", "broker.min.insync.replicas": "2", "workload.partitions": "1"}}
	for setting := range strings.FieldsSeq(settings) {
		key, value, _ := strings.Cut(setting, "=")
		s.Settings[key] = value
	}
	isValidated := false
	isFinished := false
	s.Protocol = app.Protocol{Name: "script", Deploy: func(d *app.Deployment) {
		d.Topics("t")
		d.Start("p", 1, func(p *app.Process) error {
			if isValidated {
				script(p)
				isFinished = true
			}
			return nil
		})
	}}
	simulator, err := txnsim.New(s)
	if err != nil {
		t.Fatal(err)
	}
	isValidated = true
	result, err := simulator.Trace(txnsim.Schedule{Faults: faults})
	if err != nil {
		t.Fatal(err)
	}
	if result.Stats.FaultsFired != int64(len(faults)) {
		t.Fatalf("FaultsFired = %d, expected %d: %v", result.Stats.FaultsFired, len(faults), result.Firings)
	}
	// The verdict is not checked: some scripts make a send fail, which makes it Unknown.
	if !isFinished || len(result.Anomalies) > 0 || len(result.Undecided) > 0 {
		t.Fatalf("script finished = %v, result = %+v; expected it to finish with no anomaly or undecided guarantee", isFinished, result.Result)
	}
	return result
}

func expectError(t *testing.T, label string, err, expected error) {
	t.Helper()
	if !errors.Is(err, expected) {
		t.Errorf("%s: error = %v, expected %v", label, err, expected)
	}
}

func sendRecord(t *testing.T, p *app.Producer, key string) app.Delivery {
	t.Helper()
	d, err := p.Send(app.Record{Topic: "t", Key: key, Value: strings.Repeat("v", 100)})
	expectError(t, "Send", err, nil)
	return d
}

func countRequests(r *txnsim.Result, request string) (n int) {
	for _, e := range r.Trace.Entries {
		if e.Message == request && !e.Reply && e.From == "p-1" {
			n++
		}
	}
	return n
}

func delayRequest(event string, nth int, d time.Duration) []sim.Fault {
	return []sim.Fault{{Kind: sim.Hold, On: &sim.Trigger{Event: event, From: "p-1", Nth: nth}, For: d}}
}

func buildNetworkPartitionFaults(at, d time.Duration) []sim.Fault {
	return []sim.Fault{{Kind: sim.Partition, Target: "p-1", At: at, For: d}}
}

func TestLingerDelaysBatchUntilTimeoutOrFlush(t *testing.T) {
	r := runScript(t, "producer.linger.ms=1000", nil, func(p *app.Process) {
		producer := p.Producer(nil)
		sendRecord(t, producer, "a")
		p.Sleep(500 * time.Millisecond)
		if offset, _ := sendRecord(t, producer, "b").Wait(); offset != 1 || p.Now().Round(100*time.Millisecond) != time.Second {
			t.Errorf("acknowledged offset %d at %v, expected offset 1 at about 1s", offset, p.Now())
		}
		d := sendRecord(t, producer, "c")
		producer.Flush()
		if !d.Done() || p.Now() > 1100*time.Millisecond {
			t.Errorf("Flush returned at %v with Done = %v, expected Done by 1.1s", p.Now(), d.Done())
		}
	})
	if n := countRequests(r, "Produce"); n != 2 {
		t.Errorf("Produce request count = %d, expected 2", n)
	}
}

func TestPartitionerHashesKeysAndIsStickyForNullKeys(t *testing.T) {
	runScript(t, "workload.partitions=7 producer.batch.size=1000", nil, func(p *app.Process) {
		producer := p.Producer(nil)
		defer producer.Close()
		// Kafka clears the hash's sign bit; its absolute value would select a different partition.
		if actual := sendRecord(t, producer, "foobar").Partition(); actual != (-790332482&0x7fffffff)%7 {
			t.Errorf("key foobar: partition = %d, expected (murmur2 & 0x7fffffff) %% 7", actual)
		}
		var partitions []int32
		for range 100 {
			partitions = append(partitions, sendRecord(t, producer, "").Partition())
		}
		if runs := len(slices.Compact(partitions)); runs < 5 || runs > 11 {
			t.Errorf("100 records of batch.size/10 bytes formed %d same-partition runs, expected 5 to 11", runs)
		}
	})
}

func TestFullBufferBlocksUntilTimeout(t *testing.T) {
	runScript(t, "producer.batch.size=0 producer.buffer.memory=400 producer.max.block.ms=2000", buildNetworkPartitionFaults(time.Second, 10*time.Second), func(p *app.Process) {
		producer := p.Producer(nil)
		defer producer.Close()
		_, _ = sendRecord(t, producer, "a").Wait()
		p.Sleep(2 * time.Second)
		sendRecord(t, producer, "b")
		sendRecord(t, producer, "c")
		start := p.Now()
		_, err := producer.Send(app.Record{Topic: "t", Value: "d"})
		expectError(t, "a third record", err, app.ErrTimeout)
		if p.Now()-start != 2*time.Second {
			t.Errorf("Send blocked for %v, expected max.block.ms = 2s", p.Now()-start)
		}
		_, err = producer.Send(app.Record{Topic: "t", Value: strings.Repeat("x", 400)})
		expectError(t, "a record larger than the buffer", err, kafka.MessageTooLarge)
	})
}

func TestRequestsInFlightAreLimited(t *testing.T) {
	r := runScript(t, "producer.batch.size=0 producer.max.in.flight.requests.per.connection=3", delayRequest("Produce", 2, 5*time.Second), func(p *app.Process) {
		producer := p.Producer(nil)
		defer producer.Close()
		_, _ = sendRecord(t, producer, "a").Wait()
		for range 10 {
			sendRecord(t, producer, "a")
		}
	})
	earlyRequestCount := 0
	for _, e := range r.Trace.Entries {
		if e.Message == "Produce" && !e.Reply && e.Sent < time.Second {
			earlyRequestCount++
		}
	}
	if earlyRequestCount != 1+3 {
		t.Errorf("%d Produce requests were sent before the delay ended, expected 4", earlyRequestCount)
	}
}

func TestExpiredBatchBumpsEpoch(t *testing.T) {
	r := runScript(t, "producer.request.timeout.ms=1000 producer.delivery.timeout.ms=3000", append(buildNetworkPartitionFaults(time.Second, 8*time.Second), sim.Fault{Kind: sim.Reset, Target: "p-1", At: 2500 * time.Millisecond}), func(p *app.Process) {
		producer := p.Producer(nil)
		defer producer.Close()
		_, _ = sendRecord(t, producer, "a").Wait()
		p.Sleep(2 * time.Second)
		start := p.Now()
		_, err := sendRecord(t, producer, "b").Wait()
		expectError(t, "b", err, app.ErrExpired)
		if p.Now()-start != 3*time.Second {
			t.Errorf("the record expired after %v, expected delivery.timeout.ms = 3s", p.Now()-start)
		}
		p.Sleep(20 * time.Second)
		_, err = sendRecord(t, producer, "c").Wait()
		expectError(t, "c", err, nil)
	})
	isFirstBump := func(e sim.Entry) bool {
		bump, isBump := e.Payload.(event.EpochBumped)
		return isBump && bump.Epoch == 1
	}
	if !slices.ContainsFunc(r.Trace.Entries, isFirstBump) {
		t.Error("the trace has no bump to producer epoch 1")
	}
}

func beginTransaction(t *testing.T, p *app.Process) *app.Producer {
	producer := p.Producer(app.Settings{"transactional.id": "x"})
	expectError(t, "init", producer.InitTransactions(), nil)
	expectError(t, "begin", producer.BeginTransaction(), nil)
	return producer
}

func TestClientSendsAddPartitionsOnlyUnderV1(t *testing.T) {
	for version, expectedAddCount := range map[string]int{"3.9": 1, "4.2": 0} {
		r := runScript(t, "kafka.version="+version, nil, func(p *app.Process) {
			producer := beginTransaction(t, p)
			expectError(t, "an empty commit", producer.CommitTransaction(), nil)
			expectError(t, "begin", producer.BeginTransaction(), nil)
			sendRecord(t, producer, "a")
			sendRecord(t, producer, "b")
			expectError(t, "commit", producer.CommitTransaction(), nil)
			expectError(t, "a second commit", producer.CommitTransaction(), app.ErrIllegalState)
		})
		if countRequests(r, "AddPartitionsToTxn") != expectedAddCount || countRequests(r, "EndTxn") != 1 {
			t.Errorf("kafka.version=%s: %d AddPartitionsToTxn and %d EndTxn requests, expected %d and 1",
				version, countRequests(r, "AddPartitionsToTxn"), countRequests(r, "EndTxn"), expectedAddCount)
		}
	}
}

func TestFailedSendRequiresAbort(t *testing.T) {
	for version, expectedInitCount := range map[string]int{"3.9": 2, "4.2": 1} {
		r := runScript(t, "broker.message.max.bytes=500 kafka.version="+version, nil, func(p *app.Process) {
			producer := beginTransaction(t, p)
			d, _ := producer.Send(app.Record{Topic: "t", Value: strings.Repeat("x", 600)})
			_, err := d.Wait()
			expectError(t, "a large record", err, kafka.MessageTooLarge)
			expectError(t, "commit", producer.CommitTransaction(), app.ErrAbortable)
			expectError(t, "abort", producer.AbortTransaction(), nil)
			expectError(t, "begin", producer.BeginTransaction(), nil)
			sendRecord(t, producer, "a")
			expectError(t, "the next commit", producer.CommitTransaction(), nil)
		})
		initCount := 0
		for _, e := range r.Trace.Entries {
			if e.Kind == event.KindProducerInitialized {
				initCount++
			}
		}
		if initCount != expectedInitCount {
			t.Errorf("%s: InitProducerId succeeded %d times, expected %d", version, initCount, expectedInitCount)
		}
	}
}

func TestPreparedTransactionSurvivesFencingAndTimeout(t *testing.T) {
	const kip939 = "producer.transaction.two.phase.commit.enable=true broker.transaction.two.phase.commit.enable=true"
	for _, decided := range []bool{true, false} {
		r := runScript(t, kip939+" kafka.fix.keep-prepared-transaction=true", nil, func(p *app.Process) {
			first := beginTransaction(t, p)
			sendRecord(t, first, "a")
			token, err := first.PrepareTransaction()
			expectError(t, "prepare", err, nil)
			_, err = first.Send(app.Record{Topic: "t"})
			expectError(t, "a send after prepare", err, app.ErrIllegalState)
			p.Sleep(5 * time.Minute)
			second := p.Producer(app.Settings{"transactional.id": "x"})
			expectError(t, "init", second.InitTransactionsKeepPrepared(), nil)
			expectError(t, "the first producer's commit", first.CommitTransaction(), kafka.ProducerFenced)
			if !decided {
				token, _ = second.Precommit() // fails, and returns the zero PreparedTxn
			}
			expectError(t, "complete", second.CompleteTransaction(token), nil)
		})
		if committed := r.Stats.CommittedTransactions == 1; committed != decided {
			t.Errorf("committed = %v, expected %v", committed, decided)
		}
	}
	runScript(t, kip939, nil, func(p *app.Process) {
		expectError(t, "on a released Kafka", p.Producer(app.Settings{"transactional.id": "x"}).InitTransactionsKeepPrepared(), kafka.UnsupportedVersion)
	})
}

func TestIdleTransactionalIDExpires(t *testing.T) {
	runScript(t, "broker.transactional.id.expiration.ms=60000 broker.transaction.remove.expired.transaction.cleanup.interval.ms=1000", nil, func(p *app.Process) {
		producer := beginTransaction(t, p)
		p.Sleep(50 * time.Second)
		sendRecord(t, producer, "a")
		expectError(t, "commit before expiry", producer.CommitTransaction(), nil)
		p.Sleep(70 * time.Second)
		expectError(t, "begin", producer.BeginTransaction(), nil)
		sendRecord(t, producer, "b")
		err := producer.CommitTransaction()
		expectError(t, "commit after expiry", err, app.ErrFatal)
		expectError(t, "commit after expiry", err, kafka.InvalidProducerIDMapping)
	})
}

func TestRetentionDeletionIsNotReportedAsLoss(t *testing.T) {
	r := runScript(t, "topic.retention.ms=10000 broker.log.retention.check.interval.ms=1000", nil, func(p *app.Process) {
		producer := p.Producer(nil)
		sendRecord(t, producer, "a")
		p.Sleep(time.Minute)
		sendRecord(t, producer, "b")
		producer.Close()
		consumer := p.Consumer(app.Settings{"auto.offset.reset": "earliest"})
		expectError(t, "assign", consumer.AssignTopics("t"), nil)
		if records, _ := consumer.Poll(time.Second); len(records) != 1 || records[0].Offset != 1 {
			t.Errorf("Poll returned %v, expected only the record at offset 1", records)
		}
	})
	if r.Reached[kafka.RecordsDeleted] == 0 {
		t.Error("RecordsDeleted count = 0, expected retention to delete a record")
	}
}

func TestRetriesAreSentSerially(t *testing.T) {
	faults := append(delayRequest("Produce", 2, time.Second), sim.Fault{Kind: sim.Reset, Target: "p-1", At: 500 * time.Millisecond},
		sim.Fault{Kind: sim.SlowLink, Target: "p-1", At: 400 * time.Millisecond, For: time.Minute, Delay: time.Second})
	r := runScript(t, "producer.batch.size=0", faults, func(p *app.Process) {
		producer := p.Producer(nil)
		defer producer.Close()
		_, _ = sendRecord(t, producer, "a").Wait()
		for range 3 {
			sendRecord(t, producer, "a")
		}
	})
	var retryTimes []time.Duration
	for _, e := range r.Trace.Entries {
		if e.Message == "Produce" && !e.Reply && e.Sent > time.Second {
			retryTimes = append(retryTimes, e.Sent)
		}
	}
	if len(retryTimes) != 3 || retryTimes[1]-retryTimes[0] < 2*time.Second {
		t.Errorf("retry send times = %v, expected 3 that are at least one 2s round trip apart", retryTimes)
	}
}

// TestWriteWaitsForPendingISRMember checks the maximal ISR rule, without which the
// controller could elect a replica that lacks an acknowledged record.
func TestWriteWaitsForPendingISRMember(t *testing.T) {
	proposed := &sim.Trigger{Event: "AlterPartition"}
	faults := []sim.Fault{
		{Kind: sim.Restart, Target: "broker-3", For: time.Second},
		{Kind: sim.Hold, On: proposed, For: 20 * time.Second},
		{Kind: sim.Pause, Target: "broker-3", On: proposed, For: 8 * time.Second},
	}
	runScript(t, "", faults, func(p *app.Process) {
		p.Sleep(5 * time.Second)
		producer := p.Producer(nil)
		defer producer.Close()
		if _, err := sendRecord(t, producer, "a").Wait(); err != nil || p.Now() < 8*time.Second {
			t.Errorf("Wait returned at %v with error %v, expected success after broker-3 resumes at 8s", p.Now(), err)
		}
	})
}
