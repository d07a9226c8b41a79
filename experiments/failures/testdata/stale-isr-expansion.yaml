# VIOLATED no-loss (lost-write): record 2 (events-0 offset 0) was acknowledged to producer-1 and then lost: the final reader reached the end of the log without it
#
#    10.934s   producer-1 sends record 2 to events-0
#    10.941s   broker-1 appends record 2 and 1 other to events-0 starting at offset 0
#    10.946s   producer-1 has record 2 and 1 other acknowledged at offset 0
#    39.530s ! broker-2 freezes
#    46.932s   controller changes the ISR of events-0 from {1,2,3} to {1,3}
#    69.530s ~ broker-2 wakes up
#    69.531s ! broker-1 is cut off from broker-2, broker-3 for 110s
#    69.531s ! broker-2 crashes and loses its disk (back after 1s)
#    78.542s   broker-2 finds that its copy of events-0 now ends at offset 0, without record 2 and 10 others
#   179.648s ! broker-1 crashes (back after 297ms)
#   187.970s   controller makes broker-2 leader of events-0, with ISR {3,2}, though its log is 11 offsets behind
#   187.971s   broker-3 truncates events-0 to match its leader, leaving it at offset 0, without record 2 and 10 others
#   188.379s   reader-1 finds that events-0 was truncated, and goes back from offset 11 to 0
#   188.953s   broker-1 truncates events-0 to match its leader, leaving it at offset 0, without record 2 and 10 others
#
# This is Kafka's defect stale-isr-expansion (KAFKA-14139).
#   cause:    A delayed AlterPartition adds a replica to the ISR after it has lost its disk.
#   fixed in: 3.5.0
#   avoid it: no workaround is known
#   accept:   --accept stale-isr-expansion simulates it as fixed
format: 2
name: failures/stale-isr-expansion
protocol: produce
settings:
  broker.min.insync.replicas: "2"
  kafka.fix.broker-epoch-in-alter-partition: "false"
  topic.replication.factor: "3"
  workload.consumers: "1"
  workload.interval.ms: "6000"
  workload.partitions: "2"
  workload.producers: "1"
  workload.records: "22"
expect: [no-loss]
accept: [forgotten-isr-expansion, stale-follower-offset]
fix:
  kafka.fix.broker-epoch-in-alter-partition: "true"
seed: 2968439658444264
fast-forward: true
schedule:
  - kind: pause
    target: broker-2
    "on": {event: Poll, from: reader-1, nth: 14}
    for: 30s
  - kind: wipe
    target: receiver
    "on": {event: AlterPartition, reply: true, from: controller, nth: 1}
    for: 1s
  - kind: partition
    target: sender
    peers: [broker-2, broker-3]
    "on": {event: FetchMetadata, from: broker-1, nth: 4}
    for: 1m50s
  - kind: crash
    target: sender
    "on": {event: ExpandIsr, from: broker-1, nth: 1}
    for: 297ms
