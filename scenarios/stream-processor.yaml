format: 2
about: A Kafka Streams count with local stores, a changelog, standbys and exactly_once_v2.
protocol: stream-processor
settings:
  # The newest release without KAFKA-20734, which can tear any transaction: see failures/skipped-marker.
  kafka.version: 4.2.2
  topic.replication.factor: 3
  broker.min.insync.replicas: 2
  app.standby: true
  # The client defaults of Kafka Streams under exactly_once_v2.
  consumer.partition.assignment.strategy: cooperative-sticky
  consumer.auto.offset.reset: earliest
  consumer.max.poll.records: 1000
  producer.linger.ms: 100
  producer.transaction.timeout.ms: 10000
  producer.delivery.timeout.ms: 2147483647
  # The workload's producer shares the unlimited delivery timeout, and could retry an overtaken batch forever.
  app.producer: careful
# No release has fixed these. docs/defects.md has their workarounds.
accept: [forgotten-isr-expansion, stale-follower-offset, first-batch-overtaken, restart-forgets-batches, expiry-renumbers-batches, deposed-leader-renumbers, coordinator-loads-unreplicated, stale-restore-target, false-truncation]
expect: [no-loss, no-duplicates, ordered, atomic, linearizable, live]
