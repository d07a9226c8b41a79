# VIOLATED ordered (nonmonotonic-send): producer-1 sent record 4 (events-0 offset 4) before record 5 (events-0 offset 3), but the log has them the other way round
#
#     0.368s ! producer-1 has its Produce to broker-1 held up in the network for 30s
#     1.552s   producer-1 sends record 4 to events-0
#     2.068s   producer-1 sends record 5 to events-0
#    30.368s   producer-1 will retry record 4 after REQUEST_TIMED_OUT
#    30.368s   producer-1 will retry record 5 after REQUEST_TIMED_OUT
#    30.455s   broker-1 appends record 5 to events-0 at offset 3
#    30.478s   broker-1 appends record 4 to events-0 at offset 4
format: 2
name: failures/retry-reorders
protocol: produce
settings:
  broker.min.insync.replicas: "2"
  producer.enable.idempotence: "false"
  topic.replication.factor: "3"
  workload.consumers: "1"
  workload.partitions: "1"
  workload.producers: "1"
  workload.records: "6"
  workload.records.per.transaction: "1"
expect: [ordered]
accept: [forgotten-isr-expansion, first-batch-overtaken, restart-forgets-batches, expiry-renumbers-batches, deposed-leader-renumbers]
fix:
  producer.enable.idempotence: "true"
seed: 6889198636324201
fast-forward: true
schedule:
  - kind: hold
    "on": {event: Produce, from: producer-1, nth: 1}
    for: 30s
