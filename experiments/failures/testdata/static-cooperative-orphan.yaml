# VIOLATED no-loss (unprocessed): record 3 (events-1 offset 1) is committed, but group "workers" never processed it to any lasting effect
#
#     0.000s ! consumer-1 crashes (back after 4s)
#     3.105s   consumer-2 is given events-0, events-1 in generation 1 of group workers
#     6.105s   consumer-2 withholds events-1 in group workers, until its owner has let go and joined again
#     6.106s ! consumer-2 crashes (back after 1s)
#     7.109s   broker-2 fences instance-consumer-2-0b982a in group workers, as another member has started with its instance id
#    21.446s   broker-3 appends record 3 to events-1 at offset 1
#
# This is Kafka's defect static-cooperative-orphan.
#   cause:    A static member restarts between the two rounds of a cooperative rebalance, and a partition is left with no
#             owner.
#   fixed in: no release
#   avoid it: use an eager assignor, or no group.instance.id
#   accept:   --accept static-cooperative-orphan simulates it as fixed
format: 2
name: failures/static-cooperative-orphan
protocol: consume
settings:
  broker.min.insync.replicas: "2"
  consumer.auto.offset.reset: earliest
  consumer.group.instance.id: instance
  consumer.isolation.level: read_committed
  consumer.partition.assignment.strategy: cooperative-sticky
  topic.replication.factor: "3"
  workload.interval.ms: "6000"
  workload.partitions: "2"
  workload.producers: "1"
  workload.records: "3"
  workload.records.per.transaction: "1"
expect: [no-loss]
accept: [forgotten-isr-expansion, stale-follower-offset]
fix:
  consumer.partition.assignment.strategy: range
seed: 5989133343104714
fast-forward: true
schedule:
  - kind: crash
    target: sender
    "on": {event: Subscribe, from: consumer-1, nth: 1}
    for: 4s
  - kind: crash
    target: consumer-2
    "on": {event: consumer.partitions-assigned, from: consumer-1, nth: 1}
    for: 1s
