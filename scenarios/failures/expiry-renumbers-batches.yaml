format: 2
about: After one batch expires the producer numbers the next anew, while its first copy is still on its way to the log.
source: KAFKA-14397
protocol: produce
settings:
  topic.replication.factor: 3
  broker.min.insync.replicas: 2
# The search could otherwise find one of these instead.
accept: [forgotten-isr-expansion, stale-follower-offset, first-batch-overtaken, restart-forgets-batches, deposed-leader-renumbers]
runs: 200000
expect: [no-duplicates]
fix:
  producer.max.in.flight.requests.per.connection: 1
