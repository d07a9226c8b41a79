package protocols

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/txnsim/txnsim/app"
)

// restorePollTimeout is poll.ms: the interval at which the thread checks for restored tasks.
const restorePollTimeout = 100 * time.Millisecond

// streamThread models StreamThread and its TaskManager.
type streamThread struct {
	*streamConfig
	p        *app.Process
	consumer *app.Consumer
	producer *app.Producer // nil until a task needs it, and after the tasks are lost
	admin    *app.Admin
	tasks    []*streamTask

	isInTransaction   bool
	isRebalancing     bool // as of the last Poll, which is when a member rejoins
	isPurging         bool
	commitAt, purgeAt time.Duration
}

var (
	// errTaskCorrupted is TaskCorruptedException. The tasks that it refers to have isCorrupted set.
	errTaskCorrupted = errors.New("a task is corrupted")
	// errTaskMigrated is TaskMigratedException: another member may own the thread's tasks.
	errTaskMigrated = errors.New("the tasks may have migrated")
	// rejoinErrors make the thread discard its active tasks and rejoin the group.
	rejoinErrors = []error{errTaskMigrated, errTaskCorrupted, app.ErrFatal, app.ErrAbortable, app.ErrCommitFailed}
)

// runThread runs one instance. After any error other than a corruption or a migration the process
// exits without a commit or a checkpoint.
func (c *streamConfig) runThread(p *app.Process) error {
	t := &streamThread{streamConfig: c, p: p, purgeAt: p.Now() + c.purgeInterval}
	t.consumer = t.newConsumer(app.Settings{"group.id": "counter"})
	t.consumer.FallibleListener = app.FallibleListener{Assigned: t.handleAssignment, Revoked: t.handleRevocation, Lost: t.handleLoss}
	err := t.consumer.Subscribe("input", repartitionTopic)
	for err == nil && p.Running() {
		err = t.runOnce()
		if errors.Is(err, errTaskCorrupted) && !errors.Is(err, errTaskMigrated) {
			err = t.handleCorruption()
		}
		if slices.ContainsFunc(rejoinErrors, func(target error) bool { return errors.Is(err, target) }) {
			p.Logf("closes its active tasks without a commit, and rejoins the group: %v", err)
			t.closeActiveTasksDirty()
			t.consumer.Unsubscribe()
			err = t.consumer.Subscribe("input", repartitionTopic)
		}
	}
	if err != nil {
		return err
	}
	t.consumer.Close() // revokes the active tasks
	t.closeTasks(app.TaskClosed, (*streamTask).isStandby)
	return nil
}

func (t *streamThread) newConsumer(settings app.Settings) *app.Consumer {
	settings["enable.auto.commit"] = "false"
	if t.isExactlyOnce {
		settings["isolation.level"] = "read_committed"
	}
	return t.p.Consumer(settings)
}

// runOnce is one iteration of the thread's loop: poll, start tasks, process, commit and purge.
func (t *streamThread) runOnce() error {
	records, err := t.pollInput()
	if err != nil {
		return err
	}
	t.isRebalancing = t.consumer.IsRebalancing()
	for _, record := range records {
		task := t.findTask(record.TopicPartition())
		task.buffer = append(task.buffer, record)
	}
	for _, step := range []func() error{t.advanceTasks, t.processBuffers, t.maybeCommit} {
		if err := step(); err != nil {
			return err
		}
	}
	t.maybePurge()
	return nil
}

// pollInput blocks until there are records, or until the thread has other work.
func (t *streamThread) pollInput() ([]app.Record, error) {
	timeout := pollTimeout
	if t.hasTask((*streamTask).isStarting) {
		timeout = restorePollTimeout
	}
	if t.hasTask((*streamTask).needsCommit) && !t.isRebalancing {
		timeout = min(timeout, t.commitAt-t.p.Now())
	}
	isIdle := func() bool { return t.p.Running() && !t.hasTask((*streamTask).hasPendingWork) }
	return t.consumer.PollWhile(isIdle, timeout)
}

// processBuffers processes the polled records of the running tasks. A restoring task keeps its
// records, which is equivalent to pausing its partition.
func (t *streamThread) processBuffers() error {
	if err := t.checkDeliveries(); err != nil {
		return err
	}
	for _, task := range t.tasks {
		for task.state == app.TaskRunning && len(task.buffer) > 0 {
			t.scheduleCommit()
			record := task.buffer[0]
			task.buffer = task.buffer[1:]
			task.consumed = app.OffsetsAfter(record)[0]
			if err := t.processRecord(task, record); err != nil {
				return errors.Join(err, t.checkDeliveries())
			}
		}
	}
	return nil
}

