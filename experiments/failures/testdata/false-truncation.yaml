# VIOLATED no-duplicates (duplicate-effect): record 1 (input-0 offset 0) took effect twice: processor-1 turned it into record 4 (output-0 offset 0), and processor-1 turned it into record 7 (output-0 offset 4)
#
#     0.789s ! broker-2 is cut off from broker-1, broker-3 for 1s
#     0.809s ! broker-1 begins a clean shutdown (back after 1.61s)
#     0.809s   controller makes broker-2 leader of output-0, with ISR {2,3}
#     0.810s ! broker-2 is cut off from controller for 7s
#     0.811s   broker-2 appends record 1 and 2 others to input-0 starting at offset 0
#     1.982s   broker-1 truncates input-0 to match its leader, leaving it at offset 0, without record 1 and 2 others
#     2.363s   controller makes broker-3 leader of output-0, with ISR {3}
#     2.426s   broker-1 truncates input-0 to match its leader, leaving it at offset 0, without record 1 and 2 others
#     2.811s   producer-1 gets no answer to Produce from broker-2 in time, and closes the connection
#     3.295s   processor-1 polls record 1 and 2 others from input-0 starting at offset 0
#     3.295s   processor-1 sends record 4, made from record 1, to output-0 in transaction 1
#     3.299s   processor-1 asks to commit transaction 1, with record 4 and 2 others
#     3.304s ! processor-1 begins a clean shutdown (back after 1s)
#     3.305s   processor-1 has committed transaction 1, with record 4 and 2 others
#     7.968s   processor-1 polls record 1 and 2 others from input-0 starting at offset 0
#     7.968s   processor-1 sends record 7, made from record 1, to output-0 in transaction 2
#     7.971s   broker-2 truncates input-0 to match its leader, leaving it at offset 0, without record 1 and 2 others
#     7.971s   processor-1 asks to commit transaction 2, with record 7 and 2 others
#     7.974s   processor-1 has committed transaction 2, with record 7 and 2 others
#
# This is Kafka's defect false-truncation.
#   cause:    A consumer validates its committed offset at a deposed leader that lacks the record, and rewinds below that
#             offset.
#   fixed in: no release
#   avoid it: set consumer.auto.offset.reset=none, and after a truncation error restart from the committed offset
#   accept:   --accept false-truncation simulates it as fixed
format: 2
name: failures/false-truncation
protocol: consume-transform-produce
settings:
  broker.broker.heartbeat.interval.ms: "500"
  broker.broker.session.timeout.ms: "2000"
  broker.min.insync.replicas: "2"
  consumer.auto.offset.reset: earliest
  consumer.isolation.level: read_committed
  consumer.request.timeout.ms: "2000"
  faults: partition,restart
  kafka.version: "4.2"
  producer.request.timeout.ms: "2000"
  topic.replication.factor: "3"
  workload.consumers: "1"
  workload.partitions: "1"
  workload.producers: "1"
  workload.records: "3"
  workload.records.per.transaction: "3"
expect: [no-duplicates]
accept: [forgotten-isr-expansion, stale-follower-offset, first-batch-overtaken, restart-forgets-batches, expiry-renumbers-batches, deposed-leader-renumbers, coordinator-loads-unreplicated]
fix:
  kafka.fix.confirm-leadership-on-truncation: "true"
seed: 34
schedule:
  - kind: partition
    target: broker-2
    peers: [broker-1, broker-2, broker-3]
    "on": {event: Produce, from: producer-1, nth: 1}
    for: 1s
  - kind: restart
    target: broker-1
    "on": {event: Produce, from: producer-1, nth: 1}
    at: 20ms
    for: 1s
  - kind: partition
    target: broker-2
    peers: [controller]
    "on": {event: BecomeLeader, from: broker-2}
    for: 7s
  - kind: restart
    target: processor-1
    "on": {event: EndTxn, reply: true}
    for: 1s
