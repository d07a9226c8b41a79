format: 2
about: A follower joins the ISR at a new leader's stale high watermark, and is elected before it has the rest.
source: KAFKA-7128
protocol: produce
settings:
  topic.replication.factor: 3
  broker.min.insync.replicas: 2
  kafka.fix.epoch-start-before-isr-join: false
# The search could otherwise find one of these instead.
accept: [forgotten-isr-expansion, stale-follower-offset]
runs: 50000
expect: [no-loss]
fix:
  kafka.fix.epoch-start-before-isr-join: true
