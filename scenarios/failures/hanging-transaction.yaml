format: 2
about: A write arrives after its transaction has aborted, and opens one that nobody will end.
source: KIP-890; KIP-664; KAFKA-14561
protocol: transactions
settings:
  topic.replication.factor: 3
  broker.min.insync.replicas: 2
  consumer.isolation.level: read_committed
  consumer.auto.offset.reset: earliest
  kafka.version: 3.9
  broker.transaction.partition.verification.enable: false
# The search could otherwise find one of these instead.
accept: [last-replica-standing, forgotten-isr-expansion, stale-follower-offset, late-end-txn, late-produce-joins-next, late-marker, coordinator-loads-unreplicated]
runs: 200000
expect: [live]
fix:
  broker.transaction.partition.verification.enable: true
