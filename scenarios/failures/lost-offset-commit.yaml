format: 1
about: A deposed group coordinator acknowledges an offset commit that it has just truncated.
source: KAFKA-20634
protocol: consume
settings:
  topic.replication.factor: 3
  broker.min.insync.replicas: 2
  consumer.auto.offset.reset: earliest
  kafka.version: 4.2.1
  # The classic protocol has the defect too. With this one, a join makes the new coordinator write at once.
  consumer.group.protocol: consumer
  app.processing.ms: 5000
  workload.records: 1
  workload.interval.ms: 3000
  workload.producers: 1
  workload.consumers: 1
  workload.partitions: 1
  faults: [pause, join]
# The search could otherwise find one of these instead.
accept: [forgotten-isr-expansion, stale-follower-offset, false-truncation]
runs: 200000
expect: [linearizable]
fix:
  kafka.version: 4.2.2
