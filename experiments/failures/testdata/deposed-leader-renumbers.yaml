# VIOLATED no-duplicates (duplicate): record 3 (events-0 offset 2) is in the log again at offset 3, though producer-1 sent it once
#
#     0.315s ! producer-1 freezes
#     0.315s ! broker-1 is cut off from everyone for 10s
#    12.227s ! broker-2 is cut off from broker-1, broker-3, controller for 9s
#    20.312s   controller makes broker-1 leader of events-0, with ISR {3,1}
#    20.315s ~ producer-1 wakes up
#    20.774s   producer-1 sends record 3 to events-0
#    20.775s   broker-1 appends record 3 to events-0 at offset 2
#    20.775s ! producer-1 has its connections to broker-1 reset
#    20.776s   producer-1 will retry record 3 after NETWORK_EXCEPTION
#    20.777s   broker-2 refuses record 3 for events-0: OUT_OF_ORDER_SEQUENCE_NUMBER
#    20.777s   producer-1 raises its own epoch to 1, and numbers its records for events-0 from 0 again
#    20.949s   broker-2 appends record 3 to events-0 at offset 1
#    22.957s   broker-1 appends record 3 to events-0 at offset 3
#    22.959s   broker-2 truncates events-0 to match its leader, leaving it at offset 1, without record 3
#
# This is Kafka's defect deposed-leader-renumbers.
#   cause:    A deposed leader rejects a retry as out of sequence, so the producer bumps its epoch and the current leader
#             appends the batch again.
#   fixed in: no release
#   avoid it: write in transactions
#   accept:   --accept deposed-leader-renumbers simulates it as fixed
format: 2
name: failures/deposed-leader-renumbers
protocol: produce
settings:
  app.first.write: pipeline
  broker.min.insync.replicas: "2"
  topic.replication.factor: "3"
  workload.consumers: "1"
  workload.interval.ms: "260"
  workload.partitions: "1"
  workload.producers: "1"
  workload.records: "3"
  workload.records.per.transaction: "1"
expect: [no-duplicates]
accept: [forgotten-isr-expansion, first-batch-overtaken, restart-forgets-batches, expiry-renumbers-batches]
fix:
  kafka.fix.confirm-leadership-on-sequence-error: "true"
seed: 0
schedule:
  - kind: pause
    target: producer-1
    "on": {event: Produce, reply: true, nth: 1}
    for: 20s
  - kind: partition
    target: broker-1
    "on": {event: Produce, reply: true, nth: 1}
    for: 10s
  - kind: partition
    target: broker-2
    peers: [broker-1, broker-2, broker-3, controller]
    "on": {event: ExpandIsr, from: broker-2}
    for: 9s
  - kind: reset
    target: producer-1
    peers: [broker-1]
    "on": {event: Produce, reply: true, nth: 3}
