format: 2
about: After an abort the processor asks a deposed group coordinator for its offsets, and goes back too far.
source: found with txnsim
protocol: consume-transform-produce
settings:
  topic.replication.factor: 3
  broker.min.insync.replicas: 2
  consumer.isolation.level: read_committed
  consumer.auto.offset.reset: earliest
  kafka.version: 4.2
  app.rewind: committed
  # A transaction must time out while the member's session is valid. Under the default timeouts that takes four faults.
  producer.transaction.timeout.ms: 3000
  broker.transaction.abort.timed.out.transaction.cleanup.interval.ms: 1000
  producer.request.timeout.ms: 5000
  consumer.session.timeout.ms: 300000
  workload.consumers: 1
  faults: partition
# The search could otherwise find one of these instead.
accept: [forgotten-isr-expansion, stale-follower-offset, first-batch-overtaken, restart-forgets-batches, expiry-renumbers-batches, deposed-leader-renumbers, coordinator-loads-unreplicated, false-truncation]
runs: 500000
expect: [no-duplicates]
fix:
  app.rewind: true
