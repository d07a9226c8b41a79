# VIOLATED no-loss (unprocessed): record 13 (input-0 offset 1) is committed, but group "counter" never processed it to any lasting effect
#
#     3.712s ! broker-2 loses power, and with it unflushed writes (back after 16.2s)
#     4.083s   broker-1 appends record 13 to input-0 at offset 1
#     5.082s   producer-1 gets no answer to Produce from broker-1 in time, and closes the connection
#     5.582s   producer-1 gives up on record 13: delivery.timeout.ms has passed
#     6.210s   processor-1 gets no answer to EndTxn(ABORT) from broker-2 in time, and closes the connection
#    11.008s   broker-3 takes over as coordinator of processor-1-8ff288, and finds it in PrepareCommit at epoch 1
#    11.124s   processor-1 polls record 13 from input-0 at offset 1
#    11.125s   processor-1 sends record 14, made from record 13, to counter-repartition-1 in transaction 3
#    20.493s   broker-2 takes over as coordinator of processor-1-8ff288, and finds it in Ongoing at epoch 2
#    23.106s   processor-1 changes the task of counter-repartition-1 to closed dirty
#    23.106s   processor-1 asks to abort transaction 3, with record 14 and 4 others
#    34.712s   processor-1 has aborted transaction 3, with record 14 and 4 others
#    34.713s   broker-1 writes the ABORT marker for record 14 to counter-repartition-1 at offset 5
#    34.815s   processor-1 adds offset 2 of input-0 to transaction 4, for group counter (past record 13)
#    34.820s   processor-1 has committed transaction 4, with no records
format: 2
name: failures/shared-abort-drops-output
protocol: stream-processor
settings:
  app.revive: corrupted
  broker.min.insync.replicas: "2"
  consumer.auto.offset.reset: earliest
  consumer.max.poll.records: "1000"
  consumer.partition.assignment.strategy: cooperative-sticky
  kafka.version: "4.2"
  producer.delivery.timeout.ms: "1500"
  producer.linger.ms: "100"
  producer.request.timeout.ms: "1000"
  producer.transaction.timeout.ms: "10000"
  topic.replication.factor: "3"
  workload.consumers: "1"
  workload.interval.ms: "2000"
  workload.partitions: "2"
  workload.producers: "1"
  workload.records: "5"
  workload.records.per.transaction: "2"
expect: [no-loss]
accept: [forgotten-isr-expansion, first-batch-overtaken, restart-forgets-batches, expiry-renumbers-batches, deposed-leader-renumbers, coordinator-loads-unreplicated, stale-restore-target]
fix:
  app.revive: all
seed: 3186469595330261
fast-forward: true
schedule:
  - kind: power-loss
    target: sender
    "on": {event: WriteTxnMarkers, reply: true, from: broker-2, nth: 1}
    for: 16.211s
