format: 2
about: A dual write made atomic by a prepared Kafka transaction (KIP-939, proposed).
protocol: kafka-2pc
settings:
  # The newest release without KAFKA-20734, which can tear any transaction: see failures/skipped-marker.
  kafka.version: 4.2.2
  topic.replication.factor: 3
  broker.min.insync.replicas: 2
  consumer.isolation.level: read_committed
  broker.transaction.two.phase.commit.enable: true
  producer.transaction.two.phase.commit.enable: true
  # Kafka's trunk has these, and no release does.
  kafka.fix.keep-prepared-transaction: true
  kafka.fix.dual-producer-identity: true
# No release has fixed these. docs/defects.md has their workarounds.
accept: [forgotten-isr-expansion, stale-follower-offset, coordinator-loads-unreplicated]
expect: [no-loss, no-duplicates, ordered, atomic, linearizable, live]
