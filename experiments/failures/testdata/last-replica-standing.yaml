# VIOLATED no-loss (lost-write): record 6 (events-1 offset 3) was acknowledged to producer-1 and then lost: final-reader found record 9 in its place
#
#     3.499s ! controller is cut off from everyone for 10s
#     4.948s   producer-1 sends record 6 to events-1
#     4.948s   broker-3 appends record 6 to events-1 at offset 3
#     4.950s   producer-1 has record 6 acknowledged at offset 3
#     7.606s ! broker-3 loses power, and with it unflushed writes (back after 1s)
#    10.517s   controller changes the ISR of events-1 from {3,1,2} to {3,1}
#    11.779s   controller changes the ISR of events-1 from {3,1} to {3}
#    12.499s   controller finds no leader for events-1
#    14.108s   broker-3 finds that its copy of events-1 now ends at offset 3, without record 6
#    14.208s   controller makes broker-3 leader of events-1, with ISR {3}, though its log is 1 offset behind
#    14.408s   reader-1 finds that events-1 was truncated, and goes back from offset 4 to 3
#    38.453s   broker-1 truncates events-1 to match its leader, leaving it at offset 3, without record 6
#    38.453s   broker-2 truncates events-1 to match its leader, leaving it at offset 3, without record 6
#    38.621s   broker-3 appends record 9 to events-1 at offset 3
#
# This is Kafka's defect last-replica-standing (KAFKA-15583).
#   cause:    The last member of the ISR loses unflushed records and is elected again, and the others truncate to match.
#   fixed in: 4.1.0
#   avoid it: no workaround is known
#   accept:   --accept last-replica-standing simulates it as fixed
format: 2
name: failures/last-replica-standing
protocol: produce
settings:
  broker.min.insync.replicas: "2"
  kafka.version: "3.6"
  topic.replication.factor: "3"
  workload.call.delay.ms: "5"
  workload.consumers: "1"
  workload.interval.ms: "6000"
  workload.partitions: "2"
  workload.producers: "1"
  workload.records: "9"
  workload.records.per.transaction: "2"
expect: [no-loss]
accept: [forgotten-isr-expansion]
fix:
  kafka.version: "4.1"
seed: 1749848292099434
fast-forward: true
schedule:
  - kind: partition
    target: sender
    "on": {event: BrokerHeartbeat, reply: true, from: controller, nth: 5}
    for: 10s
  - kind: power-loss
    target: receiver
    "on": {event: Fetch, reply: true, from: broker-2, nth: 15}
    for: 1s
