# VIOLATED atomic (torn-transaction): record 1 is half done: it took effect in table orders, but not in topic events
#
#     1.574s   service-2 receives record 1 from the workload
#     1.574s   service-2 sends record 2, made from record 1, to events-1 in transaction 1
#     1.574s   service-2 inserts record 3, made from record 1, into table orders
#     1.575s   db commits record 3 for service-2
#     1.577s   service-2 asks to commit transaction 1, with record 2
#     1.579s   broker-1 appends record 2 to events-1 at offset 0
#     1.585s ! service-2 freezes for 63s
#    62.796s   broker-2 aborts the transaction of service-2, which is older than transaction.timeout.ms
#    62.797s   broker-1 writes the ABORT marker for record 2 to events-1 at offset 1
format: 2
name: failures/chained-db-kafka-commit
protocol: kafka-2pc
settings:
  app.prepare: "false"
  broker.min.insync.replicas: "2"
  consumer.isolation.level: read_committed
  kafka.version: "4.2"
  topic.replication.factor: "3"
  workload.consumers: "1"
  workload.interval.ms: "1000"
  workload.partitions: "2"
  workload.records: "1"
  workload.records.per.transaction: "1"
expect: [atomic]
accept: [forgotten-isr-expansion, coordinator-loads-unreplicated]
fix:
  app.prepare: "true"
  broker.transaction.two.phase.commit.enable: "true"
  kafka.fix.dual-producer-identity: "true"
  kafka.fix.keep-prepared-transaction: "true"
  producer.transaction.two.phase.commit.enable: "true"
seed: 4665225200972932
fast-forward: true
schedule:
  - kind: pause
    target: service-2
    "on": {event: Produce, reply: true, from: broker-1, nth: 1}
    for: 1m3s
