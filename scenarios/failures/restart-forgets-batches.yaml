format: 2
about: A restarted broker remembers only an idempotent producer's last batch, so a retry of the one before is written again.
source: found with txnsim, and recorded from Kafka 4.4.0 (experiments/conformance, clean-restart-shortens-cache)
protocol: produce
settings:
  topic.replication.factor: 3
  broker.min.insync.replicas: 2
# The search could otherwise find one of these instead.
accept: [forgotten-isr-expansion, stale-follower-offset, first-batch-overtaken, expiry-renumbers-batches, deposed-leader-renumbers]
runs: 200000
expect: [no-duplicates]
fix:
  producer.max.in.flight.requests.per.connection: 1
