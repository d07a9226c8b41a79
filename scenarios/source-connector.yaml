format: 2
about: A Kafka Connect source connector with exactly-once support (KIP-618).
protocol: source-connector
settings:
  # The newest release without KAFKA-20734, which can tear any transaction: see failures/skipped-marker.
  kafka.version: 4.2.2
  topic.replication.factor: 3
  broker.min.insync.replicas: 2
  # The client defaults of Kafka Connect.
  consumer.partition.assignment.strategy: cooperative-sticky
  consumer.session.timeout.ms: 10000
  producer.max.in.flight.requests.per.connection: 1
  producer.delivery.timeout.ms: 2147483647
# No release has fixed these. docs/defects.md has their workarounds.
accept: [forgotten-isr-expansion, stale-follower-offset, first-batch-overtaken, restart-forgets-batches, expiry-renumbers-batches, deposed-leader-renumbers, coordinator-loads-unreplicated, stale-restore-target]
expect: [no-loss, no-duplicates, ordered, atomic, linearizable, live]
