format: 2
about: Events are stored with their orders; a relay publishes them, and a group deduplicates.
protocol: outbox
settings:
  kafka.version: 4.4.0
  topic.replication.factor: 3
  broker.min.insync.replicas: 2
  consumer.isolation.level: read_committed
  consumer.auto.offset.reset: earliest
  consumer.enable.auto.commit: false
  workload.records: 100
# No release has fixed these. docs/defects.md has their workarounds.
accept: [forgotten-isr-expansion, stale-follower-offset, first-batch-overtaken, restart-forgets-batches, expiry-renumbers-batches, deposed-leader-renumbers, false-truncation]
expect: [no-loss, no-duplicates, ordered, atomic, linearizable, live]
