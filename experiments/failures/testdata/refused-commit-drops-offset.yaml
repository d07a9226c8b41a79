# VIOLATED atomic (torn-transaction): transaction 1 of processor-1 is torn: record 2 (output-0 offset 0) is visible, but its offset 1 was not committed (final-reader fetched no offset for group "processors" in input-0)
#
#     3.617s   processor-1 polls record 1 from input-0 at offset 0
#     3.617s   processor-1 sends record 2, made from record 1, to output-0 in transaction 1
#     3.617s   processor-1 adds offset 1 of input-0 to transaction 1, for group processors
#     3.626s ! broker-3 has its reply to broker-2's Fetch held up in the network for 6s
#     5.624s   processor-1 gets no answer to TxnOffsetCommit from broker-3 in time, and closes the connection (2 times)
#     8.626s   broker-3 drops the pending offset 1 of input-0 in group processors, because another write of that producer's offsets has failed (2 times)
#     9.627s   processor-1 asks to commit transaction 1, with record 2
#     9.629s   broker-1 appends record 2 to output-0 at offset 0
#     9.634s   processor-1 has committed transaction 1, with record 2
#     9.634s   broker-1 writes the COMMIT marker for record 2 to output-0 at offset 1
#
# This is Kafka's defect refused-commit-drops-offset.
#   cause:    A failed write of transactional offsets also drops their acknowledged retry, so the transaction commits
#             without them.
#   fixed in: 4.0.0
#   avoid it: no workaround is known
#   accept:   --accept refused-commit-drops-offset simulates it as fixed
format: 2
name: failures/refused-commit-drops-offset
protocol: consume-transform-produce
settings:
  broker.min.insync.replicas: "2"
  consumer.auto.offset.reset: earliest
  consumer.isolation.level: read_committed
  kafka.version: "3.9"
  producer.request.timeout.ms: "2000"
  topic.replication.factor: "3"
  workload.consumers: "1"
  workload.partitions: "1"
  workload.producers: "1"
  workload.records: "1"
  workload.records.per.transaction: "1"
expect: [atomic]
accept: [last-replica-standing, forgotten-isr-expansion, late-end-txn, late-produce-joins-next, late-marker, coordinator-loads-unreplicated]
fix:
  kafka.fix.keep-offsets-on-refused-commit: "true"
seed: 0
fast-forward: true
schedule:
  - kind: hold
    "on": {event: Fetch, reply: true, from: broker-3, nth: 6}
    for: 6s
