format: 2
name: failures/acks-one-failover
protocol: produce
settings:
  broker.min.insync.replicas: "2"
  producer.acks: "1"
  topic.replication.factor: "3"
  workload.consumers: "1"
  workload.partitions: "1"
  workload.producers: "1"
  workload.records: "37"
  workload.records.per.transaction: "1"
expect: [no-loss]
fix:
  producer.acks: all
seed: 467618585423368
schedule:
  - kind: partition
    target: broker-2
    peers: [controller]
    at: 9.44s
    for: 14s
