format: 2
about: A delayed EndTxn arrives during the producer's next transaction, and ends it half done.
source: KAFKA-17754; Jepsen's analysis of Bufstream 0.1.0
protocol: transactions
settings:
  topic.replication.factor: 3
  broker.min.insync.replicas: 2
  consumer.isolation.level: read_committed
  consumer.auto.offset.reset: earliest
  kafka.version: 3.9
# The search could otherwise find one of these instead.
accept: [last-replica-standing, forgotten-isr-expansion, stale-follower-offset, late-produce-joins-next, late-marker, coordinator-loads-unreplicated]
runs: 20000
expect: [atomic]
fix:
  kafka.version: 4.2
