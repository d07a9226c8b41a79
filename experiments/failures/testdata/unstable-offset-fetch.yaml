# VIOLATED no-duplicates (duplicate-effect): record 1 (input-0 offset 0) took effect twice: processor-1 turned it into record 2 (output-0 offset 2), and processor-2 turned it into record 3 (output-0 offset 0)
#
#    19.782s   processor-1 polls record 1 from input-0 at offset 0
#    19.782s   processor-1 sends record 2, made from record 1, to output-0 in transaction 1
#    19.782s   processor-1 adds offset 1 of input-0 to transaction 1, for group processors
#    19.785s ! processor-1 freezes for 51s
#    63.206s   broker-1 drops processor-1-65691f from group processors, as its session has timed out
#    66.209s   processor-2 is given input-0 in generation 2 of group processors
#    66.210s   processor-2 starts from the beginning, at offset 0 of input-0
#    66.211s   processor-2 polls record 1 from input-0 at offset 0
#    66.211s   processor-2 sends record 3, made from record 1, to output-0 in transaction 2
#    66.211s   processor-2 adds offset 1 of input-0 to transaction 2, for group processors
#    66.215s   processor-2 asks to commit transaction 2, with record 3
#    66.219s   processor-2 has committed transaction 2, with record 3
#    70.785s   processor-1 asks to commit transaction 1, with record 2
#    70.789s   processor-1 has committed transaction 1, with record 2
#
# This is Kafka's defect unstable-offset-fetch (KAFKA-9346).
#   cause:    A partition's new owner fetches the old offset while a newer one awaits its marker.
#   fixed in: 2.5.0
#   avoid it: set consumer.isolation.level=read_committed
#   accept:   --accept unstable-offset-fetch simulates it as fixed
format: 2
name: failures/unstable-offset-fetch
protocol: consume-transform-produce
settings:
  broker.min.insync.replicas: "2"
  consumer.auto.offset.reset: earliest
  consumer.isolation.level: read_committed
  kafka.fix.stable-offset-fetch: "false"
  kafka.version: "4.2"
  topic.replication.factor: "3"
  workload.interval.ms: "10000"
  workload.partitions: "1"
  workload.producers: "1"
  workload.records: "1"
  workload.records.per.transaction: "1"
expect: [no-duplicates]
accept: [forgotten-isr-expansion, stale-follower-offset, first-batch-overtaken, restart-forgets-batches, expiry-renumbers-batches, deposed-leader-renumbers, coordinator-loads-unreplicated]
fix:
  kafka.fix.stable-offset-fetch: "true"
seed: 3500533750333049
fast-forward: true
schedule:
  - kind: pause
    target: receiver
    "on": {event: TxnOffsetCommit, reply: true, from: broker-1, nth: 1}
    for: 51s
