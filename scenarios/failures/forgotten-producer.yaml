format: 2
about: Retention deletes a fenced producer's records and marker, and the partition takes its next write.
source: KIP-360; KAFKA-7190
protocol: transactions
settings:
  topic.replication.factor: 3
  broker.min.insync.replicas: 2
  consumer.isolation.level: read_committed
  consumer.auto.offset.reset: earliest
  kafka.version: 3.0
  kafka.fix.keep-producer-state: false
  # By default nothing is deleted for seven days.
  topic.retention.ms: 60000
  broker.log.retention.check.interval.ms: 5000
  # Retention in the end deletes the hanging transaction too, so the stall timeout must be shorter.
  workload.patience.ms: 40000
  # An ordinary transaction must time out before that.
  producer.transaction.timeout.ms: 10000
# The search could otherwise find one of these instead.
accept: [last-replica-standing, forgotten-isr-expansion, stale-follower-offset, late-end-txn, late-produce-joins-next, late-marker, coordinator-loads-unreplicated]
runs: 10000
expect: [live]
fix:
  kafka.fix.keep-producer-state: true
