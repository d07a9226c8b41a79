package protocols

import (
	"errors"
	"fmt"

	"github.com/txnsim/txnsim/app"
)

// streamTask models StreamTask and StandbyTask: the work for one partition of input or of repartitionTopic.
type streamTask struct {
	input      app.TopicPartition
	isActive   bool
	isStateful bool
	state      app.TaskState

	buffer              []app.Record // polled and not yet processed
	consumed, committed app.Offset
	purgedOffset        int64
	sends               []pendingSend
	isCorrupted         bool
	needsOffsetReset    bool // the consumer's position is past records whose effects were discarded

	store           *app.Store // nil until the task is initialized, and in a stateless task
	changelogOffset int64      // of the first changelog record that the store lacks
	isRestored      bool
	isUpdating      bool // the state updater is blocked in a write to store
}

// pendingSend is an output whose result the task has not yet checked.
type pendingSend struct {
	app.Delivery
	isChangelog bool
}

func (task *streamTask) getChangelog() app.TopicPartition {
	return app.TopicPartition{Topic: "changelog", Partition: task.input.Partition}
}

func (task *streamTask) isStandby() bool { return !task.isActive }

func (task *streamTask) needsCommit() bool { return task.consumed != task.committed }

// isStarting reports whether the task must be initialized or restored before it can run.
func (task *streamTask) isStarting() bool {
	return task.state == app.TaskCreated || task.state == app.TaskRestoring
}

// readsChangelog reports whether the state updater may write to the task's store.
func (task *streamTask) readsChangelog() bool {
	return task.state == app.TaskRestoring || task.state == app.TaskStandby
}

// hasPendingWork reports whether the thread must run the task even without new input.
func (task *streamTask) hasPendingWork() bool {
	return task.isStarting() || task.isCorrupted || task.needsCommit()
}

// checkDeliveries removes the completed sends, and returns the first error among them. An expired
// record corrupts the task, since its outcome is unknown.
func (task *streamTask) checkDeliveries() error {
	for len(task.sends) > 0 && task.sends[0].Done() {
		send := task.sends[0]
		task.sends = task.sends[1:]
		offset, err := send.Wait()
		switch {
		case errors.Is(err, app.ErrExpired):
			task.isCorrupted = true
			return fmt.Errorf("%w: the task of %v: %w", errTaskCorrupted, task.input, err)
		case err != nil:
			return fmt.Errorf("%w: %w", errTaskMigrated, err)
		case send.isChangelog:
			task.changelogOffset = max(task.changelogOffset, offset+1)
		}
	}
	return nil
}
