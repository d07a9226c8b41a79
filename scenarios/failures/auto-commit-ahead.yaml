format: 2
about: A timer commits past records that were handed over, and the process dies before it handles them.
source: confluentinc/librdkafka#1122; twmb/franz-go#57
protocol: consume
settings:
  topic.replication.factor: 3
  broker.min.insync.replicas: 2
  consumer.auto.offset.reset: earliest
  # As librdkafka does.
  consumer.auto.commit.trigger: timer
  consumer.max.poll.records: 1
  app.commit: auto
  # The timer can run ahead only of work that takes time.
  app.processing.ms: 100
# The search could otherwise find one of these instead.
accept: [forgotten-isr-expansion, stale-follower-offset, false-truncation]
runs: 50000
expect: [no-loss]
fix:
  consumer.enable.auto.offset.store: false
