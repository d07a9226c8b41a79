format: 2
about: A leader that has never heard from an idempotent producer takes its second batch first.
source: KAFKA-15591; apache/kafka#23234
protocol: produce
settings:
  topic.replication.factor: 3
  broker.min.insync.replicas: 2
# The search could otherwise find one of these instead.
accept: [forgotten-isr-expansion, stale-follower-offset, restart-forgets-batches, expiry-renumbers-batches, deposed-leader-renumbers]
runs: 100000
expect: [ordered]
fix:
  producer.max.in.flight.requests.per.connection: 1
