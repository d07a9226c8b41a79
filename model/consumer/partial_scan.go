package consumer

import (
	"cmp"
	"slices"

	"github.com/txnsim/txnsim/model/kafka"
)

// partialScan lets an iteration of Poll examine only the updated partitions, if no other can progress.
// Each response for a position and each end of a backoff wakes Poll, so full scans would take quadratic time.
type partialScan struct {
	// updatedPartitions have had a response for their position since the last scan.
	updatedPartitions []*topicPartitionState
	// backoffQueue holds the partitions that are in a retry backoff, in order of retryAt.
	backoffQueue []*topicPartitionState
	// blockedImage is the metadata under which no other partition can progress, or nil.
	blockedImage *kafka.Image
	hasRetries   bool // a partition may be in a retry backoff
}

func (c *Consumer) requireFullScan() { c.blockedImage = nil }

func (c *Consumer) handleNetworkChange() {
	c.requireFullScan()
	c.changed.Broadcast()
}

// selectPartitionsToScan returns the partitions that may progress, in the order of the assignment.
func (c *Consumer) selectPartitionsToScan() []*topicPartitionState {
	for len(c.backoffQueue) > 0 && !c.isInBackoff(c.backoffQueue[0]) {
		c.updatedPartitions = append(c.updatedPartitions, c.backoffQueue[0])
		c.backoffQueue = c.backoffQueue[1:]
	}
	if c.blockedImage != c.net.Image || len(c.updatedPartitions) == 0 {
		c.backoffQueue = c.backoffQueue[:0]
		return c.assignment
	}
	slices.SortFunc(c.updatedPartitions, func(a, b *topicPartitionState) int { return a.index - b.index })
	return slices.Compact(c.updatedPartitions)
}

// finishScan records whether the next scan can be partial, and wakes Poll at the end of the first backoff.
func (c *Consumer) finishScan(scanned []*topicPartitionState) {
	c.requireFullScan()
	expectsWakeups := c.hasRetries || len(c.updatedPartitions) > 0
	if expectsWakeups && !slices.ContainsFunc(scanned, c.canProgress) {
		c.blockedImage = c.net.Image
		c.enqueueBackoffs(scanned)
		c.hasRetries = len(c.backoffQueue) > 0
	}
	if len(c.backoffQueue) > 0 {
		c.checkDue(c.backoffQueue[0].retryAt)
	}
	c.updatedPartitions = c.updatedPartitions[:0]
}

func (c *Consumer) enqueueBackoffs(scanned []*topicPartitionState) {
	for _, assigned := range scanned {
		if c.isInBackoff(assigned) {
			i, _ := slices.BinarySearchFunc(c.backoffQueue, assigned, func(a, b *topicPartitionState) int { return cmp.Compare(a.retryAt, b.retryAt) })
			c.backoffQueue = slices.Insert(c.backoffQueue, i, assigned)
		}
	}
}

func (c *Consumer) isInBackoff(assigned *topicPartitionState) bool {
	return !assigned.isRequestInFlight && assigned.retryAt > c.node.Now()
}

// canProgress returns false if assigned waits for a response from its leader, a connection to it, or the end of a backoff.
func (c *Consumer) canProgress(assigned *topicPartitionState) bool {
	if assigned.state == initializing || len(assigned.batches) > 0 {
		return true
	}
	if assigned.isRequestInFlight || c.isInBackoff(assigned) {
		return false
	}
	leader := c.net.Image.Leader(assigned.tp)
	if assigned.state != fetching || leader == kafka.NoBroker {
		return true
	}
	fetcher := c.getOrCreateFetcher(leader)
	return !fetcher.isInFlight && fetcher.channel.IsConnected()
}
