# VIOLATED ordered (nonmonotonic-send): producer-3 sent record 24 (events-0 offset 19) before record 37 (events-0 offset 8), but the log has them the other way round
#
#     0.001s ! broker-1 freezes
#     4.830s   producer-3 sends record 24 to events-0
#     8.360s   producer-3 sends record 37 to events-0
#     9.000s   controller fences broker-1, whose heartbeats have stopped
#     9.000s   controller makes broker-2 leader of events-0, with ISR {2,3}
#     9.003s   broker-2 knows nothing of this producer in events-0, and so lets record 37 and 2 others start at sequence 9
#     9.003s   broker-2 appends record 37 and 2 others to events-0 starting at offset 8
#    10.001s ~ broker-1 wakes up
#    10.002s   broker-1 refuses record 24 for events-0: NOT_LEADER_OR_FOLLOWER
#    10.003s   producer-3 will retry record 24 after NOT_LEADER_OR_FOLLOWER
#    10.006s   controller changes the ISR of events-0 from {2,3} to {2,3,1}
#   121.257s   producer-3 raises its own epoch to 1, and numbers its records for events-0 from 0 again
#   121.474s   broker-2 appends record 24 to events-0 at offset 19
format: 1
name: failures/first-batch-overtaken
protocol: produce
settings:
  app.first.write: pipeline
  broker.min.insync.replicas: "2"
  faults: pause
  producer.max.in.flight.requests.per.connection: "5"
  producer.metadata.max.age.ms: "2000"
  topic.replication.factor: "3"
  workload.interval.ms: "3000"
  workload.producers: "4"
  workload.records: "40"
expect: [ordered]
fix:
  producer.max.in.flight.requests.per.connection: "1"
seed: 799297936112088
schedule:
  - kind: pause
    target: broker-1
    "on": {event: ListOffsets, from: reader-1, nth: 1}
    for: 10s
