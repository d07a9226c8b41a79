# VIOLATED no-duplicates (duplicate-effect): record 49 (input-2 offset 16) took effect twice: processor-2 turned it into record 88 (output-2 offset 20), and processor-1 turned it into record 119 (output-2 offset 22)
#
#     6.308s   processor-2 polls record 49 and 17 others from input-2 starting at offset 0
#     6.402s   processor-2 sends record 88, made from record 49, to output-2 in transaction 10
#     6.402s   processor-2 adds offset 18 of input-2 to transaction 10, for group processors
#     6.425s   processor-2 asks to commit transaction 10, with records 88, 89
#     6.425s ! processor-2 freezes for 15s
#    16.305s   broker-3 drops processor-2-627a48 from group processors, as its session has timed out
#    18.307s   processor-1 is given input-0, input-1, input-2 in generation 2 of group processors
#    18.307s   processor-1 starts from the committed offset 16 of input-2
#    18.309s   processor-1 polls record 49 and 3 others from input-2 starting at offset 16
#    18.309s   processor-1 sends record 119, made from record 49, to output-2 in transaction 18
#    18.309s   processor-1 adds offset 20 of input-2 to transaction 18, for group processors
#    18.311s   processor-1 asks to commit transaction 18, with record 119 and 3 others
#    18.317s   processor-1 has committed transaction 18, with record 119 and 3 others
#    21.427s   processor-2 has committed transaction 10, with records 88, 89
format: 1
name: failures/unstable-offset-fetch
protocol: consume-transform-produce
settings:
  broker.min.insync.replicas: "2"
  consumer.auto.offset.reset: earliest
  consumer.isolation.level: read_committed
  consumer.session.timeout.ms: "10000"
  faults: pause,hold,join
  kafka.fix.stable-offset-fetch: "false"
  kafka.version: "4.2"
  topic.replication.factor: "3"
  workload.interval.ms: "1000"
  workload.records: "60"
expect: [no-duplicates]
fix:
  kafka.fix.stable-offset-fetch: "true"
seed: 5052602415224525
schedule:
  - kind: pause
    target: sender
    "on": {event: Produce, from: processor-2, nth: 5}
    for: 15s
