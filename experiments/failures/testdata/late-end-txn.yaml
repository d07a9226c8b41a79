# VIOLATED atomic (torn-transaction): transaction 3 of producer-1 is torn: record 9 (events-0 offset 10) is visible, but record 10 (events-0) is not
#
#     2.867s   producer-1 asks to commit transaction 1, with 4 records
#     2.869s ! producer-1 has its EndTxn to broker-3 held up in the network for 34.5s
#    32.869s   producer-1 gets no answer to EndTxn(COMMIT) from broker-3 in time, and closes the connection
#    32.976s   producer-1 has committed transaction 1, with 4 records
#    37.393s   producer-1 sends record 9 to events-0 in transaction 3
#    37.395s   broker-2 appends record 9 to events-0 at offset 10
#    37.396s   broker-3 handles the EndTxn(COMMIT) that producer-1 sent 34.5s ago and has given up on: it was meant for transaction 1, but ends transaction 3
#    37.396s   broker-2 writes the COMMIT marker for record 9 to events-0 at offset 11
#    37.413s   producer-1 sends record 10 to events-0 in transaction 3
#    37.414s   broker-2 refuses record 10 for events-0: TRANSACTION_ABORTABLE
#    37.414s   producer-1 gives up on record 10: TRANSACTION_ABORTABLE
#    37.433s   producer-1 asks to abort transaction 3, with records 9, 10
#
# This is Kafka's defect late-end-txn (KAFKA-17754).
#   cause:    Under transaction protocol v1, a delayed EndTxn ends the producer's next transaction.
#   fixed in: 4.0.0
#   avoid it: no workaround is known
#   accept:   --accept late-end-txn simulates it as fixed
format: 2
name: failures/late-end-txn
protocol: transactions
settings:
  broker.min.insync.replicas: "2"
  consumer.auto.offset.reset: earliest
  consumer.isolation.level: read_committed
  kafka.version: "3.9"
  topic.replication.factor: "3"
  workload.consumers: "1"
  workload.interval.ms: "2000"
  workload.partitions: "1"
  workload.processing.ms: "20"
  workload.producers: "1"
  workload.records: "12"
expect: [atomic]
accept: [last-replica-standing, forgotten-isr-expansion, late-produce-joins-next, late-marker, coordinator-loads-unreplicated]
fix:
  kafka.version: "4.2"
seed: 2241890874943874
fast-forward: true
schedule:
  - kind: hold
    "on": {event: EndTxn, from: producer-1, nth: 1}
    for: 1m0s
    end-on: {event: broker.high-watermark-advanced, from: broker-2, nth: 11}
