# A thread unsubscribes and subscribes again while its JoinGroup is in flight.
format: 2
name: stream-processor
protocol: stream-processor
settings:
  app.producer: careful
  app.standby: "true"
  broker.min.insync.replicas: "2"
  consumer.auto.offset.reset: earliest
  consumer.max.poll.records: "1000"
  consumer.partition.assignment.strategy: cooperative-sticky
  kafka.version: 4.2.2
  producer.delivery.timeout.ms: "2147483647"
  producer.linger.ms: "100"
  producer.transaction.timeout.ms: "10000"
  topic.replication.factor: "3"
  workload.interval.ms: "10000"
  workload.partitions: "1"
  workload.producers: "1"
  workload.records: "16"
  workload.records.per.transaction: "2"
expect: [no-loss, no-duplicates, ordered, atomic, linearizable, live]
accept: [first-batch-overtaken, restart-forgets-batches, expiry-renumbers-batches, coordinator-loads-unreplicated, stale-restore-target]
seed: 613950339379623
fast-forward: true
schedule:
  - kind: hold
    "on": {event: EndTxn, from: processor-2, nth: 1}
    for: 33s
  - kind: twin
    target: processor-1
    "on": {event: txn.end-rejected, from: broker-1, nth: 2}
    at: 620ms
    for: 44.2s
