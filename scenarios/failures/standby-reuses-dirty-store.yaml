format: 2
about: A standby adopts a store that holds an aborted write, and later becomes the active task.
source: KAFKA-9891; apache/kafka#8886
protocol: stream-processor
settings:
  topic.replication.factor: 3
  broker.min.insync.replicas: 2
  kafka.version: 4.2
  app.standby: true
  app.wipe: active
  # The default before 3.0, as in the affected releases.
  consumer.session.timeout.ms: 10000
  # The other client defaults of Kafka Streams under exactly_once_v2.
  consumer.partition.assignment.strategy: cooperative-sticky
  consumer.auto.offset.reset: earliest
  consumer.max.poll.records: 1000
  producer.linger.ms: 100
  producer.transaction.timeout.ms: 10000
  producer.delivery.timeout.ms: 2147483647
  # The workload's producer shares the unlimited delivery timeout, and could retry an overtaken batch forever.
  app.producer: careful
# The search could otherwise find one of these instead.
accept: [forgotten-isr-expansion, stale-follower-offset, first-batch-overtaken, restart-forgets-batches, expiry-renumbers-batches, deposed-leader-renumbers, coordinator-loads-unreplicated, stale-restore-target, false-truncation]
runs: 30000
expect: [no-duplicates]
fix:
  app.wipe: all
