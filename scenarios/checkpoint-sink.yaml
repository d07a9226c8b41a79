format: 2
about: Flink's two-phase sink, with transactions that never time out (KIP-939, proposed).
protocol: checkpoint-sink
settings:
  # The newest release without KAFKA-20734, which can tear any transaction: see failures/skipped-marker.
  kafka.version: 4.2.2
  topic.replication.factor: 3
  broker.min.insync.replicas: 2
  consumer.isolation.level: read_committed
  consumer.auto.offset.reset: earliest
  consumer.enable.auto.commit: false
  # Without these an outage loses output: see failures/sink-transaction-timeout.
  broker.transaction.two.phase.commit.enable: true
  producer.transaction.two.phase.commit.enable: true
# No release has fixed these. docs/defects.md has their workarounds.
accept: [forgotten-isr-expansion, stale-follower-offset, first-batch-overtaken, restart-forgets-batches, expiry-renumbers-batches, deposed-leader-renumbers, coordinator-loads-unreplicated]
expect: [no-loss, no-duplicates, ordered, atomic, linearizable, live]
