format: 2
about: A processor validates its committed offset at a deposed leader that lacks the record, and transforms it again.
source: found with txnsim
protocol: consume-transform-produce
settings:
  topic.replication.factor: 3
  broker.min.insync.replicas: 2
  consumer.isolation.level: read_committed
  consumer.auto.offset.reset: earliest
  kafka.version: 4.2
  # Two elections and a restart of the processor must occur within one network partition. Short timeouts
  # and a small workload make that likelier, but the search still rarely finds it.
  broker.broker.heartbeat.interval.ms: 500
  broker.broker.session.timeout.ms: 2000
  producer.request.timeout.ms: 2000
  consumer.request.timeout.ms: 2000
  workload.consumers: 1
  workload.producers: 1
  workload.partitions: 1
  workload.records: 3
  faults: partition,restart
# The search could otherwise find one of these instead.
accept: [forgotten-isr-expansion, stale-follower-offset, first-batch-overtaken, restart-forgets-batches, expiry-renumbers-batches, deposed-leader-renumbers, coordinator-loads-unreplicated]
runs: 500000
expect: [no-duplicates]
fix:
  kafka.fix.confirm-leadership-on-truncation: true
