# VIOLATED (divergent-log): broker-1 and broker-3 are both in the ISR of events-0, but differ at offset 3
#
#   160.608s   broker-1 appends record 4 to events-0 at offset 3
#   160.608s ! broker-1 begins a clean shutdown
#   160.608s   broker-3 copies from broker-1: record 4 of events-0
#   160.608s   controller makes broker-2 leader of events-0, with ISR {2,3}, though its log is 1 offset behind
#   160.609s ! broker-3 is cut off from controller for 127s
#   160.610s   broker-1 truncates events-0 to match its leader, leaving it at offset 3, without record 4
#   163.781s   broker-2 appends record 5 to events-0 at offset 3
#   163.781s   broker-1 copies from broker-2: record 5 of events-0
#   168.117s   controller fences broker-3, whose heartbeats have stopped
#   168.117s   controller changes the ISR of events-0 from {2,3} to {2}
#   168.169s ~ broker-1 starts again
#   251.973s   controller makes broker-1 leader of events-0, with ISR {2,1}
#
# This is Kafka's defect zombie-follower (KAFKA-6880).
#   cause:    A follower that has missed two elections keeps fetching, and never truncates.
#   fixed in: 2.1.0
#   avoid it: no workaround is known
#   accept:   --accept zombie-follower simulates it as fixed
format: 2
name: failures/zombie-follower
protocol: produce
settings:
  kafka.fix.leader-epoch-in-fetch: "false"
  producer.acks: "1"
  topic.replication.factor: "3"
  workload.consumers: "1"
  workload.interval.ms: "60000"
  workload.partitions: "1"
  workload.records: "6"
  workload.records.per.transaction: "1"
expect: [live]
accept: [forgotten-isr-expansion, stale-follower-offset]
fix:
  kafka.fix.leader-epoch-in-fetch: "true"
seed: 7531692049676690
fast-forward: true
schedule:
  - kind: restart
    target: sender
    "on": {event: Fetch, reply: true, from: broker-1, nth: 19}
    for: 1s
  - kind: partition
    target: broker-3
    peers: [controller]
    "on": {event: BecomeLeader, from: broker-2, nth: 1}
    for: 2m7s
