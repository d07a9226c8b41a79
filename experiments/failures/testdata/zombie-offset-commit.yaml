# VIOLATED no-duplicates (duplicate-effect): record 7 (input-1 offset 1) took effect twice: processor-1 turned it into record 8 (output-1 offset 2), and processor-2 turned it into record 9 (output-1 offset 4)
#
#    36.972s ! processor-2 is cut off from everyone for 68s
#    81.606s   broker-3 drops processor-2-74f57c from group processors, as its session has timed out
#    84.607s   processor-1 is given input-0, input-1 in generation 2 of group processors
#    84.611s   processor-1 polls record 7 from input-1 at offset 1
#    84.611s   processor-1 sends record 8, made from record 7, to output-1 in transaction 4
#    84.611s   processor-1 adds offset 2 of input-1 to transaction 4, for group processors
#    84.614s   processor-1 asks to commit transaction 4, with record 8
#    84.618s   processor-1 has committed transaction 4, with record 8
#    84.618s   broker-3 writes the COMMIT marker for record 8 to output-1 at offset 3
#   107.609s   processor-2 polls record 7 from input-1 at offset 1
#   107.609s   processor-2 sends record 9, made from record 7, to output-1 in transaction 5
#   107.609s   processor-2 adds offset 2 of input-1 to transaction 5, for group processors
#   107.610s   processor-2 asks to commit transaction 5, with record 9
#   107.615s   processor-2 has committed transaction 5, with record 9
#
# This is Kafka's defect zombie-offset-commit (KAFKA-9365).
#   cause:    Transactional offsets carry no member id or generation, so a processor can commit after its partition has
#             moved.
#   fixed in: 2.5.0
#   avoid it: no workaround is known
#   accept:   --accept zombie-offset-commit simulates it as fixed
format: 2
name: failures/zombie-offset-commit
protocol: consume-transform-produce
settings:
  broker.min.insync.replicas: "2"
  consumer.auto.offset.reset: earliest
  consumer.isolation.level: read_committed
  kafka.fix.member-in-txn-offset-commit: "false"
  kafka.version: "4.2"
  topic.replication.factor: "3"
  workload.interval.ms: "10000"
  workload.partitions: "2"
  workload.producers: "1"
  workload.records: "4"
  workload.records.per.transaction: "1"
expect: [no-duplicates]
accept: [forgotten-isr-expansion, stale-follower-offset, first-batch-overtaken, restart-forgets-batches, expiry-renumbers-batches, deposed-leader-renumbers, coordinator-loads-unreplicated]
fix:
  kafka.fix.member-in-txn-offset-commit: "true"
seed: 7652476804592436
fast-forward: true
schedule:
  - kind: partition
    target: sender
    "on": {event: producer.offsets-added, from: processor-2, nth: 1}
    at: 64ms
    for: 1m8s
