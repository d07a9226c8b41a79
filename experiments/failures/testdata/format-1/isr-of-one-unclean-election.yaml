# VIOLATED no-loss (lost-write): record 70 (events-1 offset 18) was acknowledged to producer-2 and then lost: the final reader reached the end of the log without it
#
#    15.120s ! broker-2 is cut off from broker-1 for 30s
#    16.462s   producer-2 sends record 70 to events-1
#    16.468s   broker-2 appends record 70 to events-1 at offset 18
#    25.619s   controller changes the ISR of events-1 from {2,1} to {2}
#    25.620s   producer-2 has record 70 acknowledged at offset 18
#    45.330s ! broker-2 is cut off from everyone for 15s
#    52.371s   controller fences broker-2, whose heartbeats have stopped
#    52.371s   controller makes broker-1 leader of events-1 by unclean election, with ISR {1}
#    60.969s   broker-2 truncates events-1 to match its leader, leaving it at offset 18, without record 70 and 5 others
format: 1
name: failures/isr-of-one-unclean-election
protocol: produce
settings:
  broker.replica.lag.time.max.ms: "10000"
  cluster.brokers: "2"
  faults: partition
  topic.min.insync.replicas: "1"
  topic.replication.factor: "2"
  topic.unclean.leader.election.enable: "true"
  workload.interval.ms: "2000"
  workload.records: "100"
expect: [no-loss]
fix:
  topic.min.insync.replicas: "2"
  topic.unclean.leader.election.enable: "false"
seed: 4501224327749470
schedule:
  - kind: partition
    target: broker-2
    peers: [broker-1]
    at: 15.12s
    for: 30s
  - kind: partition
    target: broker-2
    at: 45.33s
    for: 8ms
    until: {event: ListOffsets, nth: 2}
