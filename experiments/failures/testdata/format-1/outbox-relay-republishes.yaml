# VIOLATED no-duplicates (duplicate-effect): record 38 (table outbox row 9) took effect twice: it was passed on as record 45 (events-2 offset 2) and again as record 106 (events-2 offset 3), and consumer-2 gave each an effect
#
#     0.696s   service-2 inserts record 38, made from record 33, into table outbox
#     0.697s   db commits records 37, 38 for service-2
#     1.060s   relay-1 reads record 38 and 3 others from table outbox
#     1.060s   relay-1 sends record 45, made from record 38, to events-2
#     1.066s ! relay-1 crashes (back after 1s)
#     2.067s   relay-1 reads record 38 and 23 others from table outbox
#     2.067s   relay-1 sends record 106, made from record 38, to events-2
#     2.076s   db marks record 38 for relay-1
#     6.106s   consumer-2 is given events-2 in generation 1 of group workers
#     6.107s   consumer-2 polls records 45, 106 and 28 others from events-2 starting at offset 0
#     6.115s   consumer-2 inserts record 387, made from record 45, into table effects
#     6.116s   db commits record 387 for consumer-2
#     6.118s   consumer-2 inserts record 389, made from record 106, into table effects
#     6.119s   db commits record 389 for consumer-2
format: 1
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
  workload.records: "100"
expect: [no-duplicates]
fix:
  app.dedupe: database
seed: 6079286750040852
schedule:
  - kind: crash
    target: receiver
    "on": {event: Produce, reply: true, from: broker-2, nth: 3}
    for: 1s
