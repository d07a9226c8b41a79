package checker

import (
	"fmt"

	"github.com/txnsim/txnsim/subject"
)

// checkLiveness reports the stuck partitions and the stalls that remain after every fault has
// healed.
func (c *checker) checkLiveness() {
	var blockingSends map[PartitionID]opID
	for _, end := range c.Ends {
		if end.LastStableOffset >= end.HighWatermark {
			continue
		}
		if blockingSends == nil {
			blockingSends = c.findBlockingSends()
		}
		send, known := blockingSends[end.Partition]
		index := len(c.result.Anomalies)
		c.reportAnomaly(StuckPartition, Live, func() string {
			cause := "a transaction"
			if known {
				cause = fmt.Sprintf("%s, which sent %s,", c.formatTxn(c.Ops[send].Txn), c.formatLabel(c.Ops[send].Record))
			}
			if p := c.Partitions[end.Partition]; p.Number == Table {
				return fmt.Sprintf("row %d of %s is in doubt, because %s was never committed or rolled back", end.LastStableOffset, p, cause)
			}
			return fmt.Sprintf("read_committed consumers of %s are stuck at offset %d of %d, because %s is still open there",
				c.Partitions[end.Partition], end.LastStableOffset, end.HighWatermark, cause)
		}, selectValue(known, send, none))
		partition := c.Partitions[end.Partition].String()
		c.addSubjects(index, subject.Partition(partition), subject.Offset(partition, end.LastStableOffset))
	}
	for _, s := range c.Stalls {
		index := len(c.result.Anomalies)
		c.reportAnomaly(Stalled, Live, func() string { return s.Who + " " + s.What })
		if s.Subject.Type != subject.TypePartition { // otherwise Who is that partition
			c.addSubjects(index, subject.Node(s.Who))
		}
		c.addSubjects(index, s.Subject)
	}
}

// findBlockingSends returns, for each partition, the transactional send at its last
// stable offset, if an acknowledgement or a read has that offset.
func (c *checker) findBlockingSends() map[PartitionID]opID {
	stableOffsets := map[PartitionID]int64{}
	for _, end := range c.Ends {
		stableOffsets[end.Partition] = end.LastStableOffset
	}
	isAtStableOffset := map[Record]bool{}
	for i := range c.Ops {
		op := &c.Ops[i]
		hasOffset := op.Kind == Send && op.Outcome == OK || op.Kind == Read
		if hasOffset && op.Offset == stableOffsets[op.Record.Partition] {
			isAtStableOffset[op.Record] = true
		}
	}
	blockingSends := map[PartitionID]opID{}
	for i := range c.Ops {
		op := &c.Ops[i]
		if op.Kind == Send && op.Txn != 0 && isAtStableOffset[op.Record] {
			blockingSends[op.Record.Partition] = opID(i)
		}
	}
	return blockingSends
}
