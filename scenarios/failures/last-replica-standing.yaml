format: 2
about: The last member of the ISR loses its page cache, is elected again, and the others truncate to match.
source: KIP-966; KAFKA-15583
protocol: produce
settings:
  topic.replication.factor: 3
  broker.min.insync.replicas: 2
  kafka.version: 3.6
# The search could otherwise find one of these instead.
accept: [forgotten-isr-expansion, stale-follower-offset]
runs: 20000
expect: [no-loss]
fix:
  kafka.version: 4.1
