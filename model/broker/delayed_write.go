package broker

import (
	"time"

	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim"
)

// delayedWrite is a write that completes when the high watermark reaches offset (Kafka's
// DelayedProduce).
type delayedWrite struct {
	offset   int64
	deadline time.Duration
	result   *kafka.Error // optional
	done     func(kafka.Error)
}

// AwaitReplication implements coordinator.Partition.
func (r *replica) AwaitReplication(offset int64, timeout time.Duration, done func(kafka.Error)) {
	r.addDelayedWrite(delayedWrite{offset: offset, deadline: r.b.Node.Now() + timeout, done: done})
}

func (r *replica) addDelayedWrite(w delayedWrite) {
	r.delayedWrites = append(r.delayedWrites, w)
	r.completeDelayedWrites()
}

// completeDelayedWrites completes each delayed write that is replicated, has timed out or has
// lost its leader. An acks=all write waits for the entire ISR; min.insync.replicas only
// determines whether it then succeeds.
func (r *replica) completeDelayedWrites() {
	if r.isCompletingWrites {
		return // re-entered from a callback; the outer loop visits the new entry
	}
	r.isCompletingWrites = true
	nextDeadline := sim.Never
	for i := 0; i < len(r.delayedWrites); {
		w := &r.delayedWrites[i]
		var err kafka.Error
		switch isReplicated := r.log.HighWatermark() >= w.offset; {
		case !r.isLeader:
			err = kafka.NotLeaderOrFollower
		case isReplicated && len(r.selectMaximalISR()) < r.computeEffectiveMinISR():
			err = kafka.NotEnoughReplicasAfterAppend
		case isReplicated:
			err = kafka.None
		case r.b.Node.Now() >= w.deadline:
			err = kafka.RequestTimedOut
		default:
			nextDeadline = min(nextDeadline, w.deadline)
			i++
			continue
		}
		done := w.done
		if w.result != nil {
			*w.result = err
		}
		r.delayedWrites = append(r.delayedWrites[:i], r.delayedWrites[i+1:]...)
		r.b.Node.World().ResumeRetries()
		done(err)
	}
	r.writeTimeoutTimer.ScheduleAt(nextDeadline)
	r.isCompletingWrites = false
}
