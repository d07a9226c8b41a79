# VIOLATED atomic (g1a): final-reader read record 1 (events-2 offset 1), though transaction 1 of producer-1, which wrote it, did not commit
#
#     1.090s ! broker-1 has its disk slowed by 302ms (for 386ms)
#     1.090s   producer-1 sends record 1 to events-2 in transaction 1
#     1.090s   producer-1 asks to commit transaction 1, with record 1
#     1.590s   producer-1 gives up on record 1: delivery.timeout.ms has passed
#     1.590s   producer-1 gets an error from CommitTransaction for producer-1: the transaction must be aborted: delivery.timeout.ms has passed
#     1.590s   producer-1 asks to abort transaction 1, with record 1
#     1.591s   producer-1 has aborted transaction 1, with record 1
#     1.668s   producer-1 asks to commit transaction 2, with record 2
#     1.698s   broker-1 appends record 1 to events-2 at offset 1, though transaction 1 is over
#     1.701s   broker-1 writes the COMMIT marker for records 1, 2 to events-2 at offset 3
format: 1
name: failures/late-produce-joins-next
protocol: transactions
settings:
  app.abort.one.in: "0"
  broker.min.insync.replicas: "2"
  consumer.auto.offset.reset: earliest
  consumer.isolation.level: read_committed
  faults: slow-disk
  kafka.version: "3.9"
  producer.delivery.timeout.ms: "500"
  producer.linger.ms: "0"
  producer.request.timeout.ms: "500"
  topic.replication.factor: "3"
  workload.producers: "1"
  workload.records: "8"
  workload.records.per.transaction: "1"
expect: [atomic]
fix:
  kafka.version: "4.2"
seed: 8415663310571432
schedule:
  - kind: slow-disk
    target: broker-1
    "on": {event: BeginTransaction, from: producer-1, nth: 1}
    for: 386ms
    delay: 302ms
