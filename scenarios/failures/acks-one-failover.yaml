format: 2
about: A leader acknowledges a record and is replaced before any follower has it.
source: Kafka's documentation of acks; KAFKA-10619
protocol: produce
settings:
  topic.replication.factor: 3
  broker.min.insync.replicas: 2
  producer.acks: 1
# The search could otherwise find one of these instead.
accept: [forgotten-isr-expansion, stale-follower-offset]
expect: [no-loss]
fix:
  producer.acks: all
