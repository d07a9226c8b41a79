# VIOLATED no-duplicates (duplicate-effect): record 3 (input-0 offset 0) took effect twice: worker-2 turned it into record 6 (output-0 offset 0), and worker-1 turned it into record 7 (output-0 offset 1)
#
#    11.498s ! worker-1 is cut off from everyone for 17s
#    19.105s   broker-1 drops worker-1-d4f699 from group connect-cluster, as its session has timed out
#    21.124s   worker-2 polls record 3 from input-0 at offset 0
#    21.124s   worker-2 sends record 6, made from record 3, to output-0
#    29.568s   worker-1 polls record 3 from input-0 at offset 0
#    29.568s   worker-1 sends record 7, made from record 3, to output-0
format: 2
name: failures/source-offsets-after-records
protocol: source-connector
settings:
  app.exactly.once.source.support: disabled
  broker.min.insync.replicas: "2"
  consumer.partition.assignment.strategy: cooperative-sticky
  consumer.session.timeout.ms: "10000"
  kafka.version: "4.2"
  producer.delivery.timeout.ms: "2147483647"
  producer.max.in.flight.requests.per.connection: "1"
  topic.replication.factor: "3"
  workload.interval.ms: "10000"
  workload.partitions: "1"
  workload.producers: "1"
  workload.records: "1"
  workload.records.per.transaction: "1"
expect: [no-duplicates]
accept: [forgotten-isr-expansion, first-batch-overtaken, restart-forgets-batches, expiry-renumbers-batches, deposed-leader-renumbers, coordinator-loads-unreplicated, stale-restore-target]
fix:
  app.exactly.once.source.support: enabled
seed: 429796546617905
fast-forward: true
schedule:
  - kind: partition
    target: worker-1
    "on": {event: producer.record-sent, from: producer-1, nth: 1}
    for: 17s
