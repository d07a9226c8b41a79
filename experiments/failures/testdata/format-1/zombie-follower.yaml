# VIOLATED (divergent-log): broker-1 and broker-3 are both in the ISR of events-0, but differ at offset 52
#
#     6.800s ! broker-3 is cut off from controller for 16s
#     9.785s   controller changes the ISR of events-0 from {1,2,3} to {1,2}
#    13.520s ! broker-1 is cut off from controller for 3s
#    16.480s   controller makes broker-2 leader of events-0, with ISR {2}
#    16.497s   broker-1 appends record 53 to events-0 at offset 52
#    16.497s   broker-3 copies from broker-1: record 53 of events-0
#    16.587s   broker-1 truncates events-0 to match its leader, leaving it at offset 52, without record 53
#    16.781s   broker-2 appends record 54 to events-0 at offset 52
#    16.782s   broker-1 copies from broker-2: record 54 of events-0
#    18.213s   controller makes broker-1 leader of events-0, with ISR {2,1}
format: 1
name: failures/zombie-follower
protocol: produce
settings:
  broker.broker.heartbeat.interval.ms: "500"
  broker.broker.session.timeout.ms: "3000"
  broker.leader.imbalance.check.interval.seconds: "2"
  faults: partition
  kafka.fix.leader-epoch-in-fetch: "false"
  producer.acks: "1"
  producer.batch.size: "0"
  topic.replication.factor: "3"
  workload.interval.ms: "300"
  workload.partitions: "1"
  workload.producers: "1"
  workload.records: "80"
  workload.records.per.transaction: "1"
expect: [live]
fix:
  kafka.fix.leader-epoch-in-fetch: "true"
seed: 1859310567182593
schedule:
  - kind: partition
    target: broker-3
    peers: [controller]
    at: 6.8s
    for: 1s
    until: {event: ExpandIsr, nth: 3}
  - kind: partition
    target: broker-1
    peers: [controller]
    at: 13.52s
    for: 3s
