# VIOLATED ordered (nonmonotonic-send): producer-1 sent record 34 (events-2 offset 16) before record 39 (events-2 offset 11), but the log has them the other way round
#
#     0.504s ! broker-1 crashes (back after 1s)
#     0.648s   producer-1 sends record 34 to events-2
#     0.676s   producer-1 sends record 39 to events-2
#     9.504s   controller changes the ISR of events-2 from {3,1,2} to {3,2}
#     9.505s ! broker-3 crashes (back after 3ms)
#     9.505s   producer-1 will retry records 33, 34 after NETWORK_EXCEPTION
#     9.505s   producer-1 will retry record 39 after NETWORK_EXCEPTION
#    17.090s   controller makes broker-2 leader of events-2, with ISR {2}
#    17.092s   broker-2 appends record 39 to events-2 at offset 11
#    17.093s   broker-2 appends records 33, 34 to events-2 at offset 15
format: 1
name: failures/retry-reorders
protocol: produce
settings:
  broker.min.insync.replicas: "2"
  faults: restart,crash
  producer.enable.idempotence: "false"
  topic.replication.factor: "3"
  workload.interval.ms: "100"
  workload.records: "60"
expect: [ordered]
fix:
  producer.enable.idempotence: "true"
seed: 5599485440680021
schedule:
  - kind: crash
    target: receiver
    "on": {event: Produce, from: producer-2, nth: 17}
    for: 3ms
  - kind: crash
    target: sender
    "on": {event: BrokerHeartbeat, from: broker-1, nth: 1}
    for: 1s
