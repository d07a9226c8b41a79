package protocols

import (
	"github.com/txnsim/txnsim/app"
	"github.com/txnsim/txnsim/model/config"
)

// restoreTargetParam selects the offset up to which a task reads its state topic before it starts.
var restoreTargetParam = app.Param{Key: "app.restore.target", Choices: []string{"high-watermark", "last-stable-offset"}}

// barrierKey is the key of the tombstones that writeBarrier appends.
const barrierKey = "barrier"

// findRestoreTarget returns the offset of partition that mode, a value of restoreTargetParam, selects.
// The last stable offset is too low while an open transaction or an unwritten marker precedes
// committed records (KAFKA-10167).
func findRestoreTarget(p *app.Process, mode string, partition app.TopicPartition) (int64, error) {
	if mode == "high-watermark" && p.HasFeature(config.ConfirmRestoreTarget) {
		return writeBarrier(p, partition)
	}
	isolation := "read_uncommitted"
	if mode == "last-stable-offset" {
		isolation = "read_committed"
	}
	consumer := p.Consumer(app.Settings{"enable.auto.commit": "false", "isolation.level": isolation})
	defer consumer.Close()
	offsets, err := consumer.EndOffsets(partition)
	if err != nil {
		return 0, err
	}
	return offsets[0].Offset, nil
}

// writeBarrier appends a record to partition, and returns the offset after it. It is the fix for stale-restore-target:
// a stale leader can return an old high watermark, but cannot acknowledge a write.
func writeBarrier(p *app.Process, partition app.TopicPartition) (int64, error) {
	producer := p.Producer(nil)
	defer producer.Close()
	delivery, err := producer.SendTo(partition.Partition, app.Record{Topic: partition.Topic, Key: barrierKey, IsTombstone: true})
	if err != nil {
		return 0, err
	}
	producer.Flush()
	offset, err := delivery.Wait()
	return offset + 1, err
}
