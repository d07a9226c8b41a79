# VIOLATED no-loss (unprocessed): record 10 (events-3 offset 2) is committed, but group "workers" never processed it to any lasting effect
#
#     0.000s ! consumer-2 crashes (back after 3.17s)
#     3.105s   consumer-1 is given events-0, events-1, events-2, events-3, events-4, events-5 in generation 1 of group workers
#    17.110s   consumer-1 polls records 10, 12 from events-3 at offset 2
#    17.110s   consumer-1 withholds events-3, events-4, events-5 in group workers, until its owner has let go and joined again
#    22.430s ! consumer-1 crashes
#    23.430s ~ consumer-1 starts again
#    23.433s   broker-3 fences instance-consumer-1-a51b18 in group workers, as another member has started with its instance id
format: 1
name: failures/static-cooperative-orphan
protocol: consume
settings:
  app.processing.ms: "2000"
  broker.min.insync.replicas: "2"
  consumer.auto.offset.reset: earliest
  consumer.group.instance.id: instance
  consumer.heartbeat.interval.ms: "10000"
  consumer.isolation.level: read_committed
  consumer.partition.assignment.strategy: cooperative-sticky
  faults: crash,join
  topic.replication.factor: "3"
  workload.interval.ms: "8000"
  workload.keys: "100"
  workload.partitions: "6"
  workload.producers: "1"
  workload.records: "12"
expect: [no-loss]
fix:
  consumer.partition.assignment.strategy: range
seed: 1613261763842634
schedule:
  - kind: crash
    target: consumer-1
    at: 22.43s
    for: 1s
  - kind: crash
    target: sender
    "on": {event: Subscribe, from: consumer-2, nth: 1}
    for: 3.167s
