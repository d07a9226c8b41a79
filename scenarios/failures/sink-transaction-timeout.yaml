format: 2
about: A job is down for longer than transaction.timeout.ms, and Kafka aborts what its checkpoint had pre-committed.
source: FLIP-319; FLINK-23839
protocol: checkpoint-sink
settings:
  topic.replication.factor: 3
  broker.min.insync.replicas: 2
  consumer.isolation.level: read_committed
  consumer.auto.offset.reset: earliest
  consumer.enable.auto.commit: false
  kafka.version: 4.2
  app.restore: best-effort
  app.producer: careful
  app.first.write: wait
  faults: crash
runs: 20000
expect: [no-loss]
fix:
  broker.transaction.two.phase.commit.enable: true
  producer.transaction.two.phase.commit.enable: true
