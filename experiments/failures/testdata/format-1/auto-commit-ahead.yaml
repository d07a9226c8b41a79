# VIOLATED no-loss (unprocessed): record 177 (events-2 offset 72) is committed, but group "workers" never processed it to any lasting effect
#
#    13.214s   consumer-2 polls record 177 from events-2 at offset 72
#    13.220s   consumer-2 commits offset 73 of events-2 (past record 177)
#    13.220s ! consumer-2 crashes
#    14.220s ~ consumer-2 starts again
#    58.220s   broker-3 drops consumer-2-f0e030 from group workers, as its session has timed out
#    58.222s   consumer-2 is given events-2 in generation 2 of group workers
#    58.223s   consumer-2 starts from the committed offset 73 of events-2 (past record 177)
format: 1
name: failures/auto-commit-ahead
protocol: consume
settings:
  app.commit: auto
  app.processing.ms: "100"
  broker.min.insync.replicas: "2"
  consumer.auto.commit.trigger: timer
  consumer.auto.offset.reset: earliest
  consumer.max.poll.records: "1"
  faults: crash
  topic.replication.factor: "3"
expect: [no-loss]
fix:
  consumer.enable.auto.offset.store: "false"
seed: 8428335743440651
schedule:
  - kind: crash
    target: sender
    "on": {event: OffsetCommit, from: consumer-2, nth: 2}
    for: 1s
