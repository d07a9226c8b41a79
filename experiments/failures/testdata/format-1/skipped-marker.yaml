# VIOLATED live (stuck-lso): read_committed consumers of events-2 are stuck at offset 2 of 3, because transaction 10 of producer-2, which sent record 38, is still open there
#
#     2.850s ! broker-2 begins a clean shutdown (back after 1s)
#     3.082s   producer-2 sends record 38 to events-2 in transaction 10
#     3.096s   producer-2 asks to commit transaction 10, with record 38 and 3 others
#     3.274s   broker-1 appends record 38 to events-2 at offset 2
#     3.294s ! broker-1 begins a clean shutdown
#     3.294s   controller makes broker-3 leader of events-2, with ISR {3}
#     3.294s ! broker-3 begins a clean shutdown (back after 1.91s)
#     3.295s   controller finds no leader for events-2
#     4.404s   broker-4 takes over as coordinator of producer-2, and finds it in Ongoing at epoch 4
#     5.210s ~ broker-1 starts again
#     5.286s   broker-4 finds no leader for events-2, takes it for deleted and skips the COMMIT marker of producer-2
#     5.287s   producer-2 has committed transaction 10, with record 38 and 3 others
#     5.310s   controller makes broker-3 leader of events-2 as an eligible leader replica, with ISR {3}
#     7.942s   controller makes broker-1 leader of events-2, with ISR {3,2,1}
format: 1
name: failures/skipped-marker
protocol: transactions
settings:
  broker.min.insync.replicas: "2"
  cluster.brokers: "5"
  consumer.auto.offset.reset: earliest
  consumer.isolation.level: read_committed
  faults: crash,restart
  kafka.fix.load-after-replication: "true"
  kafka.version: "4.4"
  topic.replication.factor: "3"
  workload.partitions: "5"
  workload.records: "60"
expect: [no-loss, no-duplicates, atomic, live]
fix:
  kafka.version: "4.2"
seed: 2100986122342048
schedule:
  - kind: restart
    target: sender
    "on": {event: BecomeLeader, nth: 3}
    for: 1s
  - kind: restart
    target: broker-2
    at: 2.85s
    for: 1s
  - kind: restart
    target: receiver
    "on": {event: EndTxn, from: producer-1, nth: 6}
    for: 4ms
