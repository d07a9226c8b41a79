# VIOLATED no-loss (unprocessed): record 3 (table outbox row 1) is committed, but group "relay" never processed it to any lasting effect
#
#     2.724s   service-2 receives record 1 from the workload
#     2.727s   service-2 inserts record 3, made from record 1, into table outbox
#     2.727s ! service-2 has its COMMIT to db held up in the network for 7s
#     9.561s   db shows relay-1 row 2 of table outbox, but not row 1 (record 3), which is not yet committed
#     9.727s   db commits record 3 and 1 other for service-2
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
  workload.interval.ms: "5000"
  workload.partitions: "1"
  workload.records: "2"
  workload.records.per.transaction: "1"
expect: [no-loss]
accept: [forgotten-isr-expansion]
fix:
  app.relay: flag
seed: 6478078696452636
fast-forward: true
schedule:
  - kind: hold
    "on": {event: COMMIT, from: service-2, nth: 1}
    for: 7s
