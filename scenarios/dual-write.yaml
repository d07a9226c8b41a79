format: 2
about: A database transaction and a Kafka transaction commit one after the other, which is not atomic.
protocol: dual-write
settings:
  # The newest release without KAFKA-20734, which can tear any transaction: see failures/skipped-marker.
  kafka.version: 4.2.2
  topic.replication.factor: 3
  broker.min.insync.replicas: 2
  consumer.isolation.level: read_committed
# No release has fixed these. docs/defects.md has their workarounds.
accept: [forgotten-isr-expansion, stale-follower-offset, coordinator-loads-unreplicated]
expect: [no-loss, no-duplicates, ordered, atomic, linearizable, live]
