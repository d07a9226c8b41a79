# VIOLATED atomic (g1a): final-reader read record 5 (events-0 offset 6), though transaction 3 of producer-1, which wrote it, did not commit
#
#    68.798s   producer-1 asks to commit transaction 2, with 2 records
#    68.801s ! broker-3 has its WriteTxnMarkers to broker-2 held up in the network for 43.2s
#    68.801s   producer-1 has committed transaction 2, with 2 records
#   111.982s   producer-1 sends record 5 to events-0 in transaction 3
#   111.989s   broker-2 appends record 5 to events-0 at offset 6
#   112.001s   broker-2 handles the WriteTxnMarkers that broker-3 sent 43.2s ago and has given up on: it was meant for transaction 2, but ends transaction 3
#   112.001s   broker-2 writes the COMMIT marker for record 5 to events-0 at offset 7
#   112.182s   producer-1 asks to abort transaction 3, with record 5 and 1 other
#   112.184s   producer-1 has aborted transaction 3, with record 5 and 1 other
#
# This is Kafka's defect late-marker (KAFKA-19446).
#   cause:    A delayed copy of a marker ends the next transaction in that partition.
#   fixed in: 4.2.0
#   avoid it: no workaround is known
#   accept:   --accept late-marker simulates it as fixed
format: 2
name: failures/late-marker
protocol: transactions
settings:
  broker.min.insync.replicas: "2"
  consumer.auto.offset.reset: earliest
  consumer.isolation.level: read_committed
  kafka.version: "4.1"
  topic.replication.factor: "3"
  workload.consumers: "1"
  workload.interval.ms: "30000"
  workload.partitions: "1"
  workload.processing.ms: "200"
  workload.producers: "1"
  workload.records: "6"
  workload.records.per.transaction: "2"
expect: [atomic]
accept: [forgotten-isr-expansion, coordinator-loads-unreplicated]
fix:
  kafka.version: "4.2"
seed: 5623395159694246
fast-forward: true
schedule:
  - kind: hold
    "on": {event: WriteTxnMarkers, from: broker-3, nth: 2}
    for: 43.2s
