# VIOLATED no-loss (lost-write): record 1 (events-0 offset 0) was read by reader-1 and then lost: the final reader reached the end of the log without it
#
#     0.005s ! broker-2 is cut off from broker-1, broker-3 for 129.7s
#     1.423s   producer-1 sends record 1 to events-0
#     1.429s   broker-2 appends record 1 to events-0 at offset 0
#    31.429s   producer-1 gets no answer to Produce from broker-2 in time, and closes the connection
#   121.423s   producer-1 gives up on record 1: delivery.timeout.ms has passed
#   130.001s   broker-2 discards its pending ISR {2,3,1} for events-0 on a metadata update, though its AlterPartition is still valid
#   130.001s ! broker-2 is cut off from broker-1 for 8s
#   130.002s   reader-1 polls record 1 from events-0 at offset 0
#   130.653s ! broker-2 crashes (back after 1s)
#   137.733s   controller makes broker-3 leader of events-0, with ISR {3,1}
#   137.733s ! broker-3 is cut off from everyone for 8.37s
#   146.538s   controller makes broker-1 leader of events-0 as an eligible leader replica, with ISR {1}, though its log is 1 offset behind
#   146.539s   broker-2 truncates events-0 to match its leader, leaving it at offset 0, without record 1
#   146.541s   broker-3 truncates events-0 to match its leader, leaving it at offset 0, without record 1
#
# This is Kafka's defect forgotten-isr-expansion.
#   cause:    A leader discards a pending ISR expansion whose request is still in flight, so a follower joins the ISR
#             without acknowledged records.
#   fixed in: no release
#   avoid it: no workaround is known
#   accept:   --accept forgotten-isr-expansion simulates it as fixed
format: 2
name: failures/forgotten-isr-expansion
protocol: produce
settings:
  broker.min.insync.replicas: "2"
  broker.replica.lag.time.max.ms: "4000"
  consumer.isolation.level: read_committed
  faults: partition,crash
  topic.replication.factor: "3"
  workload.consumers: "1"
  workload.interval.ms: "2000"
  workload.partitions: "1"
  workload.producers: "1"
  workload.records: "6"
  workload.records.per.transaction: "1"
expect: [no-loss]
accept: [first-batch-overtaken, restart-forgets-batches, expiry-renumbers-batches, deposed-leader-renumbers]
fix:
  kafka.fix.keep-pending-isr: "true"
seed: 3684561949608206
fast-forward: true
schedule:
  - kind: partition
    target: receiver
    peers: [broker-1, broker-3]
    "on": {event: AllocateProducerIds, reply: true, from: controller, nth: 3}
    for: 2m9.666s
  - kind: partition
    target: broker-2
    peers: [broker-1]
    at: 130.0012s
    for: 8s
  - kind: crash
    target: broker-2
    at: 130.653s
    for: 1s
  - kind: partition
    target: broker-3
    at: 137.7326s
    for: 8.371s
