# VIOLATED live (stuck-lso): read_committed consumers of events-5 are stuck at offset 0 of 1, because transaction 1 of producer-1, which sent record 6, is still open there
#
#     0.006s ! broker-3 begins a clean shutdown (back after 1.41s)
#    27.834s   producer-1 sends record 6 to events-5 in transaction 1
#    27.845s   producer-1 asks to commit transaction 1, with record 6 and 7 others
#    33.546s ! broker-3 begins a clean shutdown (back after 1.91s)
#    33.547s   controller changes the ISR of events-5 from {2,1,3} to {2,1}
#    33.547s   broker-2 refuses record 6 for events-5: NOT_ENOUGH_REPLICAS
#    33.547s   producer-1 will retry record 6 after NOT_ENOUGH_REPLICAS
#    33.552s   broker-1 takes over as coordinator of producer-1, and finds it in Ongoing at epoch 0
#    34.548s   broker-2 appends record 6 to events-5 at offset 0
#    35.460s ! broker-1 begins a clean shutdown (back after 1s)
#    35.467s   broker-2 takes over as coordinator of producer-1, and finds it in Ongoing at epoch 0
#    41.464s   producer-1 has committed transaction 1, with record 6 and 7 others
#
# This is Kafka's defect coordinator-loads-unreplicated (KAFKA-21349).
#   cause:    A new transaction coordinator acts on a record that only it has, which its successor then lacks.
#   fixed in: no release; merged for 4.5.0
#   avoid it: no workaround is known
#   accept:   --accept coordinator-loads-unreplicated simulates it as fixed
format: 2
name: failures/coordinator-loads-unreplicated
protocol: transactions
settings:
  broker.min.insync.replicas: "2"
  broker.replica.fetch.min.bytes: "1000000"
  broker.replica.fetch.wait.max.ms: "2000"
  consumer.auto.offset.reset: earliest
  consumer.isolation.level: read_committed
  faults: restart
  kafka.version: "4.2"
  topic.replication.factor: "3"
  workload.consumers: "1"
  workload.interval.ms: "20000"
  workload.partitions: "6"
  workload.producers: "1"
  workload.records: "16"
  workload.records.per.transaction: "8"
expect: [no-loss, no-duplicates, atomic, live]
fix:
  kafka.fix.load-after-replication: "true"
seed: 8851447604924983
fast-forward: true
schedule:
  - kind: restart
    target: broker-3
    "on": {event: CreateInternalPartition, reply: true, from: controller, nth: 1}
    for: 100ms
  - kind: restart
    target: sender
    "on": {event: BecomeLeader, from: broker-3, nth: 1}
    for: 110ms
  - kind: restart
    target: broker-1
    "on": {event: FetchMetadata, reply: true, from: controller, nth: 34}
    for: 1s
