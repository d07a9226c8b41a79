# VIOLATED atomic (g1a): final-reader read record 13 (events-2 offset 4), though transaction 4 of producer-1, which wrote it, did not commit
#
#     2.369s   producer-1 asks to commit transaction 3, with 4 records
#     2.372s ! broker-1 has its WriteTxnMarkers to broker-3 held up in the network for 30.1s
#     2.372s   producer-1 has committed transaction 3, with 4 records
#     3.005s   producer-1 sends record 13 to events-2 in transaction 4
#     3.021s   producer-1 asks to abort transaction 4, with record 13 and 3 others
#    32.448s   broker-3 appends record 13 to events-2 at offset 4
#    32.449s   broker-3 handles the WriteTxnMarkers that broker-1 sent 30.1s ago and has given up on: it was meant for transaction 3, but ends transaction 4
#    32.449s   broker-3 writes the COMMIT marker for record 13 to events-2 at offset 5
#    32.451s   producer-1 has aborted transaction 4, with record 13 and 3 others
format: 1
name: failures/late-marker
protocol: transactions
settings:
  app.abort.one.in: "2"
  broker.min.insync.replicas: "2"
  consumer.auto.offset.reset: earliest
  consumer.isolation.level: read_committed
  faults: hold
  kafka.version: "4.1"
  topic.replication.factor: "3"
  workload.producers: "1"
  workload.records: "24"
expect: [atomic]
fix:
  kafka.version: "4.2"
seed: 6346048559673463
schedule:
  - kind: hold
    "on": {event: WriteTxnMarkers, from: broker-1, nth: 6}
    for: 30s
    until: {event: EndTxn, nth: 1}
