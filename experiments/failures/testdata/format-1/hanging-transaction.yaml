# VIOLATED live (stuck-lso): read_committed consumers of events-2 are stuck at offset 1 of 2, because a transaction is still open there
#
#     1.332s   producer-1 sends record 1 to events-2 in transaction 1
#     1.332s   producer-1 asks to commit transaction 1, with record 1
#     1.334s ! producer-1 has its Produce to broker-1 held up in the network for 10s
#     6.334s   producer-1 gets no answer to Produce from broker-1 in time, and closes the connection
#     6.334s   producer-1 will retry record 1 after REQUEST_TIMED_OUT
#     6.337s   producer-1 gives up on record 1: delivery.timeout.ms has passed
#     6.337s   producer-1 gets an error from CommitTransaction for producer-1: the transaction must be aborted: delivery.timeout.ms has passed
#     6.337s   producer-1 asks to abort transaction 1, with record 1
#     6.338s   producer-1 has aborted transaction 1, with record 1
#    11.334s   broker-1 handles the Produce that producer-1 sent 10s ago and has given up on
#    11.334s   broker-1 appends record 1 to events-2 at offset 1, though transaction 1 is over
format: 1
name: failures/hanging-transaction
protocol: transactions
settings:
  app.abort.one.in: "0"
  broker.min.insync.replicas: "2"
  broker.transaction.partition.verification.enable: "false"
  consumer.auto.offset.reset: earliest
  consumer.isolation.level: read_committed
  faults: hold
  kafka.version: "3.9"
  producer.delivery.timeout.ms: "5005"
  producer.request.timeout.ms: "5000"
  topic.replication.factor: "3"
  workload.producers: "1"
  workload.records: "8"
  workload.records.per.transaction: "1"
expect: [live]
fix:
  broker.transaction.partition.verification.enable: "true"
seed: 8119722885156477
schedule:
  - kind: hold
    "on": {event: Produce, from: producer-1, nth: 1}
    for: 10s
