format: 2
about: A write of an aborted transaction arrives during the next one, and commits with it.
source: KIP-890; KAFKA-14402
protocol: transactions
settings:
  topic.replication.factor: 3
  broker.min.insync.replicas: 2
  consumer.isolation.level: read_committed
  consumer.auto.offset.reset: earliest
  kafka.version: 3.9
# The search could otherwise find one of these instead.
accept: [last-replica-standing, forgotten-isr-expansion, stale-follower-offset, late-end-txn, late-marker, coordinator-loads-unreplicated]
runs: 500000
expect: [atomic]
fix:
  kafka.version: 4.2
