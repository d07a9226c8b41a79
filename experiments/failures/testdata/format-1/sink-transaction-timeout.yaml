# VIOLATED no-loss (unprocessed): record 229 (input-0 offset 48) is committed, but group "job" never processed it to any lasting effect
#
#     8.157s   worker-1 polls record 229 from input-0 at offset 48
#     8.157s   worker-1 sends record 249, made from record 229, to output-0 in transaction 11
#     9.225s   worker-1 has prepared transaction 11, with record 249 and 26 others
#     9.504s ! manager-1 crashes
#    61.329s   worker-1 exits: the job manager is silent
#    77.753s   broker-1 aborts the transaction of attempt1.worker-1.6, which is older than transaction.timeout.ms
#    77.755s   broker-1 writes the ABORT marker for record 249 and 14 others to output-0 at offset 68
#    78.504s ~ manager-1 starts again
#    79.320s   manager-1 restores the job on 2 of 2 workers, from the input offsets [63 36 50]
#    79.320s   manager-1 asks to commit transaction 11, with record 249 and 26 others
#    79.322s   broker-1 refuses to commit for attempt1.worker-1.6 at epoch 0: INVALID_TXN_STATE
#    79.323s   manager-1 gets an error from CommitTransaction for attempt1.worker-1.6: the producer has failed: INVALID_TXN_STATE
#    79.323s   manager-1 cannot commit the checkpoint's transaction attempt1.worker-1.6, and goes on without it
#    79.334s   worker-1 seeks to offset 63 of input-0 (past record 229)
format: 1
name: failures/sink-transaction-timeout
protocol: checkpoint-sink
settings:
  app.restore: best-effort
  broker.min.insync.replicas: "2"
  consumer.auto.offset.reset: earliest
  consumer.enable.auto.commit: "false"
  consumer.isolation.level: read_committed
  faults: crash
  kafka.fix.skip-leaderless-markers: "false"
  topic.replication.factor: "3"
expect: [no-loss]
fix:
  broker.transaction.two.phase.commit.enable: "true"
  producer.transaction.two.phase.commit.enable: "true"
seed: 6545267297919541
schedule:
  - kind: crash
    target: sender
    "on": {event: COMMIT, from: manager-1, nth: 8}
    for: 1m9s
