# VIOLATED no-loss (lost-write): record 133 (events-2 offset 45) was acknowledged to producer-1 and then lost: final-reader found record 137 in its place
#
#     3.067s ! broker-2 has its disk slowed by 383ms (for 9s)
#     7.785s   producer-1 sends record 133 to events-2
#     7.790s   broker-1 appends record 133 to events-2 at offset 45
#     7.790s   producer-1 has record 133 acknowledged at offset 45
#     8.003s ! broker-1 crashes
#     8.243s ~ broker-1 starts again
#    16.294s   controller fences broker-1, whose heartbeats have stopped
#    16.294s   controller makes broker-2 leader of events-2, with ISR {2,3}
#    16.325s   broker-2 appends record 137 and 9 others to events-2 starting at offset 45
#    16.657s   broker-3 truncates events-2 to match its leader, leaving it at offset 45, without record 133
#    17.251s   broker-1 truncates events-2 to match its leader, leaving it at offset 45, without record 133
format: 1
name: failures/acks-one-failover
protocol: produce
settings:
  broker.min.insync.replicas: "2"
  faults: crash,slow-disk
  producer.acks: "1"
  topic.replication.factor: "3"
expect: [no-loss]
fix:
  producer.acks: all
seed: 1516983510298973
schedule:
  - kind: slow-disk
    target: broker-2
    "on": {event: Poll, from: reader-1, nth: 46}
    for: 9s
    delay: 383ms
  - kind: crash
    target: broker-1
    "on": {event: FetchMetadata, reply: true, from: controller, nth: 11}
    for: 240ms
