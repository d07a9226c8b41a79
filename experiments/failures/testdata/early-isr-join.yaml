# VIOLATED no-loss (lost-write): record 11 (events-0 offset 7) was acknowledged to producer-1 and then lost: final-reader found record 13 in its place
#
#    13.424s ! broker-3 is cut off from everyone for 9s
#    16.978s   producer-1 sends record 11 to events-0
#    16.983s   broker-2 appends record 11 to events-0 at offset 7
#    22.275s   controller changes the ISR of events-0 from {2,3,1} to {2,1}
#    22.275s ! broker-2 begins a clean shutdown (back after 1s)
#    22.275s   controller makes broker-1 leader of events-0, with ISR {1}
#    22.275s   producer-1 has record 11 acknowledged at offset 7
#    23.208s ! broker-3 is cut off from everyone for 8s
#    23.208s ! broker-1 crashes (back after 224ms)
#    31.485s   controller makes broker-3 leader of events-0, with ISR {3}, though its log is 1 offset behind
#    31.487s   broker-2 truncates events-0 to match its leader, leaving it at offset 7, without record 11
#    32.446s   broker-1 truncates events-0 to match its leader, leaving it at offset 7, without record 11
#    33.628s   reader-1 finds that events-0 was truncated, and goes back from offset 8 to 7
#    35.206s   broker-3 appends record 13 to events-0 at offset 7
#
# This is Kafka's defect early-isr-join (KAFKA-7128).
#   cause:    A follower joins the ISR at a new leader's stale high watermark.
#   fixed in: 2.1.0
#   avoid it: no workaround is known
#   accept:   --accept early-isr-join simulates it as fixed
format: 2
name: failures/early-isr-join
protocol: produce
settings:
  broker.min.insync.replicas: "2"
  kafka.fix.epoch-start-before-isr-join: "false"
  topic.replication.factor: "3"
  workload.consumers: "1"
  workload.interval.ms: "6000"
  workload.partitions: "2"
  workload.processing.ms: "200"
  workload.producers: "1"
  workload.records: "13"
expect: [no-loss]
accept: [forgotten-isr-expansion, stale-follower-offset]
fix:
  kafka.fix.epoch-start-before-isr-join: "true"
seed: 6161017995599501
fast-forward: true
schedule:
  - kind: partition
    target: sender
    "on": {event: Produce, reply: true, from: broker-3, nth: 1}
    for: 9s
  - kind: restart
    target: broker-2
    "on": {event: controller.isr-changed, from: controller, nth: 1}
    for: 1s
  - kind: partition
    target: broker-3
    "on": {event: AlterPartition, from: broker-1, nth: 1}
    for: 8s
  - kind: crash
    target: sender
    "on": {event: ExpandIsr, from: broker-1, nth: 1}
    for: 224ms
