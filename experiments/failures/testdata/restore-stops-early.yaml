# VIOLATED no-loss (undercount): record 55 (changelog-1 offset 13) has the count 1, but it was made from record 46 (counter-repartition-1 offset 13), which is committed input number 3 of its key
#
#     6.822s   processor-1 polls record 23 from input-0 at offset 4
#     6.822s   processor-1 sends record 46, made from record 23, to counter-repartition-1 in transaction 4
#     6.934s   broker-3 appends 7 records to changelog-1 starting at offset 5
#     6.935s ! processor-2 freezes for 12s
#    18.936s   processor-2 polls record 46 from counter-repartition-1 at offset 13
#    18.936s   processor-2 writes k2=3 to the store of changelog-1, for record 46
#    18.936s   processor-2 sends record 50, made from record 46, to changelog-1 in transaction 6
#    18.936s   processor-2 sends record 51, made from record 46, to output-1 in transaction 6
#    18.994s   processor-2 has aborted transaction 6, with records 50, 51 and 3 others
#    19.411s   processor-1 starts from the committed offset 12 of counter-repartition-1
#    19.413s   processor-1 polls record 46 and 1 other from counter-repartition-1 starting at offset 13
#    19.413s   processor-1 writes k2=1 to the store of changelog-1, for record 46
#    19.413s   processor-1 sends record 55, made from record 46, to changelog-1 in transaction 7
#    19.413s   processor-1 sends record 56, made from record 46, to output-1 in transaction 7
#    19.430s   processor-1 asks to commit transaction 7, with records 55, 56 and 3 others
#    19.431s   processor-1 has committed transaction 7, with records 55, 56 and 3 others
#    24.114s   processor-2 polls record 55 and 13 others from changelog-1 starting at offset 0
format: 2
name: failures/restore-stops-early
protocol: stream-processor
settings:
  app.producer: careful
  app.restore.target: last-stable-offset
  broker.min.insync.replicas: "2"
  consumer.auto.offset.reset: earliest
  consumer.max.poll.records: "1000"
  consumer.partition.assignment.strategy: cooperative-sticky
  consumer.session.timeout.ms: "10000"
  kafka.version: "4.2"
  producer.delivery.timeout.ms: "2147483647"
  producer.linger.ms: "100"
  producer.transaction.timeout.ms: "60000"
  topic.replication.factor: "3"
  workload.partitions: "2"
  workload.producers: "1"
  workload.records: "14"
  workload.records.per.transaction: "1"
expect: [no-loss]
accept: [forgotten-isr-expansion, first-batch-overtaken, restart-forgets-batches, expiry-renumbers-batches, deposed-leader-renumbers, coordinator-loads-unreplicated, stale-restore-target]
fix:
  app.restore.target: high-watermark
seed: 4829560759968235
fast-forward: true
schedule:
  - kind: pause
    target: sender
    "on": {event: producer.offsets-added, from: processor-2, nth: 2}
    for: 12s
