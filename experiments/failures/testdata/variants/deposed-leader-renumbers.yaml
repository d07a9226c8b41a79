# VIOLATED no-duplicates (duplicate): record 11 (input-0 offset 3) is in the log again at offset 4, though producer-1 sent it once
#
#    83.447s ! broker-3 crashes and loses its disk (back after 5s)
#   125.852s   controller makes broker-3 leader of input-0, with ISR {1,2,3}
#   125.852s ! broker-1 is cut off from controller for 75s
#   133.203s   producer-1 sends record 11 to input-0
#   134.359s ! broker-2 is cut off from everyone for 49s
#   134.359s   broker-3 appends record 11 to input-0 at offset 3
#   163.203s   producer-1 gets no answer to Produce from broker-3 in time, and closes the connection
#   163.415s   broker-1 appends record 11 to input-0 at offset 2
#   193.415s   producer-1 gets no answer to Produce from broker-1 in time, and closes the connection
#   193.417s   broker-3 appends record 11 to input-0 at offset 4
#   200.871s   processor-1 sends record 86, made from record 11, to output-0 in transaction 40
#   200.871s   processor-1 sends record 87, made from record 11, to output-0 in transaction 40
#   200.875s   broker-1 truncates input-0 to match its leader, leaving it at offset 2, without record 11
#   201.373s   processor-1 sends record 89, made from record 11, to output-0 in transaction 41
#   201.373s   processor-1 sends record 90, made from record 11, to output-0 in transaction 41
format: 2
name: consume-transform-produce
protocol: consume-transform-produce
settings:
  broker.min.insync.replicas: "2"
  consumer.auto.offset.reset: earliest
  consumer.enable.auto.commit: "false"
  consumer.isolation.level: read_committed
  kafka.version: "3.9"
  topic.replication.factor: "3"
  workload.consumers: "1"
  workload.interval.ms: "50000"
  workload.partitions: "2"
  workload.producers: "1"
  workload.records: "8"
expect: [no-duplicates, atomic]
accept: [hw-truncation, fast-failover-divergence, early-isr-join, zombie-follower, forgotten-producer, stale-isr-expansion, last-replica-standing, first-batch-overtaken, restart-forgets-batches, expiry-renumbers-batches, late-end-txn, late-produce-joins-next, late-marker, hanging-transaction, skipped-marker, coordinator-loads-unreplicated, zombie-offset-commit, unstable-offset-fetch, lost-offset-commit, stale-coordinator-rewind, rejoin-revives-zombie, late-heartbeat-orphan, static-cooperative-orphan]
seed: 4773855841053165
fast-forward: true
schedule:
  - kind: wipe
    target: sender
    "on": {event: WriteTxnMarkers, reply: true, from: broker-3, nth: 1}
    for: 5s
  - kind: partition
    target: broker-1
    peers: [controller]
    "on": {event: BecomeLeader, from: broker-3, nth: 1}
    for: 1m15s
  - kind: partition
    target: broker-2
    "on": {event: controller.leader-elected, from: controller, nth: 7}
    for: 49s
