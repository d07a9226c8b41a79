format: 2
about: A delayed request adds a replica to the ISR after it has lost its disk.
source: KIP-903; KAFKA-14139
protocol: produce
settings:
  topic.replication.factor: 3
  broker.min.insync.replicas: 2
  kafka.fix.broker-epoch-in-alter-partition: false
# The search could otherwise find one of these instead.
accept: [forgotten-isr-expansion, stale-follower-offset]
runs: 200000
expect: [no-loss]
fix:
  kafka.fix.broker-epoch-in-alter-partition: true