// scheduleCommit moves commitAt to the next commit interval, unless a commit is already pending.
// It replaces Kafka Streams' empty commits, which would prevent a run from becoming quiescent.
func (t *streamThread) scheduleCommit() {
	overdue := t.p.Now() - t.commitAt
	if overdue > 0 && t.commitInterval > 0 && !t.hasTask((*streamTask).needsCommit) {
		t.commitAt += overdue.Truncate(t.commitInterval) + t.commitInterval
	}
}

// sendRecord sends an output of task, and begins the thread's transaction if necessary.
func (t *streamThread) sendRecord(task *streamTask, partition int32, record app.Record) error {
	if err := t.maybeBeginTransaction(); err != nil {
		return err
	}
	delivery, err := t.producer.SendTo(partition, record)
	if err == nil {
		task.sends = append(task.sends, pendingSend{Delivery: delivery, isChangelog: record.Topic == "changelog"})
	}
	return err
}

func (t *streamThread) maybeBeginTransaction() error {
	if !t.isExactlyOnce || t.isInTransaction {
		return nil
	}
	t.isInTransaction = true
	return t.producer.BeginTransaction()
}

// checkDeliveries returns an error of the completed sends of all tasks, preferring a corruption.
func (t *streamThread) checkDeliveries() (err error) {
	for _, task := range t.tasks {
		sendErr := task.checkDeliveries()
		if err == nil || errors.Is(sendErr, errTaskCorrupted) {
			err = sendErr
		}
	}
	return err
}

// maybeCommit commits once the commit interval has elapsed. During a rebalance the coordinator
// could reject the offsets, so the thread continues to process and does not commit.
func (t *streamThread) maybeCommit() error {
	if t.p.Now() < t.commitAt || t.isRebalancing {
		return nil
	}
	return t.commitTasks()
}

// commitTasks flushes the output of all tasks, and then commits their input offsets.
func (t *streamThread) commitTasks() error {
	var offsets []app.Offset
	for _, task := range t.tasks {
		if task.needsCommit() && !task.isCorrupted {
			offsets = append(offsets, task.consumed)
		}
	}
	if len(offsets) == 0 {
		return nil
	}
	start := t.p.Now()
	t.producer.Flush()
	if err := t.checkDeliveries(); err != nil {
		return err
	}
	if err := t.commitOffsets(offsets); err != nil {
		return err
	}
	for _, task := range t.tasks {
		if !task.isCorrupted {
			task.committed = task.consumed
		}
	}
	t.commitAt = t.p.Now() + t.commitInterval
	t.p.Measure("commit.seconds", (t.p.Now() - start).Seconds())
	return nil
}

func (t *streamThread) commitOffsets(offsets []app.Offset) error {
	if !t.isExactlyOnce {
		return t.consumer.CommitSync(offsets...)
	}
	if err := t.maybeBeginTransaction(); err != nil {
		return err
	}
	if err := t.producer.SendOffsetsToTransaction(offsets, t.consumer.GroupMetadata()); err != nil {
		return err
	}
	if err := t.producer.CommitTransaction(); err != nil {
		return err
	}
	t.isInTransaction = false
	return nil
}

// maybePurge deletes processed records from the repartition topic in the background. It ignores
// errors, because a later purge covers the same records.
func (t *streamThread) maybePurge() {
	if t.p.Now() < t.purgeAt || t.isPurging {
		return
	}
	t.purgeAt = t.p.Now() + t.purgeInterval
	var offsets []app.Offset
	for _, task := range t.tasks {
		offset := task.committed
		if t.purgesConsumed {
			offset = task.consumed
		}
		if task.store != nil && offset.Offset > task.purgedOffset {
			offsets = append(offsets, offset)
			task.purgedOffset = offset.Offset
		}
	}
	if len(offsets) == 0 {
		return
	}
	if t.admin == nil {
		t.admin = t.p.Admin()
	}
	t.isPurging = true
	t.p.Go(func() error {
		_ = t.admin.DeleteRecords(offsets...)
		t.isPurging = false
		return nil
	})
}

// ensureProducer creates the thread's producer. Its transactional id contains a process id that
// is stored on the disk, so a restart fences its predecessor, but another machine does not.
func (t *streamThread) ensureProducer() error {
	if t.producer != nil {
		return nil
	}
	if !t.isExactlyOnce {
		t.producer = t.p.Producer(nil)
		return nil
	}
	processID := app.OpenFile[string](t.p, "process-id")
	if len(processID.Entries()) == 0 {
		processID.Replace(fmt.Sprintf("%s-%06x", t.p.Name, t.p.Rand().Below(1<<24)))
	}
	t.producer = t.p.Producer(app.Settings{"transactional.id": processID.Entries()[0]})
	return retryOnTimeout(t.producer.InitTransactions)
}
