# VIOLATED no-loss (unprocessed): record 21 (input-2 offset 4) is committed, but group "processors" never processed it to any lasting effect
#
#     6.255s   processor-2 polls record 21 and 20 others from input-2 starting at offset 0
#     6.264s   processor-2 sends record 69, made from record 21, to output-2 in transaction 3
#     6.264s   processor-2 adds offset 8 of input-2 to transaction 3, for group processors
#     6.287s ! processor-2 has its Produce to broker-2 held up in the network for 15s
#     6.287s   processor-2 asks to commit transaction 3, with record 69 and 3 others
#    21.115s   broker-1 aborts the transaction of processor-2, which is older than transaction.timeout.ms
#    21.288s   broker-2 refuses record 69 and 3 others for output-2: INVALID_PRODUCER_EPOCH
#    21.288s   processor-2 gives up on record 69 and 3 others: INVALID_PRODUCER_EPOCH
#    21.288s   processor-2 gets an error from CommitTransaction for processor-2: the transaction must be aborted: INVALID_PRODUCER_EPOCH
#    21.288s   processor-2 asks to abort transaction 3, with record 69 and 3 others
#    21.289s   processor-2 has aborted transaction 3, with record 69 and 3 others
format: 1
name: failures/abort-without-rewind
protocol: consume-transform-produce
settings:
  app.rewind: "false"
  broker.min.insync.replicas: "2"
  consumer.auto.offset.reset: earliest
  consumer.isolation.level: read_committed
  consumer.session.timeout.ms: "45000"
  faults: pause,hold
  kafka.version: "4.2"
  producer.transaction.timeout.ms: "5000"
  topic.replication.factor: "3"
  workload.interval.ms: "1000"
  workload.records: "60"
expect: [no-loss]
fix:
  app.rewind: "true"
seed: 5611039250921775
schedule:
  - kind: hold
    "on": {event: Produce, from: processor-2, nth: 2}
    for: 15s
