format: 2
name: failures/lost-offset-commit
protocol: consume
settings:
  app.processing.ms: "5000"
  broker.min.insync.replicas: "2"
  consumer.auto.offset.reset: earliest
  consumer.group.protocol: consumer
  faults: pause,join
  kafka.version: 4.2.1
  topic.replication.factor: "3"
  workload.consumers: "1"
  workload.interval.ms: "3000"
  workload.partitions: "1"
  workload.producers: "1"
  workload.records: "1"
expect: [linearizable]
fix:
  kafka.version: 4.2.2
seed: 6981253565281967
schedule:
  - kind: pause
    target: broker-3
    at: 3.78s
    for: 15s
  - kind: join
    target: consumer-1
    at: 3.78s
