package protocols

import (
	"fmt"
	"strconv"
	"time"

	"github.com/txnsim/txnsim/app"
)

const (
	// taskShutdownTimeout is task.shutdown.graceful.timeout.ms.
	taskShutdownTimeout = 5 * time.Second
	// herderRetryBackoff is the delay between two checks of a condition that a worker waits for.
	herderRetryBackoff = 250 * time.Millisecond
)

// connectWorker models DistributedHerder: it runs the tasks that the group assigns to it.
type connectWorker struct {
	*connectorConfig
	p         *app.Process
	tasks     map[int32]*sourceTask
	taskCount int // of the latest generation that watchConfigs has read
}

// runWorker runs one worker. If a task fails the process exits, which represents an operator's restart.
func (c *connectorConfig) runWorker(p *app.Process) error {
	w := &connectWorker{connectorConfig: c, p: p, tasks: map[int32]*sourceTask{}, taskCount: c.partitionCount}
	p.Go(w.watchConfigs)
	member := p.Consumer(app.Settings{"group.id": "connect-cluster", "enable.auto.commit": "false"})
	defer member.Close()
	member.Listener = app.Listener{Assigned: w.startTasks, Revoked: w.stopTasks}
	return runPollLoop(p, member, "connect-tasks", func([]app.Record) error { return nil })
}

func (w *connectWorker) startTasks(assigned []app.TopicPartition) {
	for _, partition := range assigned {
		task := &sourceTask{connectWorker: w, id: int(partition.Partition)}
		w.tasks[partition.Partition] = task
		w.p.Go(task.runTask)
	}
}

// stopTasks waits for the revoked tasks to commit and stop. One that exceeds taskShutdownTimeout is a zombie.
func (w *connectWorker) stopTasks(revoked []app.TopicPartition) {
	for _, partition := range revoked {
		w.tasks[partition.Partition].isRevoked = true
	}
	deadline := w.p.Now() + taskShutdownTimeout
	for _, partition := range revoked {
		for !w.tasks[partition.Partition].hasStopped && w.p.Now() < deadline {
			w.p.Sleep(herderRetryBackoff)
		}
	}
}

// watchConfigs consumes connect-configs and updates taskCount, which stops the tasks of an earlier generation.
func (w *connectWorker) watchConfigs() error {
	consumer := newStateConsumer(w.p)
	err := consumer.Assign(connectConfigs)
	for err == nil && w.p.Running() {
		var records []app.Record
		records, err = consumer.PollWhile(w.p.Running, pollTimeout)
		for _, record := range records {
			if record.Key == taskConfigsKey {
				w.taskCount, _ = strconv.Atoi(record.Value)
			}
		}
	}
	return err
}

func newStateConsumer(p *app.Process) *app.Consumer {
	return p.Consumer(app.Settings{"enable.auto.commit": "false", "isolation.level": "read_committed", "auto.offset.reset": "earliest"})
}

// readToEnd returns the latest value of each key in partition, as KafkaBasedLog does.
func (w *connectWorker) readToEnd(partition app.TopicPartition) (map[string]int, error) {
	target, err := findRestoreTarget(w.p, w.restoreTarget, partition)
	values := map[string]int{}
	if err != nil || target == 0 {
		return values, err
	}
	consumer := newStateConsumer(w.p)
	defer consumer.Close()
	err = consumer.Assign(partition)
	for position := int64(0); err == nil && position < target; {
		var records []app.Record
		records, err = consumer.Poll(pollTimeout)
		for _, record := range records {
			values[record.Key], _ = strconv.Atoi(record.Value)
		}
		if err == nil {
			position, err = consumer.Position(partition)
		}
	}
	return values, err
}

// readGeneration returns the number of tasks in the latest generation, and whether the previous
// generation has yet to be fenced.
func (w *connectWorker) readGeneration() (taskCount int, isFencingPending bool, err error) {
	configs, err := w.readToEnd(connectConfigs)
	taskCount, isReconfigured := configs[taskConfigsKey]
	if !isReconfigured {
		return w.partitionCount, false, err
	}
	return taskCount, w.isExactlyOnce && w.fencesZombies && configs[taskCountKey] != taskCount, err
}

// fenceZombies fences the transactional id of every task of the first generation, including those
// that the next one, of taskCount tasks, does not reuse.
func (w *connectWorker) fenceZombies(taskCount int) error {
	for id := range w.partitionCount {
		producer := w.newTaskProducer(id)
		err := producer.InitTransactions()
		producer.Close()
		if err != nil {
			return err
		}
	}
	return writeConnectorConfig(w.p, taskCountKey, taskCount)
}

func (w *connectWorker) newTaskProducer(id int) *app.Producer {
	if !w.isExactlyOnce {
		return w.p.Producer(nil)
	}
	return w.p.Producer(app.Settings{"transactional.id": fmt.Sprintf("connector-%d", id)})
}
