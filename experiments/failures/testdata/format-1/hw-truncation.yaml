# VIOLATED no-loss (lost-write): record 38 (events-1 offset 8) was acknowledged to producer-2 and then lost: final-reader found record 44 in its place
#
#     3.132s   producer-2 sends record 38 to events-1
#     3.138s   broker-3 appends record 38 to events-1 at offset 8
#     3.139s   producer-2 has record 38 acknowledged at offset 8
#     3.390s ! broker-3 begins a clean shutdown
#     3.390s   controller makes broker-1 leader of events-1, with ISR {1,2}
#     3.391s ! broker-1 begins a clean shutdown
#     3.391s   controller makes broker-2 leader of events-1, with ISR {2}
#     3.391s   broker-1 truncates events-1 to its own high watermark, leaving it at offset 8, without record 38
#     3.393s   broker-2 truncates events-1 to its own high watermark, leaving it at offset 8, without record 38
#     3.612s   reader-1 finds that events-1 was truncated, and goes back from offset 9 to 8
#     3.612s   broker-3 truncates events-1 to the end of its leader's log, leaving it at offset 8, without record 38
#     4.598s ~ broker-3 starts again
#     4.599s ~ broker-1 starts again
#     6.690s   broker-2 appends record 44 to events-1 at offset 8
format: 1
name: failures/hw-truncation
protocol: produce
settings:
  broker.min.insync.replicas: "2"
  faults: crash,restart
  kafka.fix.truncate-by-leader-epoch: "false"
  topic.replication.factor: "3"
  workload.records: "60"
expect: [no-loss]
fix:
  kafka.fix.truncate-by-leader-epoch: "true"
seed: 7689400883580329
schedule:
  - kind: restart
    target: broker-3
    at: 3.39s
    for: 1s
  - kind: restart
    target: sender
    "on": {event: ShrinkIsr, nth: 2}
    for: 1s
