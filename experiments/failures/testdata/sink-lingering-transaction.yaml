# VIOLATED live (stuck-lso): read_committed consumers of output-1 are stuck at offset 15 of 23, because transaction 12 of worker-2, which sent record 40, is still open there
#
#     9.752s   worker-2 polls record 39 from input-1 at offset 10
#     9.752s   worker-2 sends record 40, made from record 39, to output-1 in transaction 12
#     9.758s   broker-3 appends record 40 to output-1 at offset 15
#    10.982s ! worker-2 crashes
#    12.493s   manager-1 restores the job with fewer subtasks, and none of them aborts attempt1.worker-2.6
#    12.982s ~ worker-2 starts again
format: 2
name: failures/sink-lingering-transaction
protocol: checkpoint-sink
settings:
  app.abort: surviving
  broker.min.insync.replicas: "2"
  consumer.auto.offset.reset: earliest
  consumer.enable.auto.commit: "false"
  consumer.isolation.level: read_committed
  kafka.version: "4.2"
  producer.transaction.timeout.ms: "900000"
  topic.replication.factor: "3"
  workload.partitions: "2"
  workload.patience.ms: "300000"
  workload.producers: "1"
  workload.records: "27"
  workload.records.per.transaction: "1"
expect: [live]
accept: [forgotten-isr-expansion, stale-follower-offset, coordinator-loads-unreplicated]
fix:
  app.abort: all
seed: 5830394004289963
fast-forward: true
schedule:
  - kind: crash
    target: sender
    "on": {event: consumer.records-polled, from: worker-2, nth: 12}
    for: 2s
