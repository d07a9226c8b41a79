# VIOLATED no-loss (unprocessed): record 4 (input-1 offset 0) is committed, but group "processors" never processed it to any lasting effect
#
#     6.446s   processor-1 polls record 4 and 11 others from input-1 starting at offset 0
#     6.446s   processor-1 sends record 41, made from record 4, to output-1 in transaction 1
#     6.446s   processor-1 adds offset 4 of input-1 to transaction 1, for group processors
#     6.446s ! processor-1 has its FindCoordinator to broker-3 held up in the network for 30s
#    36.446s   processor-1 gets no answer to FindCoordinator from broker-3 in time, and closes the connection
#    36.546s ! processor-1 has its FindCoordinator to broker-1 held up in the network for 30s
#    66.446s   processor-1 asks to abort transaction 1, with record 41 and 3 others
#    66.446s   processor-1 gives up on record 41 and 3 others: its transaction is being aborted
#    66.546s   processor-1 gets no answer to FindCoordinator from broker-1 in time, and closes the connection
#    66.652s   processor-1 has aborted transaction 1, with record 41 and 3 others
#    66.735s   processor-1 adds offset 13 of input-0, offset 13 of input-1 to transaction 14, for group processors (past record 4)
#    66.784s   processor-1 has committed transaction 14, with records 100, 101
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
seed: 3856137438879171
schedule:
  - kind: hold
    "on": {event: FindCoordinator, from: processor-1, nth: 4}
    for: 30s
  - kind: hold
    "on": {event: FindCoordinator, from: processor-1, nth: 5}
    for: 30s
