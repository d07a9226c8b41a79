# VIOLATED no-loss (unprocessed): record 4 (events-0 offset 3) is committed, but group "workers" never processed it to any lasting effect
#
#    10.923s   consumer-1 polls record 4 from events-0 at offset 3
#    11.023s   consumer-1 commits offset 4 of events-0 (past record 4)
#    11.023s ! consumer-1 crashes
#    12.023s ~ consumer-1 starts again
#    56.023s   broker-3 drops consumer-1-0a4829 from group workers, as its session has timed out
#    56.028s   consumer-1 is given events-0 in generation 2 of group workers
#    56.028s   consumer-1 starts from the committed offset 4 of events-0 (past record 4)
format: 2
name: failures/auto-commit-ahead
protocol: consume
settings:
  app.commit: auto
  app.processing.ms: "100"
  broker.min.insync.replicas: "2"
  consumer.auto.commit.trigger: timer
  consumer.auto.offset.reset: earliest
  consumer.max.poll.records: "1"
  topic.replication.factor: "3"
  workload.consumers: "1"
  workload.interval.ms: "6000"
  workload.partitions: "1"
  workload.producers: "1"
  workload.records: "4"
  workload.records.per.transaction: "2"
expect: [no-loss]
accept: [forgotten-isr-expansion]
fix:
  consumer.enable.auto.offset.store: "false"
seed: 6497938114562402
fast-forward: true
schedule:
  - kind: crash
    target: sender
    "on": {event: OffsetCommit, from: consumer-1, nth: 2}
    for: 1s
