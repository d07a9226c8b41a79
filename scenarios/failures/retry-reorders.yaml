format: 2
about: Of two batches in flight the first fails, and its retry lands behind the second.
source: KAFKA-1762; KAFKA-3197
protocol: produce
settings:
  topic.replication.factor: 3
  broker.min.insync.replicas: 2
  producer.enable.idempotence: false
# The search could otherwise find one of these instead.
accept: [forgotten-isr-expansion, stale-follower-offset, first-batch-overtaken, restart-forgets-batches, expiry-renumbers-batches, deposed-leader-renumbers]
expect: [ordered]
fix:
  producer.enable.idempotence: true
