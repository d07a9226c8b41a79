format: 2
name: txn-sequence
about: Transactions under protocol v1, with a sequence number for each transaction.
protocol: transactions
settings:
  kafka.version: 4.2.2
  kafka.fix.transaction-v2: false
  kafka.extension: txn-sequence
  topic.replication.factor: 3
  broker.min.insync.replicas: 2
  consumer.isolation.level: read_committed
  consumer.auto.offset.reset: earliest
  consumer.enable.auto.commit: false
# These defects are in replication, and affect both protocols.
accept: [forgotten-isr-expansion, stale-follower-offset, coordinator-loads-unreplicated]
expect: [no-loss, no-duplicates, ordered, atomic, linearizable, live]
