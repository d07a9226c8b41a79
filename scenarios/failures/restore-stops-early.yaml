format: 2
about: A task's new owner restores only up to the last stable offset, which is below committed changelog records.
source: KAFKA-10167; apache/kafka#8876
protocol: stream-processor
settings:
  topic.replication.factor: 3
  broker.min.insync.replicas: 2
  kafka.version: 4.2
  app.restore.target: last-stable-offset
  # An open transaction outlives its owner's session. The first is the default before 3.0, the second the producer's own.
  consumer.session.timeout.ms: 10000
  producer.transaction.timeout.ms: 60000
  # The other client defaults of Kafka Streams under exactly_once_v2.
  consumer.partition.assignment.strategy: cooperative-sticky
  consumer.auto.offset.reset: earliest
  consumer.max.poll.records: 1000
  producer.linger.ms: 100
  producer.delivery.timeout.ms: 2147483647
  # The workload's producer shares the unlimited delivery timeout, and could retry an overtaken batch forever.
  app.producer: careful
# The search could otherwise find one of these instead.
accept: [forgotten-isr-expansion, stale-follower-offset, first-batch-overtaken, restart-forgets-batches, expiry-renumbers-batches, deposed-leader-renumbers, coordinator-loads-unreplicated, stale-restore-target, false-truncation]
runs: 20000
expect: [no-loss]
fix:
  app.restore.target: high-watermark
