# VIOLATED no-duplicates (duplicate-effect): record 3 (input-0 offset 1) took effect twice: processor-1 turned it into record 4 (output-0 offset 2), and processor-1 turned it into record 21 (output-0 offset 18)
#
#     6.250s ! broker-2 is cut off from controller, broker-1, broker-3 for 60s
#    13.401s   processor-1 polls record 3 from input-0 at offset 1
#    13.401s   processor-1 sends record 4, made from record 3, to output-0 in transaction 2
#    13.401s   processor-1 adds offset 2 of input-0 to transaction 2, for group processors
#    18.401s   processor-1 gets no answer to TxnOffsetCommit from broker-2 in time, and closes the connection
#    18.504s   processor-1 asks to commit transaction 2, with record 4
#    18.508s   processor-1 has committed transaction 2, with record 4
#    39.942s ! broker-1 is cut off from everyone for 3s
#    43.383s   broker-1 aborts the transaction of processor-1, which is older than transaction.timeout.ms
#    45.119s   processor-1 seeks to offset 1 of input-0
#    45.120s   processor-1 polls record 3 and 8 others from input-0 starting at offset 1
#    45.120s   processor-1 sends record 21, made from record 3, to output-0 in transaction 11
#    45.123s   processor-1 asks to commit transaction 11, with record 21
#    45.127s   processor-1 has committed transaction 11, with record 21
format: 1
name: failures/stale-coordinator-rewind
protocol: consume-transform-produce
settings:
  app.rewind: committed
  broker.min.insync.replicas: "2"
  broker.transaction.abort.timed.out.transaction.cleanup.interval.ms: "1000"
  consumer.auto.offset.reset: earliest
  consumer.isolation.level: read_committed
  consumer.session.timeout.ms: "120000"
  faults: partition
  kafka.fix.load-after-replication: "true"
  kafka.version: "4.2"
  producer.request.timeout.ms: "5000"
  producer.transaction.timeout.ms: "3000"
  topic.replication.factor: "3"
  workload.consumers: "1"
  workload.interval.ms: "4000"
  workload.partitions: "1"
  workload.producers: "1"
  workload.records: "16"
  workload.records.per.transaction: "1"
expect: [no-duplicates]
fix:
  app.rewind: "true"
seed: 539702496761140
schedule:
  - kind: partition
    target: broker-1
    "on": {event: CommitTransaction, from: processor-1, nth: 10}
    for: 3s
  - kind: partition
    target: broker-2
    peers: [controller, broker-1, broker-3]
    at: 6.25s
    for: 1m0s
