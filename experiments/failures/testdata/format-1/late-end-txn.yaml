# VIOLATED atomic (torn-transaction): transaction 9 of producer-1 is torn: record 33 (events-2 offset 19) is visible, but record 35 (events-2) is not
#
#     3.848s   producer-1 asks to commit transaction 8, with 4 records
#     3.852s ! producer-1 has its EndTxn to broker-1 held up in the network for 30.5s
#    33.852s   producer-1 gets no answer to EndTxn(COMMIT) from broker-1 in time, and closes the connection
#    33.954s   producer-1 has committed transaction 8, with 4 records
#    34.341s   producer-1 sends record 33 to events-2 in transaction 9
#    34.343s   broker-2 appends record 33 to events-2 at offset 19
#    34.361s   broker-1 handles the EndTxn(COMMIT) that producer-1 sent 30.5s ago and has given up on: it was meant for transaction 8, but ends transaction 9
#    34.361s   broker-1 decides to commit the open transaction of producer-1, and logs PrepareCommit
#    34.361s   broker-2 writes the COMMIT marker for record 33 to events-2 at offset 20
#    34.367s   producer-1 sends record 35 to events-2 in transaction 9
#    34.367s   producer-1 asks to commit transaction 9, with records 33, 35 and 2 others
#    34.368s   producer-1 gives up on record 35: TRANSACTION_ABORTABLE
#    34.368s   producer-1 gets an error from CommitTransaction for producer-1: the transaction must be aborted: TRANSACTION_ABORTABLE
#    34.368s   producer-1 asks to abort transaction 9, with records 33, 35 and 2 others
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
