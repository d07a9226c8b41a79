# VIOLATED (divergent-log): broker-1 and broker-2 are both in the ISR of events-0, but differ at offset 6
#
#     2.290s ! broker-2 begins a clean shutdown
#     2.290s   controller makes broker-1 leader of events-0, with ISR {1}
#     2.526s   broker-1 appends record 7 to events-0 at offset 6
#    19.920s ! broker-1 begins a clean shutdown
#    19.920s   controller finds no leader for events-0
#    32.290s ~ broker-2 starts again
#    32.392s   controller makes broker-2 leader of events-0 by unclean election, with ISR {2}
#    32.914s   broker-2 appends record 46 to events-0 at offset 6
#    33.918s   reader-1 finds that events-0 was truncated, and goes back from offset 45 to 6
#   137.250s ! broker-2 crashes (back after 1s)
#   139.920s ~ broker-1 starts again
#   145.425s   controller fences broker-2, whose heartbeats have stopped
#   145.425s   controller makes broker-1 leader of events-0 by unclean election, with ISR {1}
#   146.258s   broker-2 asks its leader where epoch 3 of events-0 ended, and is told offset 45
format: 1
name: failures/fast-failover-divergence
protocol: produce
settings:
  cluster.brokers: "2"
  faults: crash,restart
  kafka.fix.epoch-in-truncation-answer: "false"
  producer.acks: "1"
  producer.batch.size: "0"
  topic.replication.factor: "2"
  topic.unclean.leader.election.enable: "true"
  workload.partitions: "1"
  workload.producers: "1"
  workload.records: "60"
  workload.records.per.transaction: "1"
expect: [live]
fix:
  kafka.fix.epoch-in-truncation-answer: "true"
seed: 2162210870557537
schedule:
  - kind: restart
    target: broker-2
    at: 2.29s
    for: 30s
  - kind: restart
    target: broker-1
    "on": {event: Send, from: producer-1, nth: 46}
    for: 2m0s
  - kind: crash
    target: broker-2
    at: 2m17.25s
    for: 1s
