format: 2
about: A failed write of transactional offsets also drops the acknowledged copy, so the transaction commits without them.
source: found with txnsim, and recorded from Kafka 3.9.1 (experiments/conformance, sequence-378)
protocol: consume-transform-produce
settings:
  topic.replication.factor: 3
  broker.min.insync.replicas: 2
  consumer.isolation.level: read_committed
  consumer.auto.offset.reset: earliest
  kafka.version: 3.9
  # The retry must start before the first write times out on the broker, which takes one fault if the request timeout is short.
  producer.request.timeout.ms: 2000
# The search could otherwise find one of these instead.
accept: [last-replica-standing, forgotten-isr-expansion, stale-follower-offset, late-end-txn, late-produce-joins-next, late-marker, coordinator-loads-unreplicated, false-truncation]
runs: 100000
expect: [atomic]
fix:
  kafka.fix.keep-offsets-on-refused-commit: true
