format: 2
about: A leader alone in its ISR acknowledges records, and a stale follower is then elected.
source: Jepsen's 2013 analysis of Kafka; KAFKA-1028; KIP-106
protocol: produce
settings:
  topic.replication.factor: 2
  topic.min.insync.replicas: 1
  topic.unclean.leader.election.enable: true
  # A sole replica that loses data loses records without an unclean election.
  faults: [crash, restart, pause, partition, reset, hold, slow-link, slow-disk]
runs: 2000
expect: [no-loss]
fix:
  topic.unclean.leader.election.enable: false
  topic.min.insync.replicas: 2
