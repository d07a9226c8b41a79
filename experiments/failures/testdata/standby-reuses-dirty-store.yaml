# VIOLATED no-duplicates (overcount): record 8 (changelog-0 offset 5) has the count 2, but it was made from record 2 (counter-repartition-0 offset 0), which is committed input number 1 of its key
#
#     6.108s   processor-2 polls record 1 from input-0 at offset 0
#     6.607s   processor-2 sends record 2, made from record 1, to counter-repartition-0 in transaction 1
#     6.710s   processor-1 polls record 2 from counter-repartition-0 at offset 0
#     6.915s   processor-1 writes k3=1 to the store of changelog-0, for record 2
#     6.915s   processor-1 sends record 4, made from record 2, to changelog-0 in transaction 2
#     6.915s   processor-1 sends record 5, made from record 2, to output-0 in transaction 2
#     7.007s ! processor-1 crashes (back after 13s)
#    22.008s   processor-1 opens the store of changelog-0, with k3=1 and no checkpoint
#    22.008s   processor-1 changes the task of counter-repartition-0 to standby
#    24.111s   processor-1 checkpoints the store of changelog-0 at offset 4
#    24.112s   processor-1 starts from the beginning, at offset 0 of counter-repartition-0
#    24.113s   processor-1 polls record 2 from counter-repartition-0 at offset 0
#    24.116s   processor-1 opens the store of changelog-0, with k3=1 and a checkpoint at offset 4
#    24.120s   processor-1 takes offset 5 as the end of changelog-0, for its restoration
#    24.217s   processor-1 writes k3=2 to the store of changelog-0, for record 2
#    24.217s   processor-1 sends record 8, made from record 2, to changelog-0 in transaction 3
#    24.217s   processor-1 sends record 9, made from record 2, to output-0 in transaction 3
#    24.310s   processor-1 asks to commit transaction 3, with records 8, 9
#    24.312s   processor-1 has committed transaction 3, with records 8, 9
format: 2
name: failures/standby-reuses-dirty-store
protocol: stream-processor
settings:
  app.producer: careful
  app.standby: "true"
  app.wipe: active
  broker.min.insync.replicas: "2"
  consumer.auto.offset.reset: earliest
  consumer.max.poll.records: "1000"
  consumer.partition.assignment.strategy: cooperative-sticky
  consumer.session.timeout.ms: "10000"
  kafka.version: "4.2"
  producer.delivery.timeout.ms: "2147483647"
  producer.linger.ms: "100"
  producer.transaction.timeout.ms: "10000"
  topic.replication.factor: "3"
  workload.partitions: "1"
  workload.producers: "1"
  workload.records: "1"
  workload.records.per.transaction: "1"
expect: [no-duplicates]
accept: [forgotten-isr-expansion, stale-follower-offset, first-batch-overtaken, restart-forgets-batches, expiry-renumbers-batches, deposed-leader-renumbers, coordinator-loads-unreplicated, stale-restore-target]
fix:
  app.wipe: all
seed: 8940732036460166
fast-forward: true
schedule:
  - kind: crash
    target: receiver
    "on": {event: TxnOffsetCommit, reply: true, from: broker-3, nth: 2}
    for: 13s
