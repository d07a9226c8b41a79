format: 2
about: A repartition topic is purged up to the consumed offset, and the task then fails before its commit.
source: KAFKA-17635; apache/kafka#17686
protocol: stream-processor
settings:
  topic.replication.factor: 3
  broker.min.insync.replicas: 2
  kafka.version: 4.2
  app.purge: consumed
  # The client defaults of Kafka Streams under exactly_once_v2.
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
runs: 10000
expect: [no-loss]
fix:
  app.purge: committed
