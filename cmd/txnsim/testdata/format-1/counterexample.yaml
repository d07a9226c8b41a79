# VIOLATED no-loss (lost-write): record 12 (events-2 offset 2) was acknowledged to producer-2 and then lost: the final reader reached the end of the log without it
#
#     0.001s ! broker-1 has its disk slowed by 401ms (for 1s)
#     0.988s   producer-2 sends record 12 to events-2
#     0.991s   broker-3 appends record 12 to events-2 at offset 2
#     0.991s ! broker-3 crashes
#     0.991s   producer-2 has record 12 acknowledged at offset 2
#     1.991s ~ broker-3 starts again
#     9.580s   controller fences broker-3, whose heartbeats have stopped
#     9.580s   controller makes broker-1 leader of events-2, with ISR {1,2}
#     9.899s   broker-2 truncates events-2 to match its leader, leaving it at offset 2, without record 12
#     9.999s   broker-3 truncates events-2 to match its leader, leaving it at offset 2, without record 12
format: 1
name: failures/acks-one-failover
protocol: produce
settings:
  broker.min.insync.replicas: "2"
  faults: crash,slow-disk
  producer.acks: "1"
  topic.replication.factor: "3"
  workload.records: "12"
expect: [no-loss]
fix:
  producer.acks: all
seed: 1024864455762825
schedule:
  - kind: slow-disk
    target: receiver
    "on": {event: ListOffsets, from: reader-1, nth: 1}
    for: 1s
    delay: 401ms
  - kind: crash
    target: sender
    "on": {event: Produce, reply: true, from: broker-3, nth: 3}
    for: 1s
