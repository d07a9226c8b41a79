# VIOLATED no-duplicates (duplicate-effect): record 68 (input-0 offset 23) took effect twice: processor-1 turned it into record 183 (output-0 offset 47), and processor-2b turned it into record 184 (output-0 offset 46)
#
#     0.449s ! processor-2 freezes, and processor-2b is started in its place (for 61s)
#    45.213s   processor-1 polls record 68 and 39 others from input-0 starting at offset 3
#    45.571s ! processor-1 freezes
#    61.455s   broker-2 lets processor-2-cdf77f leave group processors
#    90.557s   processor-2b is given input-0, input-2 at epoch 7 of group processors
#    91.094s ~ processor-1 wakes up
#    91.280s   processor-1 sends record 183, made from record 68, to output-0 in transaction 83
#    91.299s   processor-2b starts from the committed offset 23 of input-0
#    91.301s   processor-2b polls record 68 and 19 others from input-0 starting at offset 23
#    91.301s   processor-2b sends record 184, made from record 68, to output-0 in transaction 84
#    91.303s   processor-2b asks to commit transaction 84, with record 184
#    91.304s   processor-1 asks to commit transaction 83, with record 183
#    91.307s   processor-2b has committed transaction 84, with record 184
#    91.308s   processor-1 has committed transaction 83, with record 183
format: 1
name: failures/rejoin-revives-zombie
protocol: consume-transform-produce
settings:
  app.group.metadata: at-commit
  broker.min.insync.replicas: "2"
  consumer.auto.offset.reset: earliest
  consumer.group.protocol: consumer
  consumer.isolation.level: read_committed
  faults: pause,twin
  kafka.version: "4.2"
  topic.replication.factor: "3"
  workload.interval.ms: "50"
  workload.records: "100"
  workload.records.per.transaction: "1"
expect: [no-duplicates]
fix:
  app.group.metadata: after-poll
seed: 8448677617808935
schedule:
  - kind: twin
    target: sender
    "on": {event: BeginTransaction, from: processor-2, nth: 10}
    for: 1m1s
  - kind: pause
    target: processor-1
    "on": {event: BeginTransaction, from: processor-2, nth: 12}
    for: 30.523s
    until: {event: Sleep, nth: 2}
