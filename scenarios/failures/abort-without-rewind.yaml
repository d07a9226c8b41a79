format: 2
about: After an abort the processor polls on, and commits an offset beyond the aborted input.
source: KAFKA-17582; Jepsen's analysis of Bufstream 0.1.0
protocol: consume-transform-produce
settings:
  topic.replication.factor: 3
  broker.min.insync.replicas: 2
  consumer.isolation.level: read_committed
  consumer.auto.offset.reset: earliest
  kafka.version: 4.2
  app.rewind: false
# The search could otherwise find one of these instead.
accept: [forgotten-isr-expansion, stale-follower-offset, first-batch-overtaken, restart-forgets-batches, expiry-renumbers-batches, deposed-leader-renumbers, coordinator-loads-unreplicated, false-truncation]
expect: [no-loss]
fix:
  app.rewind: true
