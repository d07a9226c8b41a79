# VIOLATED live (stuck-lso): read_committed consumers of output-1 are stuck at offset 12 of 64, because transaction 6 of worker-2, which sent record 120, is still open there
#
#     3.046s   worker-2 sends record 120, made from record 112, to output-1 in transaction 6
#     3.053s   broker-3 appends record 120 to output-1 at offset 12
#     3.810s ! worker-2 crashes
#     4.351s   manager-1 exits: no answer to CheckpointBarrier from worker-2
#     5.598s   manager-1 restores the job with fewer subtasks, and none of them aborts attempt1.worker-2.3
#     5.810s ~ worker-2 starts again
format: 1
name: failures/sink-lingering-transaction
protocol: checkpoint-sink
settings:
  app.abort: surviving
  app.restore: best-effort
  broker.min.insync.replicas: "2"
  consumer.auto.offset.reset: earliest
  consumer.enable.auto.commit: "false"
  consumer.isolation.level: read_committed
  faults: crash
  kafka.fix.skip-leaderless-markers: "false"
  producer.transaction.timeout.ms: "900000"
  topic.replication.factor: "3"
  workload.patience.ms: "300000"
expect: [live]
fix:
  app.abort: all
seed: 1516983510298973
schedule:
  - kind: crash
    target: receiver
    "on": {event: Fetch, reply: true, from: broker-3, nth: 88}
    for: 2s
