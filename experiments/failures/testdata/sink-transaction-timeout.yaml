# VIOLATED no-loss (unprocessed): record 22 (input-0 offset 5) is committed, but group "job" never processed it to any lasting effect
#
#    36.801s   worker-1 polls record 22 from input-0 at offset 5
#    36.806s   worker-1 sends record 24, made from record 22, to output-0 in transaction 9
#    37.321s   worker-1 has prepared transaction 9, with record 24
#    38.335s ! store crashes (back after 60s)
#    38.335s   manager-1 gets no answer to COMMIT from store, as the connection fails
#    38.335s   manager-1 exits: no response from the database to COMMIT
#    39.351s   manager-1 exits: the database transaction was rolled back: its connection was lost (59 times)
#    88.813s   worker-1 exits: no request from the job manager for 51s
#    96.890s   broker-2 aborts the transaction of attempt1.worker-1.5, which is older than transaction.timeout.ms
#    96.891s   broker-2 writes the ABORT marker for record 24 to output-0 at offset 10
#    99.916s   manager-1 asks to commit transaction 9, with record 24
#    99.918s   broker-2 refuses to commit for attempt1.worker-1.5 at epoch 0: INVALID_TXN_STATE
#    99.918s   manager-1 gets an error from CommitTransaction for attempt1.worker-1.5: the producer has failed: INVALID_TXN_STATE
#    99.992s   worker-1 seeks to offset 6 of input-0 (past record 22)
format: 2
name: failures/sink-transaction-timeout
protocol: checkpoint-sink
settings:
  app.first.write: wait
  app.producer: careful
  app.restore: best-effort
  broker.min.insync.replicas: "2"
  consumer.auto.offset.reset: earliest
  consumer.enable.auto.commit: "false"
  consumer.isolation.level: read_committed
  faults: crash
  kafka.version: "4.2"
  topic.replication.factor: "3"
  workload.call.delay.ms: "5"
  workload.interval.ms: "10000"
  workload.partitions: "2"
  workload.records: "12"
  workload.records.per.transaction: "2"
expect: [no-loss]
fix:
  broker.transaction.two.phase.commit.enable: "true"
  producer.transaction.two.phase.commit.enable: "true"
seed: 2602485986391048
fast-forward: true
schedule:
  - kind: crash
    target: sender
    "on": {event: database.row-written, from: store, nth: 30}
    for: 1m0s
