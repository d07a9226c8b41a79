format: 2
name: failures/auto-commit-ahead
protocol: consume
settings:
  app.commit: auto
  app.processing.ms: "100"
  broker.min.insync.replicas: "2"
  consumer.auto.commit.trigger: timer
  consumer.auto.offset.reset: earliest
  consumer.max.poll.records: "1"
  topic.replication.factor: "3"
  workload.partitions: "1"
  workload.producers: "1"
  workload.records: "1"
  workload.records.per.transaction: "1"
expect: [no-loss]
fix:
  consumer.enable.auto.offset.store: "false"
seed: 0
schedule:
  - kind: crash
    target: sender
    "on": {event: consumer.commit-sent, from: consumer-1, nth: 1}
    for: 1s
