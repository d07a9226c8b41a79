format: 2
about: The coordinator skips the marker of a partition that has no leader, and the transaction is torn or hangs.
source: KAFKA-20734; recorded from Kafka 4.4.0 (experiments/conformance, skipped-marker-tears-transaction)
protocol: transactions
settings:
  topic.replication.factor: 3
  broker.min.insync.replicas: 2
  consumer.isolation.level: read_committed
  consumer.auto.offset.reset: earliest
  kafka.version: 4.4
# The search could otherwise find one of these instead.
accept: [forgotten-isr-expansion, stale-follower-offset, coordinator-loads-unreplicated]
runs: 200000
expect: [exactly-once, live]
fix:
  kafka.version: 4.2
