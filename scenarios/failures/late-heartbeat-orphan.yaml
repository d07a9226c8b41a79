format: 2
about: Under the new group protocol a partition is granted in the answer to an abandoned heartbeat, and its owner is never told.
source: found with txnsim, and recorded from Kafka 4.4.0 (experiments/conformance, late-heartbeat-takes-the-assignment)
protocol: consume
settings:
  topic.replication.factor: 3
  broker.min.insync.replicas: 2
  consumer.isolation.level: read_committed
  consumer.auto.offset.reset: earliest
  consumer.group.protocol: consumer
# The search could otherwise find one of these instead.
accept: [forgotten-isr-expansion, stale-follower-offset, false-truncation]
runs: 50000
expect: [no-loss]
fix:
  consumer.group.protocol: classic
