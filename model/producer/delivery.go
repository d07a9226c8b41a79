package producer

import (
	"github.com/txnsim/txnsim/model/client"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim"
)

// Delivery is the future result of one send. Its zero value is not valid.
type Delivery struct {
	batch *batch
	index int
}

// Done reports whether the record has been acknowledged or has failed.
func (d Delivery) Done() bool { return d.batch.isDone || d.index < d.batch.expiredCount }

// Partition returns the partition that the record was sent to.
func (d Delivery) Partition() int32 { return d.batch.partition.tp.Partition }

// Wait blocks until Done, and returns the record's offset, which is -1 under acks=0. A
// record that failed may still be in the log.
func (d Delivery) Wait() (offset int64, err error) {
	b := d.batch
	p := b.partition.p
	p.changed.WaitUntil(p.node.Task(), sim.Never, d.Done)
	if d.index < b.expiredCount {
		return kafka.NoOffset, client.ErrExpired
	}
	if b.baseOffset < 0 {
		return kafka.NoOffset, b.err
	}
	return b.baseOffset + int64(d.index-b.expiredCount), nil
}
