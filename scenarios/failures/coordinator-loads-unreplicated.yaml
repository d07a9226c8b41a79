format: 2
about: A new transaction coordinator acts on a record that only it has, and its successor knows nothing of it.
source: KAFKA-21349
protocol: transactions
settings:
  topic.replication.factor: 3
  broker.min.insync.replicas: 2
  consumer.isolation.level: read_committed
  consumer.auto.offset.reset: earliest
  kafka.version: 4.2
  # The search needs transactions that span many partitions, and followers that stay behind for seconds.
  workload.records: 16
  workload.records.per.transaction: 8
  workload.partitions: 6
  workload.producers: 1
  broker.replica.fetch.min.bytes: 1000000
  broker.replica.fetch.wait.max.ms: 2000
  faults: restart
runs: 500000
expect: [exactly-once, live]
fix:
  kafka.fix.load-after-replication: true
