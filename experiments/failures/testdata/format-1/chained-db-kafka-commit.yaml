# VIOLATED atomic (torn-transaction): record 385 is half done: it took effect in table orders, but not in topic events
#
#     9.483s   service-1 sends record 389, made from record 385, to events-0 in transaction 65
#     9.483s   service-1 inserts record 393, made from record 385, into table orders
#     9.484s   db commits record 393 and 3 others for service-1
#     9.485s ! service-1 crashes (back after 1s)
format: 1
name: failures/chained-db-kafka-commit
protocol: kafka-2pc
settings:
  app.prepare: "false"
  broker.min.insync.replicas: "2"
  faults: crash
  kafka.fix.skip-leaderless-markers: "false"
  topic.replication.factor: "3"
expect: [atomic]
fix:
  app.prepare: "true"
  broker.transaction.two.phase.commit.enable: "true"
  kafka.fix.keep-prepared-transaction: "true"
  producer.transaction.two.phase.commit.enable: "true"
seed: 8417941080819961
schedule:
  - kind: crash
    target: sender
    "on": {event: CommitTransaction, from: service-1, nth: 15}
    for: 1s
