# VIOLATED no-duplicates (overcount): record 7 (changelog-0 offset 2) has the count 2, but it was made from record 3 (counter-repartition-0 offset 0), which is committed input number 1 of its key
#
#     8.965s   processor-1 polls record 2 from input-0 at offset 0
#     8.965s   processor-1 sends record 3, made from record 2, to counter-repartition-0 in transaction 1
#     9.011s   processor-1 polls record 3 from counter-repartition-0 at offset 0
#     9.011s   processor-1 writes k2=1 to the store of changelog-0, for record 3
#     9.011s   processor-1 sends record 4, made from record 3, to changelog-0 in transaction 2
#     9.011s   processor-1 sends record 5, made from record 3, to output-0 in transaction 2
#     9.109s ! broker-2 has its AddPartitionsToTxn to broker-1 held up in the network for 15s
#    24.110s   processor-1 changes the task of counter-repartition-0 to closed dirty
#    27.115s   processor-1 starts from the beginning, at offset 0 of counter-repartition-0
#    27.115s   processor-1 polls record 3 from counter-repartition-0 at offset 0
#    27.118s   processor-1 opens the store of changelog-0, with k2=1 and no checkpoint
#    27.121s   processor-1 takes offset 2 as the end of changelog-0, for its restoration
#    27.218s   processor-1 writes k2=2 to the store of changelog-0, for record 3
#    27.218s   processor-1 sends record 7, made from record 3, to changelog-0 in transaction 3
#    27.319s   processor-1 asks to commit transaction 3, with record 7 and 1 other
#    27.321s   processor-1 has committed transaction 3, with record 7 and 1 other
format: 2
name: failures/store-keeps-aborted-writes
protocol: stream-processor
settings:
  app.producer: careful
  app.wipe: none
  broker.min.insync.replicas: "2"
  consumer.auto.offset.reset: earliest
  consumer.max.poll.records: "1000"
  consumer.partition.assignment.strategy: cooperative-sticky
  kafka.version: "4.2"
  producer.delivery.timeout.ms: "2147483647"
  producer.linger.ms: "100"
  producer.transaction.timeout.ms: "10000"
  topic.replication.factor: "3"
  workload.consumers: "1"
  workload.interval.ms: "6000"
  workload.partitions: "1"
  workload.producers: "1"
  workload.records: "1"
  workload.records.per.transaction: "1"
expect: [no-duplicates]
accept: [forgotten-isr-expansion, stale-follower-offset, first-batch-overtaken, restart-forgets-batches, expiry-renumbers-batches, deposed-leader-renumbers, coordinator-loads-unreplicated, stale-restore-target]
fix:
  app.wipe: all
seed: 1696368918726568
fast-forward: true
schedule:
  - kind: hold
    "on": {event: AddPartitionsToTxn, from: broker-2, nth: 2}
    for: 15s
