# VIOLATED no-duplicates (duplicate-effect): record 3 (table outbox row 1) took effect twice: it was passed on as record 4 (events-0 offset 0) and again as record 6 (events-0 offset 1), and consumer-1 gave each an effect
#
#    12.560s   service-1 receives record 1 from the workload
#    12.562s   service-1 inserts record 3, made from record 1, into table outbox
#    12.563s   db commits record 3 and 1 other for service-1
#    13.005s   relay-1 reads record 3 from table outbox
#    13.005s   relay-1 sends record 4, made from record 3, to events-0
#    13.011s ! relay-1 crashes (back after 1s)
#    13.012s   consumer-1 polls record 4 from events-0 at offset 0
#    13.013s   consumer-1 inserts record 5, made from record 4, into table effects
#    13.014s   db commits record 5 for consumer-1
#    14.012s   relay-1 reads record 3 from table outbox
#    14.012s   relay-1 sends record 6, made from record 3, to events-0
#    14.019s   consumer-1 polls record 6 from events-0 at offset 1
#    14.019s   db marks record 3 for relay-1
#    14.019s   consumer-1 inserts record 7, made from record 6, into table effects
#    14.020s   db commits record 7 for consumer-1
format: 2
name: failures/outbox-relay-republishes
protocol: outbox
settings:
  app.dedupe: offset
  broker.min.insync.replicas: "2"
  consumer.auto.offset.reset: earliest
  consumer.enable.auto.commit: "false"
  consumer.isolation.level: read_committed
  faults: crash
  producer.delivery.timeout.ms: "2147483647"
  topic.replication.factor: "3"
  workload.consumers: "1"
  workload.interval.ms: "10000"
  workload.partitions: "1"
  workload.producers: "1"
  workload.records: "1"
  workload.records.per.transaction: "1"
expect: [no-duplicates]
accept: [first-batch-overtaken, restart-forgets-batches, expiry-renumbers-batches, deposed-leader-renumbers]
fix:
  app.dedupe: database
seed: 7652476804592436
fast-forward: true
schedule:
  - kind: crash
    target: sender
    "on": {event: Produce, from: relay-1, nth: 1}
    for: 1s
