format: 2
about: A group processes a topic, and commits offsets as app.commit says.
protocol: consume
settings:
  kafka.version: 4.4.0
  topic.replication.factor: 3
  broker.min.insync.replicas: 2
  consumer.isolation.level: read_committed
  consumer.auto.offset.reset: earliest
  consumer.enable.auto.commit: false
# No release has fixed these. docs/defects.md has their workarounds.
accept: [forgotten-isr-expansion, stale-follower-offset, first-batch-overtaken, restart-forgets-batches, expiry-renumbers-batches, deposed-leader-renumbers, false-truncation]
expect: [no-loss, ordered, live]
