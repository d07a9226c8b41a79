# VIOLATED ordered (nonmonotonic-send): producer-1 sent record 19 (events-1 offset 3) before record 20 (events-1 offset 0), but the log has them the other way round
#
#    10.185s ! broker-3 is cut off from everyone for 7s
#    17.629s ! broker-1 is cut off from everyone for 12s
#    25.262s   controller makes broker-2 leader of events-1, with ISR {2}
#    28.060s   producer-1 sends record 19 to events-1
#    28.080s   producer-1 sends record 20 to events-1
#    30.542s   controller changes the ISR of events-1 from {2,3} to {2,3,1}
#    31.174s   broker-1 refuses record 19 for events-1: NOT_LEADER_OR_FOLLOWER
#    31.174s   producer-1 will retry record 19 after NOT_LEADER_OR_FOLLOWER
#    31.175s   broker-2 knows nothing of this producer in events-1, and so lets record 20 start at sequence 4
#    31.175s   broker-2 appends record 20 to events-1 at offset 0
#   137.856s   producer-1 raises its own epoch to 1, and numbers its records for events-1 from 0 again
#   138.045s   broker-2 appends record 19 to events-1 at offset 3
#
# This is Kafka's defect first-batch-overtaken (KAFKA-15591).
#   cause:    A leader with no state for an idempotent producer accepts its second batch before its first.
#   fixed in: no release
#   avoid it: set producer.max.in.flight.requests.per.connection=1
#   accept:   --accept first-batch-overtaken simulates it as fixed
format: 2
name: failures/first-batch-overtaken
protocol: produce
settings:
  broker.min.insync.replicas: "2"
  topic.replication.factor: "3"
  workload.consumers: "1"
  workload.interval.ms: "6000"
  workload.processing.ms: "20"
  workload.producers: "1"
  workload.records: "20"
expect: [ordered]
accept: [forgotten-isr-expansion, restart-forgets-batches, expiry-renumbers-batches, deposed-leader-renumbers]
fix:
  producer.max.in.flight.requests.per.connection: "1"
seed: 2154819244957382
fast-forward: true
schedule:
  - kind: partition
    target: sender
    "on": {event: broker.batch-appended, from: broker-3, nth: 1}
    for: 7s
  - kind: partition
    target: broker-1
    "on": {event: controller.isr-changed, from: controller, nth: 1}
    for: 12s
