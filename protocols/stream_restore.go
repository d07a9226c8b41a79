package protocols

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/txnsim/txnsim/app"
)

// advanceTasks initializes the created tasks, and starts those that have been restored.
func (t *streamThread) advanceTasks() (err error) {
	for _, task := range t.tasks {
		switch {
		case err != nil:
			return err
		case task.isCorrupted:
			return fmt.Errorf("%w: the checkpoint is outside %v", errTaskCorrupted, task.getChangelog())
		case task.state == app.TaskCreated:
			err = t.initializeTask(task)
		case task.isRestored && task.state == app.TaskRestoring:
			err = t.completeRestoration(task)
		}
	}
	return err
}

// initializeTask opens the store of task, and starts to restore it. A stateless task has nothing to restore.
func (t *streamThread) initializeTask(task *streamTask) error {
	state := app.TaskStandby
	if task.isActive {
		state = app.TaskRestoring
		if err := t.ensureProducer(); err != nil {
			return err
		}
	}
	if !task.isStateful {
		return t.completeRestoration(task)
	}
	task.changelogOffset = t.openStore(task)
	t.setTaskState(task, state)
	t.p.Go(func() error { return t.updateStore(task) })
	return nil
}

// openStore opens the store of task, and returns the changelog offset to restore from. Under
// exactly_once_v2 a checkpoint exists only while its store is closed, so a store without one may
// hold aborted writes, which replaying the changelog would not remove.
func (t *streamThread) openStore(task *streamTask) int64 {
	task.store = t.p.OpenStore(task.getChangelog())
	offset, hasCheckpoint := task.store.Checkpoint()
	if !t.isExactlyOnce {
		return offset
	}
	isWipeEnabled := task.isActive && t.wipesActive || task.isStandby() && t.wipesStandby
	if !hasCheckpoint && isWipeEnabled {
		task.store.Wipe()
	}
	task.store.DeleteCheckpoint()
	return offset
}

// updateStore is the state updater, which runs concurrently with the thread. It applies the
// changelog until an active task reaches its restore target, or the task is closed.
func (t *streamThread) updateStore(task *streamTask) (err error) {
	target := int64(math.MaxInt64)
	if task.isActive {
		target, err = findRestoreTarget(t.p, t.restoreTarget, task.getChangelog())
		if err != nil {
			return err
		}
		task.store.RecordRestoreTarget(target)
	}
	if task.changelogOffset < target {
		err = t.restoreChangelog(task, target)
	}
	if errors.Is(err, app.ErrNoOffset) {
		task.isCorrupted = true
		return nil
	}
	task.isRestored = true
	return err
}

func (t *streamThread) restoreChangelog(task *streamTask, target int64) error {
	consumer := t.newConsumer(app.Settings{"auto.offset.reset": "none"})
	defer consumer.Close()
	changelog := task.getChangelog()
	err := consumer.Assign(changelog)
	if err == nil && task.changelogOffset == 0 {
		err = consumer.SeekToBeginning()
	} else if err == nil {
		err = consumer.Seek(app.Offset{TopicPartition: changelog, Offset: task.changelogOffset})
	}
	isStandby := func() bool { return task.state == app.TaskStandby }
	for err == nil && task.changelogOffset < target {
		var records []app.Record
		records, err = consumer.PollWhile(isStandby, pollTimeout)
		if !task.readsChangelog() {
			return nil
		}
		task.isUpdating = true
		task.store.Restore(slices.DeleteFunc(records, func(r app.Record) bool { return r.Offset >= target || r.Key == barrierKey })...)
		for _, position := range consumer.Positions() { // it also passes markers and aborted records
			task.changelogOffset = min(position.Offset, target)
		}
		task.isUpdating = false
	}
	return err
}

// completeRestoration moves task to TaskRunning. A revived task first seeks to its committed offset.
func (t *streamThread) completeRestoration(task *streamTask) error {
	if task.needsOffsetReset {
		if err := t.seekToCommitted(task.input); err != nil {
			return err
		}
		task.buffer = nil
	}
	if task.store != nil && !t.isExactlyOnce {
		task.store.WriteCheckpoint(task.changelogOffset)
	}
	t.setTaskState(task, app.TaskRunning)
	return nil
}

func (t *streamThread) seekToCommitted(input app.TopicPartition) error {
	offsets, err := t.consumer.Committed(input)
	if err != nil {
		return err
	}
	if len(offsets) == 0 {
		return t.consumer.SeekToBeginning(input)
	}
	return t.consumer.Seek(offsets...)
}
