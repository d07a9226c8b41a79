format: 1
name: failures/late-end-txn
protocol: transactions
settings:
  app.abort.one.in: "0"
  broker.min.insync.replicas: "2"
  consumer.auto.offset.reset: earliest
  consumer.isolation.level: read_committed
  faults: hold
  kafka.version: "3.9"
  topic.replication.factor: "3"
  workload.producers: "1"
  workload.records: "40"
expect: [atomic]
fix:
  kafka.version: "4.2"
seed: 531281281254889
schedule:
  - kind: hold
    "on": {event: EndTxn, from: producer-1, nth: 8}
    for: 30s
    until: {event: AddPartitionsToTxn, reply: true, nth: 3}
