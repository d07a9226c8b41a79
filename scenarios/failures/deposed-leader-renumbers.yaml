format: 2
about: A deposed leader rejects a retry as out of sequence, so the producer bumps its epoch and the current leader appends the batch again.
source: found with txnsim
protocol: produce
settings:
  topic.replication.factor: 3
  broker.min.insync.replicas: 2
# The search could otherwise find one of these instead.
accept: [forgotten-isr-expansion, stale-follower-offset, first-batch-overtaken, restart-forgets-batches, expiry-renumbers-batches]
runs: 1000000
expect: [no-duplicates]
fix:
  kafka.fix.confirm-leadership-on-sequence-error: true
