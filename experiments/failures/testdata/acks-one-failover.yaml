# VIOLATED no-loss (lost-write): record 1 (events-0 offset 0) was acknowledged to producer-1 and then lost: the final reader reached the end of the log without it
#
#    42.871s   producer-1 sends record 1 to events-0
#    42.872s   broker-1 appends record 1 to events-0 at offset 0
#    42.872s   producer-1 has record 1 acknowledged at offset 0
#    42.872s ! broker-1 is cut off from everyone for 11s
#    50.341s   controller fences broker-1, whose heartbeats have stopped
#    50.341s   controller makes broker-2 leader of events-0, with ISR {2,3}, though its log is 1 offset behind
#    56.571s   broker-1 truncates events-0 to match its leader, leaving it at offset 0, without record 1
format: 2
name: failures/acks-one-failover
protocol: produce
settings:
  broker.min.insync.replicas: "2"
  producer.acks: "1"
  topic.replication.factor: "3"
  workload.consumers: "1"
  workload.interval.ms: "30000"
  workload.partitions: "2"
  workload.producers: "1"
  workload.records: "1"
  workload.records.per.transaction: "1"
expect: [no-loss]
accept: [forgotten-isr-expansion]
fix:
  producer.acks: all
seed: 3599877541173862
fast-forward: true
schedule:
  - kind: partition
    target: broker-1
    "on": {event: producer.batch-acknowledged, from: producer-1, nth: 1}
    for: 11s
