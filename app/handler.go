package app

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/txnsim/txnsim/checker"
)

// ErrInvalidRecord means that no attempt at a record can succeed, as after a deserialization
// error. If a handler's error wraps it, the record is not retried, and skipping it is not a loss.
var ErrInvalidRecord = errors.New("invalid record")

// ErrorPolicy configures HandleRecords. Its zero value is Spring for Apache Kafka's
// DefaultErrorHandler: 10 attempts without a backoff, and then the record is skipped.
type ErrorPolicy struct {
	// MaxAttempts includes the first attempt. Zero means 10, and a negative value means no limit.
	MaxAttempts int
	// Backoff is the delay before a retry. It counts towards max.poll.interval.ms.
	Backoff time.Duration
	// DeadLetterTopic, if set, receives the records that would otherwise be skipped.
	DeadLetterTopic string
}

const (
	defaultMaxAttempts = 10
	handlerPollTimeout = time.Second
)

// HandleRecords consumes topic in group until a clean shutdown or a fatal error. It calls
// handle for each record, and commits the offsets after each poll, without auto commit.
//
// If handle fails, the consumer seeks back to that record and polls it again. After the last
// attempt the record is skipped or dead-lettered. Skipping violates no-loss unless the error is
// ErrInvalidRecord. A dead letter is the record's effect, so any other effect violates no-duplicates.
func (p *Process) HandleRecords(group, topic string, policy ErrorPolicy, handle func(Record) error) error {
	consumer := p.Consumer(Settings{"group.id": group, "enable.auto.commit": "false"})
	defer consumer.Close()
	policy.MaxAttempts = cmp.Or(policy.MaxAttempts, defaultMaxAttempts)
	h := &recordHandler{ErrorPolicy: policy, process: p, consumer: consumer, handle: handle, failures: map[TopicPartition]recordFailure{}}
	p.host().ExtendStallTimeout(policy.Backoff * time.Duration(max(policy.MaxAttempts, 1)))
	if policy.DeadLetterTopic != "" {
		p.registerDeadLetterTopic(policy.DeadLetterTopic)
		h.producer = p.Producer(nil)
		defer h.producer.Close()
	}
	err := consumer.Subscribe(topic)
	for err == nil && p.Running() {
		var records []Record
		records, err = consumer.PollWhile(p.Running, handlerPollTimeout)
		if err == nil {
			err = h.handleBatch(records)
		}
	}
	return err
}

func (p *Process) registerDeadLetterTopic(topic string) {
	if p.host().Cluster.Image().Topic(topic) == nil {
		panic(fmt.Sprintf("Process.HandleRecords: DeadLetterTopic=%q has not been created", topic))
	}
	if recorder := p.host().Recorder; !slices.Contains(recorder.DeadLetterTopics, topic) {
		recorder.DeadLetterTopics = append(recorder.DeadLetterTopics, topic)
	}
}

// recordHandler models Spring's listener container with AckMode.BATCH.
type recordHandler struct {
	ErrorPolicy
	process  *Process
	consumer *Consumer
	producer *Producer // nil without a DeadLetterTopic
	handle   func(Record) error
	// failures models FailedRecordTracker. It is in memory, so a restart resets the attempt counts.
	failures map[TopicPartition]recordFailure
}

type recordFailure struct {
	offset       int64
	attemptCount int
}

// handleBatch handles records up to the first failure, and seeks back to those that remain (SeekUtils.doSeeks).
func (h *recordHandler) handleBatch(records []Record) error {
	for i, record := range records {
		cause := h.handle(record)
		if cause == nil {
			continue
		}
		h.commitRecords(records[:i])
		isRecovered, err := h.recoverRecord(record, cause)
		if err != nil {
			return err
		}
		remaining := records[i:]
		if isRecovered {
			h.commitRecords(remaining[:1])
			remaining = remaining[1:]
		}
		for _, offset := range OffsetsOf(remaining...) {
			_ = h.consumer.Seek(offset) // it fails only for a partition that is no longer assigned
		}
		return nil
	}
	h.commitRecords(records)
	return nil
}

func (h *recordHandler) commitRecords(records []Record) {
	if len(records) == 0 {
		return
	}
	if err := h.consumer.CommitSync(OffsetsAfter(records...)...); err != nil {
		h.process.Logf("could not commit: %v", err)
	}
}

// recoverRecord counts a failed attempt, and reports whether record has been skipped or dead-lettered.
// It returns an error only if the dead-letter producer has failed permanently.
func (h *recordHandler) recoverRecord(record Record, cause error) (isRecovered bool, err error) {
	p, partition := h.process, record.TopicPartition()
	attemptCount := 1
	if previous := h.failures[partition]; previous.offset == record.Offset {
		attemptCount += previous.attemptCount
	}
	isInvalid := errors.Is(cause, ErrInvalidRecord)
	if !isInvalid && attemptCount != h.MaxAttempts {
		h.failures[partition] = recordFailure{record.Offset, attemptCount}
		p.Sleep(h.Backoff)
		return false, nil
	}
	delete(h.failures, partition) // so a failed dead-letter send starts the attempts again
	if h.producer == nil {
		p.Logf("skips %v after attempt %d: %v", record, attemptCount, cause)
		if isInvalid {
			reader := record.Origin.Reader
			p.host().Recorder.RecordSuccess(checker.Op{Kind: checker.Skip, Client: reader, Reader: reader, Source: record.Origin.Record, Start: p.Now()})
		}
		return true, nil
	}
	p.Logf("dead-letters %v after attempt %d: %v", record, attemptCount, cause)
	delivery, err := h.producer.Send(record.To(h.DeadLetterTopic))
	if err == nil {
		_, err = delivery.Wait()
	}
	if errors.Is(err, ErrFatal) {
		return false, err
	}
	return err == nil, nil
}
