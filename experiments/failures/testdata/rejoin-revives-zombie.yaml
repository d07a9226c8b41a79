# VIOLATED no-duplicates (duplicate-effect): record 41 (input-0 offset 20) took effect twice: processor-1 turned it into record 45 (output-0 offset 40), and processor-2 turned it into record 49 (output-0 offset 46)
#
#   110.503s ! processor-2 freezes
#   160.507s   processor-1 polls record 41 and 3 others from input-0 starting at offset 20
#   160.517s   processor-1 sends record 45, made from record 41, to output-0 in transaction 21
#   160.527s   processor-1 adds offset 22 of input-0 to transaction 21, for group processors
#   160.535s   processor-1 asks to commit transaction 21, with record 45 and 1 other
#   160.536s   processor-1 has committed transaction 21, with record 45 and 1 other
#   160.556s   processor-1 adds offset 24 of input-0 to transaction 22, for group processors
#   179.503s ~ processor-2 wakes up
#   179.503s   processor-2 polls record 41 and 3 others from input-0 starting at offset 20
#   179.503s   processor-2 learns that it has lost input-0 in group processors
#   179.513s   processor-2 sends record 49, made from record 41, to output-0 in transaction 23
#   179.523s   processor-2 adds offset 22 of input-0 to transaction 23, for group processors
#   179.531s   processor-2 asks to commit transaction 23, with record 49 and 1 other
#   179.532s   processor-2 has committed transaction 23, with record 49 and 1 other
#
# This is Kafka's defect rejoin-revives-zombie.
#   cause:    With group.protocol=consumer, a fenced consumer rejoins in the background, and its new epoch lets earlier
#             work commit.
#   fixed in: no release
#   avoid it: call groupMetadata() straight after poll(), or set consumer.group.protocol=classic
#   accept:   --accept rejoin-revives-zombie simulates it as fixed
format: 2
name: failures/rejoin-revives-zombie
protocol: consume-transform-produce
settings:
  app.group.metadata: at-commit
  broker.min.insync.replicas: "2"
  consumer.auto.offset.reset: earliest
  consumer.group.protocol: consumer
  consumer.isolation.level: read_committed
  kafka.version: "4.2"
  topic.replication.factor: "3"
  workload.call.delay.ms: "5"
  workload.interval.ms: "10000"
  workload.partitions: "1"
  workload.processing.ms: "200"
  workload.producers: "1"
  workload.records: "24"
  workload.records.per.transaction: "2"
expect: [no-duplicates]
accept: [forgotten-isr-expansion, first-batch-overtaken, restart-forgets-batches, expiry-renumbers-batches, deposed-leader-renumbers, coordinator-loads-unreplicated]
fix:
  app.group.metadata: after-poll
seed: 6760386080983422
fast-forward: true
schedule:
  - kind: pause
    target: sender
    "on": {event: ConsumerGroupHeartbeat, from: processor-2, nth: 13}
    for: 1m9s
