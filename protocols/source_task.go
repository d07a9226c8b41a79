package protocols

import (
	"strconv"

	"github.com/txnsim/txnsim/app"
)

// sourceTask models WorkerSourceTask and ExactlyOnceWorkerSourceTask. Of n tasks, task id reads
// the source partitions that equal id modulo n.
type sourceTask struct {
	*connectWorker
	id                    int
	generationSize        int // the number of tasks in the generation that it runs
	isRevoked, hasStopped bool

	producer    *app.Producer
	uncommitted []app.Record // sent since the last offset commit
	deliveries  []app.Delivery
}

func (t *sourceTask) isAssigned() bool { return !t.isRevoked && t.p.Running() }

// isCurrent reports whether the task should continue to run. A new generation always has fewer tasks.
func (t *sourceTask) isCurrent() bool { return t.isAssigned() && t.generationSize <= t.taskCount }

// runTask runs the task in each generation that includes it. A revoked or outdated task is
// expected to be fenced, so its error is only logged.
func (t *sourceTask) runTask() error {
	defer func() { t.hasStopped = true }()
	for t.isAssigned() {
		taskCount, isFencingPending, err := t.readGeneration()
		t.generationSize = taskCount
		switch {
		case err != nil || t.id >= taskCount:
			return err
		case !isFencingPending:
			err = t.runGeneration()
		case t.id == 0: // represents the cluster's leader
			err = t.fenceZombies(taskCount)
		default:
			t.p.Sleep(herderRetryBackoff)
		}
		if err != nil && t.isCurrent() {
			return err
		}
		if err != nil {
			t.p.Logf("stops task %d without a commit: %v", t.id, err)
		}
		if !t.isExactlyOnce && t.isAssigned() {
			t.p.Sleep(taskShutdownTimeout) // represents the rebalance, which waits for the old generation to stop
		}
	}
	return nil
}

// runGeneration fences the task's earlier instances, and then copies records from the stored offsets.
func (t *sourceTask) runGeneration() error {
	t.producer, t.uncommitted, t.deliveries = t.newTaskProducer(t.id), nil, nil
	defer t.producer.Close()
	if t.isExactlyOnce {
		if err := t.producer.InitTransactions(); err != nil {
			return err
		}
		// A fencing round that preceded InitTransactions has not fenced this producer.
		taskCount, _, err := t.readGeneration()
		if err != nil || taskCount != t.generationSize || !t.isAssigned() {
			return err
		}
	}
	// A stale leader can reject a stored offset as out of range, so the task must fail and not reset.
	source := t.p.Consumer(app.Settings{"group.id": "connector", "enable.auto.commit": "false", "auto.offset.reset": "none"})
	defer source.Close()
	if err := t.seekToStoredOffsets(source); err != nil {
		return err
	}
	return t.copyRecords(source)
}

func (t *sourceTask) seekToStoredOffsets(source *app.Consumer) error {
	stored, err := t.readToEnd(connectOffsets)
	if err != nil {
		return err
	}
	var partitions []app.TopicPartition
	var offsets []app.Offset
	for index := t.id; index < t.partitionCount; index += t.generationSize {
		partition := app.TopicPartition{Topic: "input", Partition: int32(index)}
		partitions = append(partitions, partition)
		offsets = append(offsets, app.Offset{TopicPartition: partition, Offset: int64(stored[partition.String()])})
	}
	if err := source.Assign(partitions...); err != nil {
		return err
	}
	return source.Seek(offsets...)
}

// copyRecords sends the source's records, and commits their offsets every flushInterval and when the task stops.
func (t *sourceTask) copyRecords(source *app.Consumer) error {
	isIdle := func() bool { return t.isCurrent() && len(t.uncommitted) == 0 }
	for flushAt := t.p.Now() + t.flushInterval; t.isCurrent(); {
		records, err := source.PollWhile(isIdle, pollTimeout)
		if err == nil && t.isCurrent() {
			err = t.sendRecords(records)
		}
		if err == nil && t.p.Now() >= flushAt {
			flushAt = t.p.Now() + t.flushInterval
			err = t.commitOffsets()
		}
		if err != nil {
			return err
		}
	}
	return t.commitOffsets()
}

func (t *sourceTask) sendRecords(records []app.Record) error {
	for _, record := range records {
		if t.isExactlyOnce && len(t.uncommitted) == 0 {
			if err := t.producer.BeginTransaction(); err != nil {
				return err
			}
		}
		delivery, err := t.producer.Send(record.To("output"))
		if err != nil {
			return err
		}
		t.uncommitted = append(t.uncommitted, record)
		t.deliveries = append(t.deliveries, delivery)
	}
	return nil
}

// commitOffsets writes the source offsets of the records sent so far: in their transaction, or
// without one after they are acknowledged.
func (t *sourceTask) commitOffsets() error {
	records, deliveries := t.uncommitted, t.deliveries
	t.uncommitted, t.deliveries = nil, nil
	if len(records) == 0 {
		return nil
	}
	if !t.isExactlyOnce {
		for _, delivery := range deliveries {
			if _, err := delivery.Wait(); err != nil {
				return err
			}
		}
	}
	for _, offset := range app.OffsetsAfter(records...) {
		record := app.Record{Topic: connectOffsets.Topic, Key: offset.String(), Value: strconv.FormatInt(offset.Offset, 10)}
		if _, err := t.producer.Send(record); err != nil {
			return err
		}
	}
	if t.isExactlyOnce {
		return t.producer.CommitTransaction()
	}
	t.producer.Flush()
	return nil
}
