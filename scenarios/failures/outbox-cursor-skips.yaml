format: 2
about: A relay reads on from the last id it saw, and a row with a lower id commits later.
source: event-driven.io/en/ordering_in_postgres_outbox
protocol: outbox
settings:
  topic.replication.factor: 3
  broker.min.insync.replicas: 2
  consumer.isolation.level: read_committed
  consumer.auto.offset.reset: earliest
  consumer.enable.auto.commit: false
  app.relay: cursor
# The search could otherwise find one of these instead.
accept: [forgotten-isr-expansion, stale-follower-offset, false-truncation]
runs: 5000
expect: [no-loss]
fix:
  app.relay: flag
