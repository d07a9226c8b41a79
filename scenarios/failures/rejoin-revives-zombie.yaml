format: 2
about: Under the new group protocol a fenced consumer rejoins in the background, and its new epoch lets old work commit.
source: found with txnsim; KIP-848
protocol: consume-transform-produce
settings:
  topic.replication.factor: 3
  broker.min.insync.replicas: 2
  consumer.isolation.level: read_committed
  consumer.auto.offset.reset: earliest
  kafka.version: 4.2
  consumer.group.protocol: consumer
  app.group.metadata: at-commit
# The search could otherwise find one of these instead.
accept: [forgotten-isr-expansion, stale-follower-offset, first-batch-overtaken, restart-forgets-batches, expiry-renumbers-batches, deposed-leader-renumbers, coordinator-loads-unreplicated, false-truncation]
runs: 80000
expect: [no-duplicates]
fix:
  app.group.metadata: after-poll
