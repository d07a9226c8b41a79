format: 2
about: A deposed leader reports an old end offset, and a task starts before it has restored all committed state.
source: found with txnsim
protocol: stream-processor
settings:
  topic.replication.factor: 3
  broker.min.insync.replicas: 2
  kafka.version: 4.2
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
accept: [forgotten-isr-expansion, stale-follower-offset, first-batch-overtaken, restart-forgets-batches, expiry-renumbers-batches, deposed-leader-renumbers, coordinator-loads-unreplicated, false-truncation]
runs: 300000
expect: [no-loss]
fix:
  kafka.fix.confirm-restore-target: true
