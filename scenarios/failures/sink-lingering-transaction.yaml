format: 2
about: A job is restored with fewer subtasks, and never aborts the open transaction of one that is gone.
source: FLINK-23854; FLINK-39218
protocol: checkpoint-sink
settings:
  topic.replication.factor: 3
  broker.min.insync.replicas: 2
  consumer.isolation.level: read_committed
  consumer.auto.offset.reset: earliest
  consumer.enable.auto.commit: false
  kafka.version: 4.2
  app.abort: surviving
  # The longest timeout that a broker allows by default, as Flink's users set it. Readers wait that long.
  producer.transaction.timeout.ms: 900000
  workload.patience.ms: 300000
# The search could otherwise find one of these instead.
accept: [forgotten-isr-expansion, stale-follower-offset, coordinator-loads-unreplicated]
expect: [live]
fix:
  app.abort: all
