# VIOLATED no-loss (lost-write): record 2 (events-1 offset 0) was acknowledged to producer-1 and then lost: the final reader reached the end of the log without it
#
#     1.814s   producer-1 sends record 2 to events-1
#     1.815s   broker-2 appends record 2 to events-1 at offset 0
#     1.815s ! broker-2 freezes
#     9.198s   controller fences broker-2, whose heartbeats have stopped
#     9.198s   controller makes broker-3 leader of events-1, with ISR {3,1}
#     9.198s ! broker-3 freezes
#     9.199s   broker-1 truncates events-1 to its own high watermark, leaving it at offset 0, without record 2
#    11.815s ~ broker-2 wakes up
#    11.815s   producer-1 has record 2 acknowledged at offset 0
#    17.843s   controller makes broker-1 leader of events-1, with ISR {1}, though its log is 1 offset behind
#    18.325s   broker-2 truncates events-1 to the end of its leader's log, leaving it at offset 0, without record 2
#    21.875s   reader-1 finds that events-1 was truncated, and goes back from offset 1 to 0
#    22.198s ~ broker-3 wakes up
#    22.199s   broker-3 truncates events-1 to its own high watermark, leaving it at offset 0, without record 2
#
# This is Kafka's defect hw-truncation (KAFKA-1211).
#   cause:    A follower truncates an acknowledged record at its own high watermark, and is then elected.
#   fixed in: 0.11.0
#   avoid it: no workaround is known
#   accept:   --accept hw-truncation simulates it as fixed
format: 2
name: failures/hw-truncation
protocol: produce
settings:
  broker.min.insync.replicas: "2"
  kafka.fix.truncate-by-leader-epoch: "false"
  topic.replication.factor: "3"
  workload.consumers: "1"
  workload.partitions: "2"
  workload.producers: "1"
  workload.records: "2"
  workload.records.per.transaction: "1"
expect: [no-loss]
accept: [forgotten-isr-expansion]
fix:
  kafka.fix.truncate-by-leader-epoch: "true"
seed: 2847371838845574
fast-forward: true
schedule:
  - kind: pause
    target: sender
    "on": {event: Fetch, reply: true, from: broker-2, nth: 5}
    for: 10s
  - kind: pause
    target: sender
    "on": {event: BecomeLeader, from: broker-3, nth: 1}
    for: 13s
