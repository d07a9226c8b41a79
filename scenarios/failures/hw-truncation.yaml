format: 2
about: A follower cuts an acknowledged record off at its own high watermark, and is then elected.
source: KIP-101; KAFKA-1211
protocol: produce
settings:
  topic.replication.factor: 3
  broker.min.insync.replicas: 2
  kafka.fix.truncate-by-leader-epoch: false
# The search could otherwise find one of these instead.
accept: [forgotten-isr-expansion, stale-follower-offset]
runs: 10000
expect: [no-loss]
fix:
  kafka.fix.truncate-by-leader-epoch: true
