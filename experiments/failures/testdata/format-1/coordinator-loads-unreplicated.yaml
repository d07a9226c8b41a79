# VIOLATED live (stuck-lso): read_committed consumers of events-0 are stuck at offset 1 of 5, because transaction 2 of producer-1, which sent record 3, is still open there
#
#     4.004s ! broker-3 begins a clean shutdown (back after 805ms)
#     4.719s   producer-1 sends record 3 to events-0 in transaction 2
#     4.735s   producer-1 asks to commit transaction 2, with records 3, 4
#     6.813s   controller changes the ISR of events-0 from {2,1} to {2,1,3} (2 times)
#     6.813s ! broker-1 begins a clean shutdown (back after 2.01s)
#     6.814s   broker-2 refuses record 3 for events-0: NOT_ENOUGH_REPLICAS
#     6.814s   producer-1 will retry record 3 after NOT_ENOUGH_REPLICAS
#     6.819s   broker-3 takes over as coordinator of producer-1, and finds it in Ongoing at epoch 0
#     6.910s   broker-2 appends record 3 to events-0 at offset 1
#     8.220s ! broker-3 begins a clean shutdown (back after 1s)
#    16.834s   producer-1 has committed transaction 2, with records 3, 4
format: 1
name: failures/coordinator-loads-unreplicated
protocol: transactions
settings:
  broker.min.insync.replicas: "2"
  broker.replica.fetch.min.bytes: "1000000"
  broker.replica.fetch.wait.max.ms: "2000"
  consumer.auto.offset.reset: earliest
  consumer.isolation.level: read_committed
  faults: restart
  kafka.version: "4.2"
  topic.replication.factor: "3"
  workload.partitions: "2"
  workload.records: "8"
  workload.records.per.transaction: "2"
expect: [no-loss, no-duplicates, atomic, live]
fix:
  kafka.fix.load-after-replication: "true"
seed: 7385257516449804
schedule:
  - kind: restart
    target: sender
    "on": {event: FetchMetadata, from: broker-3, nth: 5}
    for: 114ms
  - kind: restart
    target: broker-3
    at: 8.22s
    for: 1s
  - kind: restart
    target: sender
    "on": {event: ExpandIsr, nth: 2}
    for: 1s
