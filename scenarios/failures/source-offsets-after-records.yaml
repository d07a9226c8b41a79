format: 2
about: A source task stops between writing its records and their offsets, and its successor copies them again.
source: KAFKA-10000; KIP-618
protocol: source-connector
settings:
  topic.replication.factor: 3
  broker.min.insync.replicas: 2
  kafka.version: 4.2
  app.exactly.once.source.support: disabled
  # The client defaults of Kafka Connect, except that the producer stays idempotent, so that its retries are not the cause.
  consumer.partition.assignment.strategy: cooperative-sticky
  consumer.session.timeout.ms: 10000
  producer.max.in.flight.requests.per.connection: 1
  producer.delivery.timeout.ms: 2147483647
# The search could otherwise find one of these instead.
accept: [forgotten-isr-expansion, stale-follower-offset, first-batch-overtaken, restart-forgets-batches, expiry-renumbers-batches, deposed-leader-renumbers, coordinator-loads-unreplicated, stale-restore-target]
expect: [no-duplicates]
fix:
  app.exactly.once.source.support: enabled
