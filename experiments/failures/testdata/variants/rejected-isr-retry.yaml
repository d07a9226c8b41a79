# VIOLATED no-loss (lost-write): record 10 (events-1 offset 2) was acknowledged to producer-1 and then lost: the final reader reached the end of the log without it
#
#     0.103s ! broker-1 is cut off from controller, broker-2, broker-3 for 11s
#    12.637s ! broker-3 has its AlterPartition to controller held up in the network for 35s
#    13.887s ! broker-1 is cut off from everyone for 32.5s
#    13.953s   producer-1 sends record 10 to events-1
#    13.958s   broker-3 appends record 10 to events-1 at offset 2
#    42.683s   broker-3 discards its pending ISR {3,2,1} for events-1 when a retry gets INELIGIBLE_REPLICA, though its first AlterPartition can still arrive
#    43.958s   producer-1 gets no answer to Produce from broker-3 in time, and closes the connection
#    43.959s   consumer-2 processes record 10
#    44.054s   producer-1 has record 10 acknowledged at offset 2
#    44.066s ! broker-3 freezes for 8s
#    47.637s   controller handles the AlterPartition that broker-3 sent 35s ago and has given up on
#    47.637s   controller changes the ISR of events-1 from {3,2} to {3,2,1}
#    51.995s   controller makes broker-1 leader of events-1, with ISR {2,1}, though its log is 4 offsets behind
#    51.996s   broker-2 truncates events-1 to match its leader, leaving it at offset 2, without record 10 and 3 others
#    52.067s   broker-3 truncates events-1 to match its leader, leaving it at offset 2, without record 10 and 3 others
format: 2
name: consume
protocol: consume
settings:
  broker.min.insync.replicas: "2"
  consumer.auto.offset.reset: earliest
  consumer.enable.auto.commit: "false"
  consumer.group.protocol: consumer
  consumer.isolation.level: read_committed
  kafka.version: 4.4.0
  topic.replication.factor: "3"
  workload.interval.ms: "3000"
  workload.partitions: "2"
  workload.processing.ms: "200"
  workload.producers: "1"
  workload.records: "17"
  workload.records.per.transaction: "2"
expect: [no-loss, live]
accept: [hw-truncation, fast-failover-divergence, early-isr-join, zombie-follower, forgotten-producer, stale-isr-expansion, last-replica-standing, first-batch-overtaken, restart-forgets-batches, expiry-renumbers-batches, late-end-txn, late-produce-joins-next, late-marker, hanging-transaction, skipped-marker, coordinator-loads-unreplicated, zombie-offset-commit, unstable-offset-fetch, refused-commit-drops-offset, lost-offset-commit, stale-coordinator-rewind, rejoin-revives-zombie, static-cooperative-orphan]
seed: 8902231612201435
fast-forward: true
schedule:
  - kind: partition
    target: sender
    peers: [controller, broker-2, broker-3]
    "on": {event: group.partition-granted, from: broker-1, nth: 1}
    for: 11s
  - kind: hold
    "on": {event: AlterPartition, from: broker-3, nth: 1}
    for: 35s
  - kind: partition
    target: sender
    "on": {event: Truncate, from: broker-1, nth: 1}
    for: 32.523s
  - kind: pause
    target: broker-3
    at: 44.066s
    for: 8s
