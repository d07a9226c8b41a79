# VIOLATED live (stuck-lso): read_committed consumers of events-0 are stuck at offset 2 of 3, because transaction 2 of producer-1, which sent record 3, is still open there
#
#     0.607s ! broker-3 freezes for 10s
#     0.677s   producer-1 sends record 3 to events-0 in transaction 2
#     0.677s   producer-1 asks to commit transaction 2, with record 3
#     9.607s   broker-1 appends record 3 to events-0 at offset 2
#     9.609s ! broker-1 crashes (back after 1s)
#     9.609s   producer-1 has committed transaction 2, with record 3
#    12.611s ! broker-2 is cut off from everyone for 12s
#    16.958s   controller fences broker-1, whose heartbeats have stopped
#    16.958s   controller makes broker-2 leader of events-0, with ISR {2}
#    20.944s   controller finds no leader for events-0
#    20.948s   broker-3 takes over as coordinator of producer-1, and finds it in PrepareCommit at epoch 2
#    20.948s   broker-3 finds no leader for events-0, takes it for deleted and skips the COMMIT marker of producer-1
#    25.631s   controller makes broker-2 leader of events-0 as an eligible leader replica, with ISR {2}
#    56.569s   controller makes broker-1 leader of events-0, with ISR {2,1,3}
#
# This is Kafka's defect skipped-marker (KAFKA-20734).
#   cause:    The coordinator skips the marker of a partition that has no leader, so the transaction is torn or hangs.
#   fixed in: no release; merged for 4.3.3, 4.4.1, 4.5.0
#   avoid it: no workaround is known
#   accept:   --accept skipped-marker simulates it as fixed
format: 2
name: failures/skipped-marker
protocol: transactions
settings:
  broker.min.insync.replicas: "2"
  consumer.auto.offset.reset: earliest
  consumer.isolation.level: read_committed
  kafka.version: "4.4"
  topic.replication.factor: "3"
  workload.consumers: "1"
  workload.partitions: "2"
  workload.producers: "1"
  workload.records: "3"
  workload.records.per.transaction: "2"
expect: [no-loss, no-duplicates, atomic, live]
accept: [forgotten-isr-expansion, stale-follower-offset, coordinator-loads-unreplicated]
fix:
  kafka.version: "4.2"
seed: 5375428016791904
fast-forward: true
schedule:
  - kind: pause
    target: receiver
    "on": {event: BrokerHeartbeat, reply: true, from: controller, nth: 1}
    for: 10s
  - kind: crash
    target: broker-1
    "on": {event: EndTxn, reply: true, from: broker-2, nth: 2}
    for: 1s
  - kind: partition
    target: sender
    "on": {event: ExpandIsr, from: broker-2, nth: 1}
    for: 12s
