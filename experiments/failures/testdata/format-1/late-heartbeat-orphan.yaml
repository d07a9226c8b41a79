# VIOLATED no-loss (unprocessed): record 6 (events-2 offset 0) is committed, but group "workers" never processed it to any lasting effect
#
#     0.506s ! consumer-2 has its ConsumerGroupHeartbeat to broker-2 held up in the network for 5.06s
#     5.507s   consumer-1 gives up events-2, events-3 in group workers
#     5.563s   broker-2 handles the ConsumerGroupHeartbeat that consumer-2 sent 5.06s ago and has given up on
#     5.563s   broker-2 grants events-2 to consumer-2-704f7f in group workers, in its answer to a heartbeat
#     5.563s   broker-2 grants events-3 to consumer-2-704f7f in group workers, in its answer to a heartbeat
#    10.668s   broker-3 appends record 6 to events-2 at offset 0
format: 1
name: failures/late-heartbeat-orphan
protocol: consume
settings:
  app.processing.ms: "4000"
  broker.min.insync.replicas: "2"
  consumer.auto.offset.reset: earliest
  consumer.group.protocol: consumer
  consumer.isolation.level: read_committed
  consumer.request.timeout.ms: "2000"
  faults: hold,join
  topic.replication.factor: "3"
  workload.interval.ms: "8000"
  workload.keys: "100"
  workload.partitions: "4"
  workload.producers: "1"
  workload.records: "12"
expect: [no-loss]
fix:
  consumer.group.protocol: classic
seed: 1434201067795282
schedule:
  - kind: hold
    target: consumer-2
    "on": {event: CreateInternalPartition, from: broker-3, nth: 1}
    at: 128ms
    for: 5.057s
