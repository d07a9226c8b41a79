# VIOLATED no-loss (unprocessed): record 18 (events-1 offset 7) is committed, but group "workers" never processed it to any lasting effect
#
#     0.103s ! consumer-2 has its ConsumerGroupHeartbeat to broker-3 held up in the network for 35s
#     0.502s   consumer-1 is given events-0, events-1 at epoch 2 of group workers
#    30.504s   consumer-1 gives up events-1 in group workers
#    33.785s   broker-3 appends record 18 to events-1 at offset 7
#    35.103s   broker-3 handles the ConsumerGroupHeartbeat that consumer-2 sent 35s ago and has given up on
#    35.103s   broker-3 grants events-1 to consumer-2-2ea875 in group workers, in its answer to a heartbeat
#
# This is Kafka's defect late-heartbeat-orphan.
#   cause:    With group.protocol=consumer, a partition is assigned in the response to an abandoned heartbeat, and its
#             owner never learns of it.
#   fixed in: no release
#   avoid it: set consumer.group.protocol=classic
#   accept:   --accept late-heartbeat-orphan simulates it as fixed
format: 2
name: failures/late-heartbeat-orphan
protocol: consume
settings:
  broker.min.insync.replicas: "2"
  consumer.auto.offset.reset: earliest
  consumer.group.protocol: consumer
  consumer.isolation.level: read_committed
  topic.replication.factor: "3"
  workload.interval.ms: "2000"
  workload.partitions: "2"
  workload.producers: "1"
  workload.records: "18"
  workload.records.per.transaction: "1"
expect: [no-loss]
accept: [forgotten-isr-expansion]
fix:
  consumer.group.protocol: classic
seed: 8530373803254280
fast-forward: true
schedule:
  - kind: hold
    "on": {event: ConsumerGroupHeartbeat, from: consumer-2, nth: 1}
    for: 35s
