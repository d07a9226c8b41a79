format: 2
about: Kafka's exactly-once loop, with outputs and input offsets in one transaction.
protocol: consume-transform-produce
settings:
  # The newest release without KAFKA-20734, which can tear any transaction: see failures/skipped-marker.
  kafka.version: 4.2.2
  topic.replication.factor: 3
  broker.min.insync.replicas: 2
  consumer.isolation.level: read_committed
  consumer.auto.offset.reset: earliest
  consumer.enable.auto.commit: false
# No release has fixed these. docs/defects.md has their workarounds.
accept: [forgotten-isr-expansion, stale-follower-offset, first-batch-overtaken, restart-forgets-batches, expiry-renumbers-batches, deposed-leader-renumbers, coordinator-loads-unreplicated, false-truncation]
expect: [no-loss, no-duplicates, ordered, atomic, linearizable, live]
