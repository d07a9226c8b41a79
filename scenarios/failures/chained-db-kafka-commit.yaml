format: 2
about: The database commits, and the process dies before Kafka does.
source: spring-projects/spring-kafka#2001; KIP-939
protocol: kafka-2pc
settings:
  topic.replication.factor: 3
  broker.min.insync.replicas: 2
  consumer.isolation.level: read_committed
  kafka.version: 4.2
  app.prepare: false
# The search could otherwise find one of these instead.
accept: [forgotten-isr-expansion, stale-follower-offset, coordinator-loads-unreplicated]
expect: [atomic]
fix:
  app.prepare: true
  broker.transaction.two.phase.commit.enable: true
  producer.transaction.two.phase.commit.enable: true
  kafka.fix.keep-prepared-transaction: true
  kafka.fix.dual-producer-identity: true
