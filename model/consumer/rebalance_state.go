package consumer

// IsRebalancing reports whether the member has been notified of a rebalance that has not completed.
// Kafka Streams derives the same flag from the callbacks of its assignor.
func (c *Consumer) IsRebalancing() bool { return c.group != nil && !c.group.isStable() }

// EnforceRebalance makes a member of the classic protocol rejoin its group in the next Poll (KIP-568).
// It does nothing under group.protocol=consumer.
func (c *Consumer) EnforceRebalance() {
	if c.group != nil && !c.cfg.ConsumerProtocol {
		c.group.protocol.onSubscriptionChange()
	}
}
