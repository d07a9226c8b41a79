format: 2
about: A leader discards an ISR expansion that is still in flight, and the follower joins the ISR without an acknowledged record.
source: found with txnsim
protocol: produce
settings:
  topic.replication.factor: 3
  broker.min.insync.replicas: 2
  consumer.isolation.level: read_committed
  # The failure needs four faults, and a write after replica.lag.time.max.ms. Without these settings the search rarely finds it.
  broker.replica.lag.time.max.ms: 4000
  faults: [partition, crash]
  workload.interval.ms: 2000
  workload.partitions: 1
  workload.producers: 1
  workload.records.per.transaction: 1
# The search could otherwise find one of these instead.
accept: [stale-follower-offset, first-batch-overtaken, restart-forgets-batches, expiry-renumbers-batches, deposed-leader-renumbers]
runs: 1000000
expect: [no-loss]
fix:
  kafka.fix.keep-pending-isr: true
