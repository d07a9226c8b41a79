format: 2
name: failures/outbox-cursor-skips
protocol: outbox
settings:
  app.relay: cursor
  broker.min.insync.replicas: "2"
  consumer.auto.offset.reset: earliest
  consumer.enable.auto.commit: "false"
  consumer.isolation.level: read_committed
  topic.replication.factor: "3"
  workload.consumers: "1"
  workload.partitions: "1"
  workload.records: "14"
  workload.records.per.transaction: "1"
expect: [no-loss]
fix:
  app.relay: flag
seed: 7919982668453167
schedule:
  - kind: slow-link
    target: service-1
    at: 2.32s
    for: 4s
    delay: 282ms
