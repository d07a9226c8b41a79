# VIOLATED no-duplicates (duplicate-effect): record 267 (input-1 offset 34) took effect twice: processor-1 turned it into record 336 (output-1 offset 55), and processor-1 turned it into record 380 (output-1 offset 70)
#
#     0.689s ! controller is cut off from broker-2 for 36s
#     1.557s ! controller is cut off from everyone for 7s
#    18.327s   processor-1 polls record 267 and 11 others from input-1 starting at offset 34
#    18.327s   processor-1 sends record 336, made from record 267, to output-1 in transaction 61
#    18.327s   processor-1 adds offset 38 of input-1 to transaction 61, for group processors
#    18.330s   processor-1 asks to commit transaction 61, with record 336 and 3 others
#    18.334s   processor-1 has committed transaction 61, with record 336 and 3 others
#    18.334s   processor-1 adds offset 42 of input-1 to transaction 62, for group processors
#    22.177s   broker-1 aborts the transaction of processor-1, which is older than transaction.timeout.ms
#    23.414s   processor-1 seeks to offset 34 of input-1
#    23.584s   processor-1 polls record 267 and 11 others from input-1 starting at offset 34
#    23.584s   processor-1 sends record 380, made from record 267, to output-1 in transaction 72
#    23.606s   processor-1 asks to commit transaction 72, with record 380 and 3 others
#    23.610s   processor-1 has committed transaction 72, with record 380 and 3 others
#
# This is Kafka's defect stale-coordinator-rewind.
#   cause:    A deposed group coordinator responds to OffsetFetch with stale offsets.
#   fixed in: no release
#   avoid it: after an abort, seek to the aborted records and not to the committed offsets; this prevents the duplicates,
#             but not the stale read
#   accept:   --accept stale-coordinator-rewind simulates it as fixed
format: 2
name: failures/stale-coordinator-rewind
protocol: consume-transform-produce
settings:
  app.rewind: committed
  broker.min.insync.replicas: "2"
  broker.transaction.abort.timed.out.transaction.cleanup.interval.ms: "1000"
  consumer.auto.offset.reset: earliest
  consumer.isolation.level: read_committed
  consumer.session.timeout.ms: "300000"
  faults: partition
  kafka.version: "4.2"
  producer.request.timeout.ms: "5000"
  producer.transaction.timeout.ms: "3000"
  topic.replication.factor: "3"
  workload.consumers: "1"
expect: [no-duplicates]
accept: [forgotten-isr-expansion, stale-follower-offset, first-batch-overtaken, restart-forgets-batches, expiry-renumbers-batches, deposed-leader-renumbers, coordinator-loads-unreplicated, false-truncation]
fix:
  app.rewind: "true"
seed: 3957570854095142
fast-forward: true
schedule:
  - kind: partition
    target: controller
    peers: [broker-2]
    "on": {event: Send, from: producer-1, nth: 1}
    for: 36s
  - kind: partition
    target: controller
    "on": {event: Send, from: producer-2, nth: 5}
    for: 7s
