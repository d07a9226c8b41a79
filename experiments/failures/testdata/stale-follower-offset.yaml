# VIOLATED no-loss (lost-write): record 1 (events-0 offset 0) was acknowledged to producer-1 and then lost: the final reader reached the end of the log without it
#
#     0.000s ! producer-1 freezes for 87s
#     1.000s ! broker-1 begins a clean shutdown (back after 1.51s)
#    86.000s ! broker-2 is cut off from broker-1 for 20s
#    87.001s   producer-1 sends record 1 to events-0
#    87.001s   broker-2 appends record 1 to events-0 at offset 0
#    88.304s   controller makes broker-1 leader of events-0, with ISR {2,3,1}, though its log is 1 offset behind
#    88.304s ! broker-2 is cut off from controller, broker-3 for 4s
#    88.305s   broker-3 truncates events-0 to match its leader, leaving it at offset 0, without record 1
#    88.305s ! broker-1 begins a clean shutdown (back after 4.93s)
#    88.306s   controller makes broker-2 leader of events-0, with ISR {2,3}
#    92.788s ! broker-2 begins a clean shutdown (back after 1.76s)
#    92.788s   producer-1 has record 1 acknowledged at offset 0 by broker-2, though broker-3 has truncated it
#    93.234s   controller makes broker-3 leader of events-0, with ISR {3}, though its log is 1 offset behind
#    93.236s   broker-2 truncates events-0 to match its leader, leaving it at offset 0, without record 1
format: 2
name: failures/stale-follower-offset
protocol: produce
settings:
  broker.min.insync.replicas: "2"
  topic.replication.factor: "3"
  workload.consumers: "1"
  workload.interval.ms: "260"
  workload.partitions: "1"
  workload.producers: "1"
  workload.records: "1"
  workload.records.per.transaction: "1"
expect: [no-loss]
accept: [forgotten-isr-expansion, first-batch-overtaken, restart-forgets-batches, expiry-renumbers-batches, deposed-leader-renumbers]
fix:
  kafka.fix.reset-followers-on-epoch-gap: "true"
seed: 0
schedule:
  - {kind: pause, target: producer-1, for: 87s}
  - {kind: restart, target: broker-1, at: 1s, for: 1s}
  - {kind: partition, target: broker-2, peers: [broker-1], at: 86s, for: 20s}
  - {kind: partition, target: broker-2, peers: [controller, broker-3], "on": {event: BecomeLeader, from: broker-1}, for: 4s}
  - {kind: restart, target: broker-1, "on": {event: Truncate, from: broker-3}, for: 1s}
  - {kind: restart, target: broker-2, "on": {event: Produce, reply: true}, for: 1s}
