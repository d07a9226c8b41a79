# VIOLATED (divergent-log): broker-2 and broker-3 are both in the ISR of events-0, but differ at offset 13
#
#    82.092s ! broker-2 is cut off from controller for 13s
#    89.410s   controller makes broker-3 leader of events-0, with ISR {3}
#    94.635s   broker-2 appends record 41 and 1 other to events-0 starting at offset 13
#    95.165s ! broker-3 freezes
#   102.331s   controller fences broker-3, whose heartbeats have stopped
#   102.331s   controller makes broker-2 leader of events-0 by unclean election, with ISR {2}
#   104.165s ~ broker-3 wakes up
#   104.165s   broker-3 appends record 41 and 1 other to events-0 starting at offset 13
#   104.167s   broker-3 asks its leader where epoch 1 of events-0 ended, and is told offset 15
#   104.168s   controller changes the ISR of events-0 from {2} to {2,3}
#
# This is Kafka's defect fast-failover-divergence (KAFKA-6361).
#   cause:    Leadership changes twice before a follower truncates, and the logs diverge.
#   fixed in: 2.0.0
#   avoid it: no workaround is known
#   accept:   --accept fast-failover-divergence simulates it as fixed
format: 2
name: failures/fast-failover-divergence
protocol: produce
settings:
  kafka.fix.epoch-in-truncation-answer: "false"
  topic.replication.factor: "2"
  topic.unclean.leader.election.enable: "true"
  workload.consumers: "1"
  workload.interval.ms: "6000"
  workload.partitions: "2"
  workload.producers: "1"
  workload.records: "54"
  workload.records.per.transaction: "3"
expect: [live]
fix:
  kafka.fix.epoch-in-truncation-answer: "true"
seed: 8528466521234554
fast-forward: true
schedule:
  - kind: partition
    target: receiver
    peers: [controller]
    "on": {event: Produce, from: producer-1, nth: 20}
    for: 13s
  - kind: pause
    target: broker-3
    "on": {event: Metadata, reply: true, from: broker-1, nth: 2}
    for: 9s
