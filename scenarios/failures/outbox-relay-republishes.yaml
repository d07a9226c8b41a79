format: 2
about: A relay dies between publishing a row and marking it, and its successor publishes it again.
source: prepstack.co.in/interview/system-design/outbox-relay-crash-recovery; KafkaProducer's documentation
protocol: outbox
settings:
  topic.replication.factor: 3
  broker.min.insync.replicas: 2
  consumer.isolation.level: read_committed
  consumer.auto.offset.reset: earliest
  consumer.enable.auto.commit: false
  # The reader handles each offset exactly once, but knows no event id.
  app.dedupe: offset
  # A second relay, or a send that expires, would publish a row again too.
  producer.delivery.timeout.ms: 2147483647
  faults: crash
# The search could otherwise find one of these instead.
accept: [first-batch-overtaken, restart-forgets-batches, expiry-renumbers-batches, deposed-leader-renumbers, false-truncation]
expect: [no-duplicates]
fix:
  app.dedupe: database
