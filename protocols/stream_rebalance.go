package protocols

import (
	"fmt"
	"slices"

	"github.com/txnsim/txnsim/app"
)

func (t *streamThread) findTask(input app.TopicPartition) *streamTask {
	index := slices.IndexFunc(t.tasks, func(task *streamTask) bool { return task.input == input })
	if index < 0 {
		return nil
	}
	return t.tasks[index]
}

func (t *streamThread) hasTask(matches func(*streamTask) bool) bool {
	return slices.ContainsFunc(t.tasks, matches)
}

func (t *streamThread) createTask(input app.TopicPartition, isActive bool) *streamTask {
	isStateful := input.Topic == repartitionTopic && input.Partition < t.partitionCount
	task := &streamTask{input: input, isActive: isActive, isStateful: isStateful}
	t.tasks = append(t.tasks, task)
	return task
}

func (t *streamThread) setTaskState(task *streamTask, state app.TaskState) {
	task.state = state
	t.p.RecordTaskState(task.input, state)
}

// closeTasks removes the tasks that match, and returns them. finalState is TaskClosed, which
// checkpoints their stores, or TaskClosedDirty.
func (t *streamThread) closeTasks(finalState app.TaskState, matches func(*streamTask) bool) (closed []*streamTask) {
	for _, task := range t.tasks {
		if !matches(task) {
			continue
		}
		t.setTaskState(task, finalState)
		for task.isUpdating {
			t.p.Sleep(restorePollTimeout)
		}
		if task.store != nil && finalState == app.TaskClosed {
			task.store.WriteCheckpoint(task.changelogOffset)
		}
		closed = append(closed, task)
	}
	t.tasks = slices.DeleteFunc(t.tasks, func(task *streamTask) bool { return task.state == finalState })
	return closed
}

// handleAssignment creates an active task for each added partition, in place of any standby, and
// a standby for every other stateful task.
func (t *streamThread) handleAssignment(added []app.TopicPartition) error {
	t.closeTasks(app.TaskClosed, func(task *streamTask) bool { return slices.Contains(added, task.input) })
	for _, input := range added {
		t.createTask(input, true)
	}
	for partition := range t.partitionCount {
		input := app.TopicPartition{Topic: repartitionTopic, Partition: partition}
		if t.hasStandbys && t.findTask(input) == nil {
			t.createTask(input, false)
		}
	}
	return nil
}

// handleRevocation closes the revoked tasks. If one has uncommitted work it first commits all
// tasks, because they share the transaction.
func (t *streamThread) handleRevocation(revoked []app.TopicPartition) error {
	isRevoked := func(task *streamTask) bool { return task.isActive && slices.Contains(revoked, task.input) }
	if t.hasTask(func(task *streamTask) bool { return isRevoked(task) && task.needsCommit() }) {
		if err := t.commitTasks(); err != nil {
			t.closeActiveTasksDirty()
			return fmt.Errorf("%w: the commit for %v failed: %w", errTaskMigrated, revoked, err)
		}
	}
	t.closeTasks(app.TaskClosed, isRevoked)
	return nil
}

func (t *streamThread) handleLoss([]app.TopicPartition) error {
	t.closeActiveTasksDirty()
	return nil
}

// closeActiveTasksDirty is handleLostAll. It discards the producer, which may have been fenced.
func (t *streamThread) closeActiveTasksDirty() {
	t.closeTasks(app.TaskClosedDirty, func(task *streamTask) bool { return task.isActive })
	if t.producer != nil {
		_ = t.abortTransaction() // the next InitTransactions aborts it otherwise
		t.producer.Close()
		t.producer = nil
	}
}

// abortTransaction discards the uncommitted output of every task.
func (t *streamThread) abortTransaction() error {
	if !t.isInTransaction {
		return nil
	}
	t.isInTransaction = false
	for _, task := range t.tasks {
		task.sends = nil
	}
	return t.producer.AbortTransaction()
}

// handleCorruption restarts the corrupted tasks from their committed offsets. Closing an active one
// aborts the shared transaction, so the other tasks are committed first. During a rebalance they
// cannot be, and those with uncommitted work must restart too (KAFKA-21658).
func (t *streamThread) handleCorruption() error {
	if !t.isRebalancing {
		if err := t.commitTasks(); err != nil {
			return err
		}
	}
	mustAbort := t.isExactlyOnce && t.hasTask(func(task *streamTask) bool { return task.isCorrupted && task.isActive })
	closed := t.closeTasks(app.TaskClosedDirty, func(task *streamTask) bool {
		return task.isCorrupted || mustAbort && t.revivesAll && task.needsCommit()
	})
	for _, task := range closed {
		if task.store != nil {
			task.store.DeleteCheckpoint()
		}
		t.createTask(task.input, task.isActive).needsOffsetReset = task.isActive
	}
	if !mustAbort {
		return nil
	}
	t.consumer.EnforceRebalance()
	return t.abortTransaction()
}
