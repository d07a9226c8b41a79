format: 2
name: failures/retry-reorders
protocol: produce
settings:
  broker.min.insync.replicas: "2"
  producer.enable.idempotence: "false"
  topic.replication.factor: "3"
  workload.consumers: "1"
  workload.interval.ms: "10000"
  workload.partitions: "1"
  workload.records: "6"
  workload.records.per.transaction: "1"
expect: [ordered]
accept: [first-batch-overtaken, restart-forgets-batches, expiry-renumbers-batches]
fix:
  producer.enable.idempotence: "true"
seed: 1659660770546844
schedule:
  - kind: hold
    "on": {event: Produce, nth: 2}
    for: 30s
