format: 2
about: A delayed copy of a marker arrives during the next transaction, and ends it in that partition.
source: KIP-1228; KAFKA-19446
protocol: transactions
settings:
  topic.replication.factor: 3
  broker.min.insync.replicas: 2
  consumer.isolation.level: read_committed
  consumer.auto.offset.reset: earliest
  kafka.version: 4.1
# The search could otherwise find one of these instead.
accept: [forgotten-isr-expansion, stale-follower-offset, coordinator-loads-unreplicated]
runs: 30000
expect: [atomic]
fix:
  kafka.version: 4.2
