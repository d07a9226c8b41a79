# VIOLATED no-loss (lost-write): record 1 (events-0 offset 0) was acknowledged to producer-1 and then lost: final-reader found record 2 in its place
#
#     0.520s ! broker-3 begins a clean shutdown (back after 15s)
#     0.521s   controller changes the ISR of events-0 from {1,2,3} to {1,2}
#    10.064s   producer-1 sends record 1 to events-0
#    10.070s   broker-1 appends record 1 to events-0 at offset 0
#    15.003s   producer-1 has record 1 acknowledged at offset 0
#    17.940s ! broker-1 begins a clean shutdown (back after 1.71s)
#    17.940s   controller makes broker-2 leader of events-0, with ISR {2}
#    17.945s ! broker-2 begins a clean shutdown (back after 1.71s)
#    17.946s   controller makes broker-3 leader of events-0, with ISR {3}
#    17.947s   broker-1 truncates events-0 to match its leader, leaving it at offset 0, without record 1
#    17.947s   broker-2 truncates events-0 to match its leader, leaving it at offset 0, without record 1
#    18.027s   reader-1 finds that events-0 was truncated, and goes back from offset 1 to 0
#    25.178s   broker-3 knows nothing of this producer in events-0, and so lets record 2 start at sequence 1
#    25.178s   broker-3 appends record 2 to events-0 at offset 0
format: 1
name: failures/early-isr-join
protocol: produce
settings:
  broker.min.insync.replicas: "2"
  broker.replica.fetch.min.bytes: "1000000"
  broker.replica.fetch.wait.max.ms: "5000"
  faults: restart
  kafka.fix.epoch-start-before-isr-join: "false"
  topic.replication.factor: "3"
  workload.interval.ms: "6000"
  workload.partitions: "1"
  workload.producers: "1"
  workload.records: "3"
  workload.records.per.transaction: "1"
expect: [no-loss]
fix:
  kafka.fix.epoch-start-before-isr-join: "true"
seed: 3843921591266923
schedule:
  - kind: restart
    target: sender
    "on": {event: BecomeLeader, nth: 1}
    at: 4.3ms
    for: 1s
  - kind: restart
    target: broker-1
    at: 17.94s
    for: 1s
  - kind: restart
    target: broker-3
    at: 520ms
    for: 2ms
    until: {event: ShrinkIsr, nth: 2}
