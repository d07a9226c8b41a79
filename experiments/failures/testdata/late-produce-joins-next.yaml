# VIOLATED atomic (g1a): final-reader read record 29 (events-0 offset 40), though transaction 15 of producer-1, which wrote it, did not commit
#
#    94.641s ! producer-1 is cut off from everyone for 140s
#    98.826s   producer-1 sends record 29 to events-0 in transaction 15
#    98.846s   producer-1 asks to commit transaction 15, with record 29 and 1 other
#   128.826s   producer-1 gets no answer to AddPartitionsToTxn from broker-2 in time, and closes the connection
#   158.846s   producer-1 gets an error from CommitTransaction for producer-1: timed out after max.block.ms=60000 (2 times)
#   235.239s ! producer-1 has its Produce to broker-3 held up in the network for 4s
#   235.239s   producer-1 gives up on record 29 and 1 other: delivery.timeout.ms has passed
#   235.239s   producer-1 gets an error from CommitTransaction for producer-1: the transaction must be aborted: delivery.timeout.ms has passed
#   235.239s   producer-1 asks to abort transaction 15, with record 29 and 1 other
#   235.240s   producer-1 has aborted transaction 15, with record 29 and 1 other
#   237.087s   producer-1 asks to commit transaction 16, with 2 records
#   237.182s   broker-2 handles the AddPartitionsToTxn that producer-1 sent 138.4s ago and has given up on
#   239.239s   broker-3 appends record 29 and 1 other to events-0 starting at offset 40, though transaction 15 is over
#   239.243s   broker-3 writes the COMMIT marker for record 29 and 3 others to events-0 at offset 44
#
# This is Kafka's defect late-produce-joins-next (KAFKA-14402).
#   cause:    Under transaction protocol v1, a delayed write of an aborted transaction commits with the next one.
#   fixed in: 4.0.0
#   avoid it: no workaround is known
#   accept:   --accept late-produce-joins-next simulates it as fixed
format: 2
name: failures/late-produce-joins-next
protocol: transactions
settings:
  broker.min.insync.replicas: "2"
  consumer.auto.offset.reset: earliest
  consumer.isolation.level: read_committed
  kafka.version: "3.9"
  topic.replication.factor: "3"
  workload.consumers: "1"
  workload.interval.ms: "10000"
  workload.partitions: "1"
  workload.processing.ms: "20"
  workload.producers: "1"
  workload.records: "36"
  workload.records.per.transaction: "2"
expect: [atomic]
accept: [last-replica-standing, forgotten-isr-expansion, late-end-txn, late-marker, coordinator-loads-unreplicated]
fix:
  kafka.version: "4.2"
seed: 3505930088076200
fast-forward: true
schedule:
  - kind: partition
    target: sender
    "on": {event: producer.batch-acknowledged, from: producer-1, nth: 24}
    at: 630ms
    for: 2m20s
  - kind: hold
    "on": {event: Produce, from: producer-1, nth: 26}
    for: 4s
