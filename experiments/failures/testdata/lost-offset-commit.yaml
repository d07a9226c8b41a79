# VIOLATED linearizable (stale-offset): final-reader fetched no offset for group "workers" in events-0, though consumer-1 had committed offset 1
#
#     0.107s   consumer-1 is given events-0 at epoch 1 of group workers
#     4.527s ! consumer-1 is joined by consumer-2
#     4.527s ! broker-2 freezes
#     9.527s   consumer-1 commits offset 1 of events-0
#    13.221s   controller fences broker-2, whose heartbeats have stopped
#    13.228s   broker-3 takes over as coordinator of group workers, at epoch 1
#    18.527s ~ broker-2 wakes up
#    18.530s   broker-2 acknowledges offset 1 of events-0 for group workers as a follower, taking the new leader's high watermark for its own
#
# This is Kafka's defect lost-offset-commit (KAFKA-20634).
#   cause:    A deposed group coordinator acknowledges an offset commit that its log has lost.
#   fixed in: 4.2.2, 4.3.1, 4.4.0; merged for 4.0.3, 4.1.3
#   avoid it: no workaround is known
#   accept:   --accept lost-offset-commit simulates it as fixed
format: 2
name: failures/lost-offset-commit
protocol: consume
settings:
  app.processing.ms: "5000"
  broker.min.insync.replicas: "2"
  consumer.auto.offset.reset: earliest
  consumer.group.protocol: consumer
  faults: pause,join
  kafka.version: 4.2.1
  topic.replication.factor: "3"
  workload.consumers: "1"
  workload.interval.ms: "3000"
  workload.partitions: "1"
  workload.producers: "1"
  workload.records: "1"
  workload.records.per.transaction: "1"
expect: [linearizable]
accept: [forgotten-isr-expansion]
fix:
  kafka.version: 4.2.2
seed: 5286760026527680
fast-forward: true
schedule:
  - kind: join
    target: sender
    "on": {event: Fetch, from: consumer-1, nth: 3}
  - kind: pause
    target: broker-2
    "on": {event: producer.batch-acknowledged, from: producer-1, nth: 1}
    for: 14s
