format: 2
about: A static member restarts between the two rounds of a cooperative rebalance, and a partition is left with no owner.
source: found with txnsim, and recorded from Kafka 4.4.0 (experiments/conformance, static-restart-skips-the-second-round)
protocol: consume
settings:
  topic.replication.factor: 3
  broker.min.insync.replicas: 2
  consumer.isolation.level: read_committed
  consumer.auto.offset.reset: earliest
  consumer.partition.assignment.strategy: cooperative-sticky
  consumer.group.instance.id: instance
# The search could otherwise find one of these instead.
accept: [forgotten-isr-expansion, stale-follower-offset, false-truncation]
runs: 100000
expect: [no-loss]
fix:
  consumer.partition.assignment.strategy: range
