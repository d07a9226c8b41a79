format: 2
about: A corrupted task aborts the thread's transaction during a rebalance, and another task commits the offsets of its aborted output.
source: KAFKA-21658; apache/kafka#24398
protocol: stream-processor
settings:
  topic.replication.factor: 3
  broker.min.insync.replicas: 2
  kafka.version: 4.2
  app.revive: corrupted
  # An expired record corrupts its task. With the default of Kafka Streams no record expires.
  producer.delivery.timeout.ms: 1500
  producer.request.timeout.ms: 1000
  # The client defaults of Kafka Streams under exactly_once_v2.
  consumer.partition.assignment.strategy: cooperative-sticky
  consumer.auto.offset.reset: earliest
  consumer.max.poll.records: 1000
  producer.linger.ms: 100
  producer.transaction.timeout.ms: 10000
# The search could otherwise find one of these instead.
accept: [forgotten-isr-expansion, stale-follower-offset, first-batch-overtaken, restart-forgets-batches, expiry-renumbers-batches, deposed-leader-renumbers, coordinator-loads-unreplicated, stale-restore-target, false-truncation]
runs: 20000
expect: [no-loss]
fix:
  app.revive: all
