format: 2
about: Producers write batches to several partitions atomically, and abort some.
protocol: transactions
settings:
  # The newest release without KAFKA-20734, which can tear any transaction: see failures/skipped-marker.
  kafka.version: 4.2.2
  topic.replication.factor: 3
  broker.min.insync.replicas: 2
  consumer.isolation.level: read_committed
  consumer.auto.offset.reset: earliest
  consumer.enable.auto.commit: false
# No release has fixed these. docs/defects.md has their workarounds.
accept: [forgotten-isr-expansion, stale-follower-offset, coordinator-loads-unreplicated]
expect: [no-loss, no-duplicates, ordered, atomic, linearizable, live]
