format: 2
about: A processor wakes after its partition has moved, and nothing stops its commit.
source: KIP-447; KAFKA-9365
protocol: consume-transform-produce
settings:
  topic.replication.factor: 3
  broker.min.insync.replicas: 2
  consumer.isolation.level: read_committed
  consumer.auto.offset.reset: earliest
  kafka.version: 4.2
  kafka.fix.member-in-txn-offset-commit: false
# The search could otherwise find one of these instead.
accept: [forgotten-isr-expansion, stale-follower-offset, first-batch-overtaken, restart-forgets-batches, expiry-renumbers-batches, deposed-leader-renumbers, coordinator-loads-unreplicated, false-truncation]
runs: 5000
expect: [no-duplicates]
fix:
  kafka.fix.member-in-txn-offset-commit: true
