# VIOLATED no-duplicates (duplicate): record 17 (events-1 offset 8) is in the log again at offset 9, though producer-1 sent it once
#
#   111.116s   producer-1 sends record 17 to events-1
#   111.121s   broker-3 appends record 17 to events-1 at offset 8
#   111.122s ! broker-3 has its connections to everyone reset
#   111.122s   producer-1 will retry record 17 after NETWORK_EXCEPTION
#   111.174s   reader-1 polls record 17 from events-1 at offset 8
#   111.215s   broker-3 appends record 17 to events-1 at offset 9
#   112.124s   reader-1 polls record 17 from events-1 at offset 9
format: 2
name: failures/retry-duplicates
protocol: produce
settings:
  broker.min.insync.replicas: "2"
  producer.enable.idempotence: "false"
  topic.replication.factor: "3"
  workload.consumers: "1"
  workload.interval.ms: "6000"
  workload.partitions: "2"
  workload.producers: "1"
  workload.records: "18"
  workload.records.per.transaction: "1"
expect: [no-duplicates]
accept: [forgotten-isr-expansion, first-batch-overtaken, restart-forgets-batches, expiry-renumbers-batches, deposed-leader-renumbers]
fix:
  producer.enable.idempotence: "true"
seed: 5491026761677300
fast-forward: true
schedule:
  - kind: reset
    target: sender
    "on": {event: Fetch, reply: true, from: broker-3, nth: 46}
