# A deposed leader reports an old high watermark, so a task starts before it has read all committed state.
format: 2
name: source-connector
protocol: source-connector
settings:
  app.reconfigure.ms: "5000"
  broker.min.insync.replicas: "2"
  consumer.auto.offset.reset: earliest
  consumer.partition.assignment.strategy: cooperative-sticky
  consumer.session.timeout.ms: "10000"
  kafka.version: 4.2.2
  producer.delivery.timeout.ms: "2147483647"
  producer.max.in.flight.requests.per.connection: "1"
  topic.replication.factor: "3"
  workload.interval.ms: "10000"
  workload.partitions: "2"
  workload.processing.ms: "200"
  workload.producers: "1"
  workload.records: "1"
  workload.records.per.transaction: "1"
expect: [no-loss, no-duplicates, ordered, atomic, linearizable, live]
accept: [first-batch-overtaken, restart-forgets-batches, expiry-renumbers-batches, coordinator-loads-unreplicated]
seed: 3118973614394651
fast-forward: true
schedule:
  - kind: hold
    "on": {event: AddPartitionsToTxn, from: broker-1, nth: 1}
    for: 1s
  - kind: restart
    target: sender
    "on": {event: AddPartitionsToTxn, from: broker-1, nth: 1}
    for: 1s
  - kind: partition
    target: broker-1
    peers: [controller]
    "on": {event: controller.isr-changed, from: controller, nth: 4}
    for: 21s
  - kind: restart
    target: broker-2
    "on": {event: controller.isr-changed, from: controller, nth: 4}
    for: 1s
