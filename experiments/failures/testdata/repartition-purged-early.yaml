# VIOLATED no-loss (unprocessed): record 35 (counter-repartition-0 offset 16) is committed, but group "counter" never processed it to any lasting effect
#
#   295.627s   processor-2 polls record 34 from input-0 at offset 8
#   295.627s   processor-2 sends record 35, made from record 34, to counter-repartition-0 in transaction 17
#   295.665s   processor-1 polls record 35 from counter-repartition-0 at offset 16
#   295.665s   processor-1 writes k0=3 to the store of changelog-0, for record 35
#   295.665s   processor-1 sends record 36, made from record 35, to changelog-0 in transaction 18
#   295.665s   processor-1 sends record 37, made from record 35, to output-0 in transaction 18
#   295.666s   broker-2 deletes counter-repartition-0 up to offset 17, at a client's request
#   295.728s   processor-1 asks to commit transaction 18, with records 36, 37
#   295.728s ! processor-1 has its EndTxn to broker-2 held up in the network for 30s
#   312.985s   broker-2 aborts the transaction of processor-1-6da5d0, which is older than transaction.timeout.ms
#   325.728s   broker-2 handles the EndTxn(COMMIT) that processor-1 sent 30s ago and has given up on
#   325.728s   broker-2 refuses to commit for processor-1-6da5d0 at epoch 8: INVALID_TXN_STATE (2 times)
#   325.830s   processor-1 changes the task of counter-repartition-0 to closed dirty
#   327.011s   processor-1 starts from the committed offset 15 of counter-repartition-0
#   327.013s   processor-1 starts from the beginning, at offset 17 of counter-repartition-0 (past record 35)
format: 2
name: failures/repartition-purged-early
protocol: stream-processor
settings:
  app.producer: careful
  app.purge: consumed
  broker.min.insync.replicas: "2"
  consumer.auto.offset.reset: earliest
  consumer.max.poll.records: "1000"
  consumer.partition.assignment.strategy: cooperative-sticky
  kafka.version: "4.2"
  producer.delivery.timeout.ms: "2147483647"
  producer.linger.ms: "100"
  producer.transaction.timeout.ms: "10000"
  topic.replication.factor: "3"
  workload.interval.ms: "30000"
  workload.partitions: "1"
  workload.producers: "1"
  workload.records: "9"
  workload.records.per.transaction: "1"
expect: [no-loss]
accept: [forgotten-isr-expansion, first-batch-overtaken, restart-forgets-batches, expiry-renumbers-batches, deposed-leader-renumbers, coordinator-loads-unreplicated, stale-restore-target]
fix:
  app.purge: committed
seed: 8647944813425654
fast-forward: true
schedule:
  - kind: hold
    "on": {event: EndTxn, from: processor-1, nth: 9}
    for: 30s
