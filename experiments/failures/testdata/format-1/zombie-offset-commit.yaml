# VIOLATED no-duplicates (duplicate-effect): record 25 (input-2 offset 12) took effect twice: processor-2 turned it into record 88 (output-2 offset 20), and processor-1 turned it into record 92 (output-2 offset 15)
#
#     6.217s   processor-2 polls record 25 and 24 others from input-2 starting at offset 0
#     6.248s ! broker-1 freezes for 30s
#    23.434s   broker-2 drops processor-2-2606b1 from group processors, as its session has timed out
#    36.227s   processor-2 gets no answer to TxnOffsetCommit from broker-1 in time, and closes the connection
#    36.227s   processor-1 gets no answer to TxnOffsetCommit from broker-1 in time, and closes the connection
#    36.397s   processor-1 is given input-0, input-1, input-2 in generation 2 of group processors
#    36.468s   processor-2 sends record 88, made from record 25, to output-2 in transaction 8
#    36.480s   processor-1 starts from the committed offset 12 of input-2
#    36.482s   processor-1 polls record 25 and 13 others from input-2 starting at offset 12
#    36.482s   processor-1 sends record 92, made from record 25, to output-2 in transaction 9
#    36.484s   processor-1 asks to commit transaction 9, with record 92 and 3 others
#    36.487s   processor-1 has committed transaction 9, with record 92 and 3 others
#    36.491s   processor-2 asks to commit transaction 8, with record 88 and 3 others
#    36.495s   processor-2 has committed transaction 8, with record 88 and 3 others
format: 1
name: failures/zombie-offset-commit
protocol: consume-transform-produce
settings:
  broker.min.insync.replicas: "2"
  consumer.auto.offset.reset: earliest
  consumer.isolation.level: read_committed
  consumer.session.timeout.ms: "10000"
  faults: pause
  kafka.fix.member-in-txn-offset-commit: "false"
  kafka.version: "4.2"
  topic.replication.factor: "3"
  workload.interval.ms: "1000"
  workload.records: "60"
expect: [no-duplicates]
fix:
  kafka.fix.member-in-txn-offset-commit: "true"
seed: 5825642083354333
schedule:
  - kind: pause
    target: sender
    "on": {event: AddPartitionsToTxn, from: broker-1, nth: 6}
    for: 30s
