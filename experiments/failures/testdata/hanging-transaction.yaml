# VIOLATED live (stuck-lso): read_committed consumers of events-1 are stuck at offset 12 of 14, because a transaction is still open there
#
#     3.097s   producer-2 sends record 28 to events-1 in transaction 10
#     3.097s   producer-2 asks to commit transaction 10, with record 28 and 2 others
#     3.097s ! producer-2 is cut off from everyone for 150s
#    33.097s   producer-2 gets no answer to AddPartitionsToTxn from broker-2 in time, and closes the connection
#    63.097s   producer-2 gets an error from CommitTransaction for producer-2: timed out after max.block.ms=60000 (2 times)
#    63.197s   producer-2 gets no answer to FindCoordinator from broker-1 in time, and closes the connection
#   153.199s   producer-2 gives up on record 28 and 1 other: delivery.timeout.ms has passed
#   153.199s   producer-2 gets an error from CommitTransaction for producer-2: the transaction must be aborted: delivery.timeout.ms has passed
#   153.199s   producer-2 asks to abort transaction 10, with record 28 and 2 others
#   153.201s   producer-2 has aborted transaction 10, with record 28 and 2 others
#   153.203s   broker-1 appends record 28 and 1 other to events-1 starting at offset 12, though transaction 10 is over
#   153.827s   broker-2 handles the AddPartitionsToTxn that producer-2 sent 150.7s ago and has given up on
format: 2
name: failures/hanging-transaction
protocol: transactions
settings:
  broker.min.insync.replicas: "2"
  broker.transaction.partition.verification.enable: "false"
  consumer.auto.offset.reset: earliest
  consumer.isolation.level: read_committed
  kafka.version: "3.9"
  topic.replication.factor: "3"
  workload.consumers: "1"
  workload.records: "31"
  workload.records.per.transaction: "3"
expect: [live]
accept: [last-replica-standing, forgotten-isr-expansion, late-end-txn, late-produce-joins-next, late-marker, coordinator-loads-unreplicated]
fix:
  broker.transaction.partition.verification.enable: "true"
seed: 4479975773134894
fast-forward: true
schedule:
  - kind: partition
    target: sender
    "on": {event: AddPartitionsToTxn, from: producer-2, nth: 6}
    for: 2m30s
