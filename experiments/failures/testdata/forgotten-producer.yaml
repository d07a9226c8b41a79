# VIOLATED live (stuck-lso): read_committed consumers of events-0 are stuck at offset 17 of 18, because transaction 6 of producer-2, which sent record 12, is still open there
#
#     2.103s ! producer-2 freezes, and producer-2b is started in its place (for 71s)
#     2.106s   broker-1 aborts the open transaction of producer-2, because producer-2b is initialising that id (InitProducerId)
#     2.208s   producer-2b holds producer-2 at epoch 2, which fences every earlier producer with that id
#    66.087s   broker-1 deletes events-0 up to offset 17, as retention.ms has passed
#    73.103s   producer-2 sends record 12 to events-0 in transaction 6
#    73.103s   producer-2 asks to commit transaction 6, with record 12 and 1 other
#    73.103s   broker-1 refuses record 12 for events-0: UNKNOWN_PRODUCER_ID
#    73.104s   producer-2 is unknown to events-0, and numbers its records from 0 again at the same epoch
#    73.104s   producer-2 will retry record 12 after UNKNOWN_PRODUCER_ID
#    73.204s   broker-1 appends record 12 to events-0 at offset 17
#    73.205s   broker-1 refuses to commit for producer-2 at epoch 0: PRODUCER_FENCED
#    73.205s   producer-2 gets an error from CommitTransaction for producer-2: the producer has failed: PRODUCER_FENCED
#    73.205s   producer-2 exits: the producer has failed: PRODUCER_FENCED
#
# This is Kafka's defect forgotten-producer (KAFKA-7190).
#   cause:    Retention deletes a fenced producer's state, and the partition accepts its next write.
#   fixed in: 2.5.0
#   avoid it: no workaround is known
#   accept:   --accept forgotten-producer simulates it as fixed
format: 2
name: failures/forgotten-producer
protocol: transactions
settings:
  broker.log.retention.check.interval.ms: "5000"
  broker.min.insync.replicas: "2"
  consumer.auto.offset.reset: earliest
  consumer.isolation.level: read_committed
  kafka.fix.keep-producer-state: "false"
  kafka.version: "3.0"
  producer.transaction.timeout.ms: "10000"
  topic.replication.factor: "3"
  topic.retention.ms: "60000"
  workload.consumers: "1"
  workload.partitions: "1"
  workload.patience.ms: "40000"
  workload.records: "12"
  workload.records.per.transaction: "2"
expect: [live]
accept: [last-replica-standing, forgotten-isr-expansion, late-end-txn, late-produce-joins-next, late-marker, coordinator-loads-unreplicated]
fix:
  kafka.fix.keep-producer-state: "true"
seed: 7818437372500257
fast-forward: true
schedule:
  - kind: twin
    target: sender
    "on": {event: Produce, from: producer-2, nth: 2}
    for: 1m11s
