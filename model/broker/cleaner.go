package broker

import (
	"time"

	"github.com/txnsim/txnsim/model/event"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim"
)

// minCleanerBackoff keeps log.cleaner.backoff.ms=0 from stopping the virtual clock.
const minCleanerBackoff = time.Millisecond

// scheduleCleaning runs the log cleaner after a backoff, if topic is compacted. Kafka's cleaner polls at
// that interval. The model's timer is set only by a change that can make a log cleanable.
func (b *broker) scheduleCleaning(topic *kafka.Topic) {
	if topic.Cleanup.Compact {
		b.scheduleCleanerAt(b.Node.Now())
	}
}

// scheduleCleanerAt runs the cleaner at the first multiple of log.cleaner.backoff.ms since the
// broker's start that is after earliest.
func (b *broker) scheduleCleanerAt(earliest time.Duration) {
	if b.cleanerTimer == nil {
		b.cleanerTimer = b.Node.NewTimer(b.cleanLogs)
	}
	backoff := max(b.cfg.Broker.CleanerBackoff, minCleanerBackoff)
	b.cleanerTimer.ScheduleBy(earliest + backoff - (earliest-b.startTime)%backoff)
}

// cleanLogs compacts each local replica that is due, leader or follower.
func (b *broker) cleanLogs() {
	now := b.Node.Now()
	for _, r := range b.replicaList {
		settings := &r.tp.Topic.Cleanup
		if !settings.Compact {
			continue
		}
		offset, isDue, retryTime := r.log.FindCleanableOffset(now, settings)
		if isDue {
			r.compactBefore(offset)
			retryTime = now
		}
		if retryTime != sim.Never {
			b.scheduleCleanerAt(retryTime)
		}
	}
}

func (r *replica) compactBefore(offset int64) {
	b := r.b
	removed := r.log.CompactBefore(offset, b.Node.Now(), r.tp.Topic.Cleanup.DeleteRetention)
	b.maxCleanedOffsets.Set(r.tp, max(offset, b.MaxCleanedOffset(r.tp)))
	if len(removed) > 0 {
		b.Node.World().Reach(kafka.LogCompacted)
		sim.Emit(b.Node, event.LogCompacted{Records: removed, Partition: r.tp, EndOffset: offset})
	}
}
