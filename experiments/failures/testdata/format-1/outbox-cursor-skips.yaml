# VIOLATED no-loss (unprocessed): record 244 (table outbox row 64) is committed, but group "relay" never processed it to any lasting effect
#
#     4.930s   service-1 inserts record 244, made from record 236, into table outbox
#     4.930s ! service-1 has its COMMIT to db held up in the network for 2s
#     6.122s   db shows relay-1 row 65 of table outbox, but not row 64 (record 244), which is not yet committed
#     6.930s   db commits records 243, 244 for service-1
format: 1
name: failures/outbox-cursor-skips
protocol: outbox
settings:
  app.relay: cursor
  broker.min.insync.replicas: "2"
  consumer.auto.offset.reset: earliest
  consumer.enable.auto.commit: "false"
  consumer.isolation.level: read_committed
  faults: pause,hold
  topic.replication.factor: "3"
  workload.records: "100"
expect: [no-loss]
fix:
  app.relay: flag
seed: 7889171647938542
schedule:
  - kind: hold
    "on": {event: COMMIT, from: service-1, nth: 32}
    for: 2s
