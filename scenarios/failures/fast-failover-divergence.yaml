# Unclean election loses records with or without the fix. What must hold is that the replicas agree, which every
# run checks.
format: 2
about: Leadership changes twice before a follower truncates, and the logs differ for good.
source: KIP-279; KAFKA-6361
protocol: produce
settings:
  topic.replication.factor: 2
  topic.unclean.leader.election.enable: true
  kafka.fix.epoch-in-truncation-answer: false
runs: 5000
expect: [live]
fix:
  kafka.fix.epoch-in-truncation-answer: true
