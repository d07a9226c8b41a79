package txn

import (
	"slices"
	"time"

	"github.com/txnsim/txnsim/model/config"
	"github.com/txnsim/txnsim/model/kafka"
)

// resignationDelay is how long a coordinator's cache outlives its leadership: Kafka's
// BrokerMetadataPublisher updates the replicas first, and then the coordinators.
// The value is an estimate.
const resignationDelay = time.Millisecond

// staleCache is the state of a partition that the broker has just stopped leading.
type staleCache struct {
	shard     *shard
	expiresAt time.Duration
}

func (c *Coordinator) retainStaleCache(s *shard) {
	if !s.Loaded || c.cfg.Features.Has(config.NotCoordinatorFromStaleCache) {
		return
	}
	now := c.Node.Now()
	c.staleCaches = slices.DeleteFunc(c.staleCaches, func(cache staleCache) bool { return cache.expiresAt <= now })
	c.staleCaches = append(c.staleCaches, staleCache{s, now + resignationDelay})
}

// validateAgainstStaleCache returns the error for an EndTxn that reaches a former coordinator.
// Kafka can reject it from the stale cache, which is fatal to the producer (KAFKA-21181).
// Any other outcome is modelled as NOT_COORDINATOR, which the producer retries.
func (c *Coordinator) validateAgainstStaleCache(r *kafka.EndTxn) kafka.Error {
	for _, cache := range c.staleCaches {
		t := cache.shard.State.byID[r.TransactionalID]
		if t == nil || cache.expiresAt <= c.Node.Now() {
			continue
		}
		_, err := c.validateEndTxn(t, r)
		if err != kafka.None && !err.IsRetriable() {
			return err
		}
	}
	return kafka.NotCoordinator
}
