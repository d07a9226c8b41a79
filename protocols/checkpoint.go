package protocols

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/txnsim/txnsim/app"
)

// CheckpointSink is Flink's exactly-once sink. Subtasks copy a topic into
// transactions, of Kafka or of a database (app.sink). Every app.checkpoint.ms a
// barrier makes each subtask pre-commit; the job manager stores a checkpoint, and
// then notifies them to commit. After any failure it restores the job from that
// checkpoint, on the workers that respond.
//
// A restore must commit the transactions that the checkpoint pre-committed, and abort
// those opened after it. app.restore=best-effort continues if Kafka rejects a commit,
// as Flink does, and app.restore=skip omits the commits. app.abort=surviving aborts
// only the transactions of the subtasks that the restored job has.
func CheckpointSink() app.Protocol {
	return app.Protocol{
		Name: "checkpoint-sink",
		Params: withProducerParams(
			app.Param{Key: "app.sink", Choices: []string{"kafka", "database"}},
			app.Param{Key: "app.checkpoint.ms", Default: 1000, Least: 1},
			app.Param{Key: "app.restore", Choices: []string{"commit", "best-effort", "skip"}},
			app.Param{Key: "app.abort", Choices: []string{"all", "surviving"}},
			readerParam,
		),
		Deploy: func(d *app.Deployment) {
			j := job{
				newSink: newKafkaSink, workerCount: d.Workload.Consumers, partitionCount: d.Workload.Partitions, interval: d.Millis("app.checkpoint.ms"),
				restoreMode: d.Param("app.restore"), abortAll: d.Param("app.abort") == "all",
			}
			d.Topics("input")
			d.Database("store")
			if d.Param("app.sink") == "kafka" {
				d.Topics("output")
			} else {
				d.Database("db", "output")
				j.newSink = newDatabaseSink
			}
			d.MustProcess("job", "input")
			d.Start("producer", d.Workload.Producers, newWorkloadProducer(d, "input").produceRecords)
			d.StartStateful("worker", j.workerCount, j.runWorker)
			d.StartStateful("manager", 1, j.runJobManager)
			if d.Param("app.sink") == "kafka" {
				startUncommittedReader(d, "output")
			}
		},
	}
}

// job is the configuration of a CheckpointSink deployment.
type job struct {
	newSink                     func(*app.Process) sink
	workerCount, partitionCount int
	interval                    time.Duration
	restoreMode                 string
	abortAll                    bool
}

// checkpoint is the state that a restore needs. A subtask writes only to a transaction that a
// stored checkpoint lists as open, so a restore can abort every one.
type checkpoint struct {
	Attempt  int
	Offsets  []int64 // by partition of the input
	Prepared []preparedTxn
	Open     []string // by subtask
}

// preparedTxn identifies a pre-committed transaction, so that any process can commit it.
type preparedTxn struct{ ID, State string }

func (c checkpoint) String() string {
	text, _ := json.Marshal(c)
	return string(text)
}

// runJobManager runs one attempt of the job. On any failure the process exits, and its
// successor restores the job.
func (j job) runJobManager(p *app.Process) error {
	store := p.Database("store")
	output := j.newSink(p)
	last := checkpoint{Offsets: make([]int64, j.partitionCount)}
	err := store.Transact(func(tx *app.Tx) {
		_ = json.Unmarshal([]byte(tx.Get("checkpoint")), &last) // the first attempt has no checkpoint
		last.Attempt++                                          // fences the previous job manager
		tx.Put("checkpoint", last.String())
	})
	if err != nil {
		return err
	}

	var subtasks []string
	next := checkpoint{Attempt: last.Attempt, Offsets: last.Offsets}
	for i := range j.workerCount {
		worker := "worker-" + strconv.Itoa(i+1)
		m := &deployRequest{attempt: last.Attempt}
		if p.Ask(worker, m) == nil && m.openTxnID != "" {
			subtasks = append(subtasks, worker)
			next.Open = append(next.Open, m.openTxnID)
		}
	}
	if len(subtasks) == 0 {
		return fmt.Errorf("none of %d workers accepted DeployTask", j.workerCount)
	}
	if last.Attempt > 1 {
		p.Logf("restores the job on %d of %d workers, from the input offsets %v", len(subtasks), j.workerCount, last.Offsets)
	}
	if err := j.restoreCheckpoint(p, output, last, len(subtasks)); err != nil {
		return err
	}

	for stored := last.String(); p.Running(); {
		var swapped bool
		text := next.String()
		err := store.Transact(func(tx *app.Tx) { swapped = tx.Swap("checkpoint", stored, text) })
		if err != nil {
			return err
		}
		if !swapped {
			return errFenced
		}
		stored = text
		for i, worker := range subtasks {
			if err := p.Ask(worker, &checkpointCompleteRequest{attempt: next.Attempt, subtask: i, subtaskCount: len(subtasks), offsets: next.Offsets}); err != nil {
				return err
			}
		}
		if err := output.abortZombies(next.Attempt); err != nil {
			return err
		}
		p.Idle(j.interval)
		next, err = j.takeCheckpoint(p, next.Attempt, subtasks)
		if err != nil {
			return err
		}
	}
	return nil
}

// restoreCheckpoint commits the prepared transactions of from, and aborts its open ones.
func (j job) restoreCheckpoint(p *app.Process, output sink, from checkpoint, subtaskCount int) error {
	for _, txn := range from.Prepared {
		if j.restoreMode == "skip" {
			break
		}
		// A fatal error can be spurious: a former coordinator responds from stale state.
		err := output.commitPreparedTxn(txn)
		if errors.Is(err, app.ErrFatal) && j.restoreMode == "best-effort" {
			p.Logf("cannot commit the checkpoint's transaction %v, and goes on without it", app.TransactionalID(txn.ID))
		} else if err != nil {
			return err
		}
	}
	for subtask, id := range from.Open {
		if !j.abortAll && subtask >= subtaskCount {
			p.Logf("restores the job with fewer subtasks, and none of them aborts %v", app.TransactionalID(id))
		} else if err := output.abortTxn(id); err != nil {
			return err
		}
	}
	return nil
}

// takeCheckpoint sends each subtask a barrier, and collects their offsets and transactions.
func (j job) takeCheckpoint(p *app.Process, attempt int, subtasks []string) (checkpoint, error) {
	c := checkpoint{Attempt: attempt, Offsets: make([]int64, j.partitionCount)}
	for i, worker := range subtasks {
		m := &barrierRequest{attempt: attempt}
		if err := p.Ask(worker, m); err != nil {
			return c, err
		}
		if m.openTxnID == "" {
			return c, fmt.Errorf("%s has no subtask of attempt %d", worker, attempt)
		}
		for partition := i; partition < j.partitionCount; partition += len(subtasks) {
			c.Offsets[partition] = m.offsets[partition]
		}
		c.Open = append(c.Open, m.openTxnID)
		if m.prepared.ID != "" {
			c.Prepared = append(c.Prepared, m.prepared)
		}
	}
	return c, nil
}
