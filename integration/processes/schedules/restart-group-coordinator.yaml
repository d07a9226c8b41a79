# Restarts the group coordinator between two transactions. See "A hang in librdkafka" in ../README.md.
format: 2
protocol: process
settings:
  workload.consumers: 1
  workload.records: 4
  workload.records.per.transaction: 1
  workload.interval.ms: 40000
schedule:
  - {kind: restart, target: sender, on: {event: TxnOffsetCommit, reply: true}, at: 2s, for: 20s}
