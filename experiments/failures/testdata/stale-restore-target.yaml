# VIOLATED no-loss (undercount): record 70 (changelog-0 offset 2) has the count 1, but it was made from record 38 (counter-repartition-0 offset 2), which is committed input number 2 of its key
#
#     5.622s ! broker-2 is cut off from everyone for 58s
#    25.318s   processor-1 polls record 9 from counter-repartition-0 at offset 0
#    25.318s   processor-1 writes k0=1 to the store of changelog-0, for record 9
#    25.402s   broker-3 appends record 10 to changelog-0 at offset 0
#    25.407s   processor-1 has committed transaction 2, with record 10 and 1 other
#    29.428s ! broker-1 has its AddPartitionsToTxn to broker-3 held up in the network for 41s
#    59.512s   processor-1 changes the task of counter-repartition-0 to closed dirty
#    59.553s   processor-2 polls record 34 and 2 others from input-2 starting at offset 1
#    59.560s   processor-2 sends record 38, made from record 34, to counter-repartition-0 in transaction 5
#    64.975s   processor-1 opens the store of changelog-0, with k0=1 and no checkpoint
#    64.976s   processor-1 wipes the store of changelog-0
#    64.977s   processor-1 polls record 38 and 1 other from counter-repartition-0 starting at offset 2
#    64.977s   processor-1 takes offset 0 as the end of changelog-0, for its restoration
#    65.007s   processor-1 writes k0=1 to the store of changelog-0, for record 38
#    65.007s   processor-1 sends record 70, made from record 38, to changelog-0 in transaction 7
#    65.007s   processor-1 sends record 71, made from record 38, to output-0 in transaction 7
#    65.034s   processor-1 asks to commit transaction 7, with records 70, 71 and 17 others
#    65.034s   processor-1 has committed transaction 7, with records 70, 71 and 17 others
#    70.428s   broker-3 handles the AddPartitionsToTxn that broker-1 sent 41s ago and has given up on
#
# This is Kafka's defect stale-restore-target.
#   cause:    A deposed leader responds to ListOffsets with a stale offset, so a task of Kafka Streams or Connect restores
#             too little state.
#   fixed in: no release
#   avoid it: no workaround is known
#   accept:   --accept stale-restore-target simulates it as fixed
format: 2
name: failures/stale-restore-target
protocol: stream-processor
settings:
  app.producer: careful
  broker.min.insync.replicas: "2"
  consumer.auto.offset.reset: earliest
  consumer.max.poll.records: "1000"
  consumer.partition.assignment.strategy: cooperative-sticky
  kafka.version: "4.2"
  producer.delivery.timeout.ms: "2147483647"
  producer.linger.ms: "100"
  producer.transaction.timeout.ms: "10000"
  topic.replication.factor: "3"
  workload.interval.ms: "3000"
  workload.processing.ms: "200"
  workload.producers: "1"
  workload.records: "21"
  workload.records.per.transaction: "1"
expect: [no-loss]
accept: [first-batch-overtaken, restart-forgets-batches, expiry-renumbers-batches, coordinator-loads-unreplicated]
fix:
  kafka.fix.confirm-restore-target: "true"
seed: 8902231612201435
schedule:
  - kind: partition
    target: sender
    "on": {event: broker.batch-appended, from: broker-2, nth: 1}
    for: 58s
  - kind: hold
    "on": {event: AddPartitionsToTxn, from: broker-1, nth: 5}
    for: 41s
