format: 2
about: A reply is lost, and the retry is appended beside the original.
source: Kafka's design guide, on delivery semantics; confluentinc/librdkafka#1958
protocol: produce
settings:
  topic.replication.factor: 3
  broker.min.insync.replicas: 2
  producer.enable.idempotence: false
# The search could otherwise find one of these instead.
accept: [forgotten-isr-expansion, stale-follower-offset, first-batch-overtaken, restart-forgets-batches, expiry-renumbers-batches, deposed-leader-renumbers]
expect: [no-duplicates]
fix:
  producer.enable.idempotence: true
