# acks=1 loses records with or without the fix. What must hold is that the replicas agree, which every run
# checks.
format: 2
about: A follower that has missed two elections goes on fetching, and never truncates.
source: KAFKA-6880; KIP-320
protocol: produce
settings:
  topic.replication.factor: 3
  producer.acks: 1
  kafka.fix.leader-epoch-in-fetch: false
# The search could otherwise find one of these instead.
accept: [forgotten-isr-expansion, stale-follower-offset]
runs: 100000
expect: [live]
fix:
  kafka.fix.leader-epoch-in-fetch: true
