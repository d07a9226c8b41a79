# VIOLATED no-loss (lost-write): record 1 (events-0 offset 0) was acknowledged to producer-1 and then lost: final-reader found record 8 in its place
#
#     0.230s ! controller is cut off from everyone for 9s
#     0.365s   producer-1 sends record 1 to events-0
#     0.365s   broker-3 appends record 1 to events-0 at offset 0
#     0.366s   producer-1 has record 1 acknowledged at offset 0
#     0.380s ! broker-3 loses power, and with it unflushed writes (back after 278ms)
#     9.000s   controller changes the ISR of events-0 from {3,1,2} to {3,2}
#     9.000s   controller changes the ISR of events-0 from {3,2} to {3}
#     9.000s   controller finds no leader for events-0
#    10.058s   broker-3 finds that its copy of events-0 now ends at offset 0, without records 1, 3
#    10.158s   controller makes broker-3 leader of events-0, with ISR {3}
#    10.375s   reader-1 finds that events-0 was truncated, and goes back from offset 2 to 0
#    31.369s   broker-2 truncates events-0 to match its leader, leaving it at offset 0, without records 1, 3
#    31.369s   broker-1 truncates events-0 to match its leader, leaving it at offset 0, without records 1, 3
#    31.383s   broker-3 appends record 8 to events-0 at offset 0
format: 1
name: failures/last-replica-standing
protocol: produce
settings:
  broker.min.insync.replicas: "2"
  faults: partition,power-loss
  kafka.version: "3.6"
  topic.replication.factor: "3"
  workload.records: "24"
expect: [no-loss]
fix:
  kafka.version: "4.1"
seed: 3005860046864688
schedule:
  - kind: power-loss
    target: broker-3
    at: 380ms
    for: 278ms
  - kind: partition
    target: controller
    at: 230ms
    for: 9s
