package protocols

import (
	"fmt"
	"slices"
	"time"

	"github.com/txnsim/txnsim/app"
)

// The job manager's requests. A worker that rejects one leaves openTxnID empty.
type (
	// deployRequest starts a subtask, which opens a transaction and waits.
	deployRequest struct {
		attempt   int
		openTxnID string // the response
	}
	// barrierRequest makes a subtask pre-commit, open its next transaction, and wait.
	barrierRequest struct {
		attempt int
		// The response.
		offsets   []int64
		prepared  preparedTxn
		openTxnID string
	}
	// checkpointCompleteRequest reports a stored checkpoint. The subtask commits and resumes.
	checkpointCompleteRequest struct {
		attempt, subtask, subtaskCount int
		offsets                        []int64
	}
)

func (*deployRequest) Name() string             { return "DeployTask" }
func (*barrierRequest) Name() string            { return "CheckpointBarrier" }
func (*checkpointCompleteRequest) Name() string { return "CheckpointComplete" }

const (
	// heartbeatTimeout is how long a subtask runs without a request from the job manager.
	heartbeatTimeout = 50 * time.Second
	// barrierPollInterval is how often a running subtask checks for a barrier.
	barrierPollInterval = 100 * time.Millisecond
)

// subtask is the state of one worker in one attempt of the job.
type subtask struct {
	p        *app.Process
	output   sink
	attempt  int
	consumer *app.Consumer // nil until its partitions are assigned
	offsets  []int64
	running  bool

	open, precommitted transaction
	openTxnID          string // the id of open
	txnCount           int
	dirty              bool // open has records
	firstWriteAt       time.Duration
}

// runWorker alternates between copying records and serving the job manager's requests.
func (j job) runWorker(p *app.Process) error {
	s := &subtask{p: p, output: j.newSink(p)}
	lastRequestAt := p.Now()
	for p.Running() {
		wait := pollTimeout
		if s.running {
			if err := s.copyRecords(); err != nil {
				return err
			}
			wait = 0
		}
		m, respond := p.Receive(wait)
		if m == nil {
			if s.open != nil && p.Now()-lastRequestAt > j.interval+heartbeatTimeout {
				return fmt.Errorf("no request from the job manager for %v", j.interval+heartbeatTimeout)
			}
			continue
		}
		if err := s.handleRequest(m); err != nil {
			return err
		}
		respond()
		lastRequestAt = p.Now()
	}
	return nil
}

// copyRecords polls once, and writes the records to the open transaction.
func (s *subtask) copyRecords() error {
	records, err := s.consumer.Poll(barrierPollInterval)
	if len(records) == 0 {
		return err
	}
	for _, next := range app.OffsetsAfter(records...) {
		s.offsets[next.Partition] = next.Offset
	}
	if !s.dirty {
		s.dirty = true
		s.firstWriteAt = s.p.Now()
	}
	return s.open.writeRecords(records)
}

// handleRequest applies m, and ignores a request from an earlier attempt.
func (s *subtask) handleRequest(m app.Message) (err error) {
	switch m := m.(type) {
	case *deployRequest:
		if m.attempt > s.attempt {
			s.closeClients()
			*s = subtask{p: s.p, output: s.output, attempt: m.attempt}
			err = s.beginTxn()
			m.openTxnID = s.openTxnID
		}
	case *barrierRequest:
		if m.attempt == s.attempt {
			s.running = false
			if s.dirty {
				m.prepared, err = s.precommitTxn()
			}
			m.offsets = slices.Clone(s.offsets)
			m.openTxnID = s.openTxnID
		}
	case *checkpointCompleteRequest:
		if m.attempt == s.attempt {
			err = s.commitTxnAndResume(m)
		}
	}
	return err
}

// beginTxn opens a transaction with an id that is unique to this attempt, so that a zombie
// cannot fence its successor.
func (s *subtask) beginTxn() (err error) {
	s.txnCount++
	s.openTxnID = fmt.Sprintf("attempt%d.%s.%d", s.attempt, s.p.Name, s.txnCount)
	s.dirty = false
	s.open, err = s.output.beginTxn(s.openTxnID)
	return err
}

// precommitTxn pre-commits the open transaction, and opens the next.
func (s *subtask) precommitTxn() (preparedTxn, error) {
	state, err := s.open.precommitTxn()
	if err != nil {
		return preparedTxn{}, err
	}
	s.precommitted = s.open
	txn := preparedTxn{s.openTxnID, state}
	return txn, s.beginTxn()
}

// commitTxnAndResume commits the pre-committed transaction. On its first call it also assigns the
// subtask's partitions, at the checkpoint's offsets.
func (s *subtask) commitTxnAndResume(m *checkpointCompleteRequest) error {
	if txn := s.precommitted; txn != nil {
		if err := txn.commitTxn(); err != nil {
			return err
		}
		s.precommitted = nil
		s.p.Measure("sink-delay.seconds", (s.p.Now() - s.firstWriteAt).Seconds())
	}
	s.running = m.subtask < len(m.offsets)
	if !s.running || s.consumer != nil {
		return nil
	}
	var partitions []app.TopicPartition
	var offsets []app.Offset
	for i := m.subtask; i < len(m.offsets); i += m.subtaskCount {
		tp := app.TopicPartition{Topic: "input", Partition: int32(i)}
		partitions = append(partitions, tp)
		offsets = append(offsets, app.Offset{TopicPartition: tp, Offset: m.offsets[i]})
	}
	// A checkpoint has no leader epochs, so a stale leader can report its offsets as out
	// of range. The job must then fail and restore, and not start from the beginning.
	s.consumer = s.p.Consumer(app.Settings{"group.id": "job", "enable.auto.commit": "false", "auto.offset.reset": "none"})
	s.offsets = slices.Clone(m.offsets)
	if err := s.consumer.Assign(partitions...); err != nil {
		return err
	}
	return s.consumer.Seek(offsets...)
}

// closeClients does not abort a pre-committed transaction, which a checkpoint may list.
func (s *subtask) closeClients() {
	if s.consumer != nil {
		s.consumer.Close()
	}
	for _, txn := range []transaction{s.open, s.precommitted} {
		if txn != nil {
			txn.closeTxn()
		}
	}
}
