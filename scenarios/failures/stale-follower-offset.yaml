format: 2
about: A leader that misses its successor's epoch keeps a follower's old offset, and acknowledges a record that the follower has truncated.
source: found with txnsim
protocol: produce
settings:
  topic.replication.factor: 3
  broker.min.insync.replicas: 2
  consumer.isolation.level: read_committed
  # The failure needs about five of these faults around a preferred leader election. Even with these settings,
  # a search of 5,000 runs has not found it, so runs is an estimate.
  faults: [partition, restart]
  workload.interval.ms: 10000
  workload.partitions: 1
  workload.producers: 1
  workload.records.per.transaction: 1
# The search could otherwise find one of these instead.
accept: [forgotten-isr-expansion, first-batch-overtaken, restart-forgets-batches, expiry-renumbers-batches, deposed-leader-renumbers]
runs: 1000000
expect: [no-loss]
fix:
  kafka.fix.reset-followers-on-epoch-gap: true
