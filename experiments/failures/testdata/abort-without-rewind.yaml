# VIOLATED no-loss (unprocessed): record 19 (input-2 offset 4) is committed, but group "processors" never processed it to any lasting effect
#
#    26.141s ! broker-1 has its WriteTxnMarkers to broker-1 held up in the network for 30s
#    26.153s   processor-2 polls record 19 from input-2 at offset 4
#    26.153s   processor-2 sends record 20, made from record 19, to output-2 in transaction 10
#    26.153s   processor-2 adds offset 5 of input-2 to transaction 10, for group processors
#    56.197s ! broker-3 has its Fetch to broker-1 held up in the network for 30s
#    86.153s   processor-2 asks to abort transaction 10, with record 20
#    86.153s   processor-2 gives up on record 20: its transaction is being aborted
#    87.277s   processor-2 has aborted transaction 10, with record 20
#    87.277s   processor-2 adds offset 7 of input-2 to transaction 17, for group processors (past record 19)
#    87.304s   processor-2 has committed transaction 17, with 2 records
format: 2
name: failures/abort-without-rewind
protocol: consume-transform-produce
settings:
  app.rewind: "false"
  broker.min.insync.replicas: "2"
  consumer.auto.offset.reset: earliest
  consumer.isolation.level: read_committed
  kafka.version: "4.2"
  topic.replication.factor: "3"
  workload.interval.ms: "6000"
  workload.processing.ms: "20"
  workload.producers: "1"
  workload.records: "20"
  workload.records.per.transaction: "2"
expect: [no-loss]
accept: [forgotten-isr-expansion, first-batch-overtaken, restart-forgets-batches, expiry-renumbers-batches, deposed-leader-renumbers, coordinator-loads-unreplicated]
fix:
  app.rewind: "true"
seed: 5375672668782705
fast-forward: true
schedule:
  - kind: hold
    "on": {event: WriteTxnMarkers, from: broker-1, nth: 7}
    for: 30s
  - kind: hold
    "on": {event: Fetch, from: broker-3, nth: 92}
    for: 30s
