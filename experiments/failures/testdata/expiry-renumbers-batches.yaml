# VIOLATED no-duplicates (duplicate): record 24 (events-0 offset 23) is in the log again at offset 24, though producer-1 sent it once
#
#   105.709s ! producer-1 is cut off from everyone for 123s
#   112.950s   producer-1 sends record 24 to events-0
#   135.709s   producer-1 will retry record 24 after REQUEST_TIMED_OUT
#   229.389s   broker-3 refuses record 24 for events-0: OUT_OF_ORDER_SEQUENCE_NUMBER
#   229.389s   producer-1 will retry record 24 after OUT_OF_ORDER_SEQUENCE_NUMBER
#   229.389s   producer-1 raises its own epoch to 1, and numbers its records for events-0 from 0 again
#   229.470s   broker-3 handles the Produce that producer-1 sent 116.5s ago and has given up on
#   229.470s   broker-3 appends record 24 to events-0 at offset 23
#   229.471s   reader-1 polls record 24 from events-0 at offset 23
#   229.599s   broker-3 appends record 24 to events-0 at offset 24
#   229.603s   reader-1 polls record 24 from events-0 at offset 24
#
# This is Kafka's defect expiry-renumbers-batches (KAFKA-14397).
#   cause:    After a batch expires, the producer resends later batches under a new epoch while their first copies can
#             still arrive.
#   fixed in: no release
#   avoid it: set producer.max.in.flight.requests.per.connection=1
#   accept:   --accept expiry-renumbers-batches simulates it as fixed
format: 2
name: failures/expiry-renumbers-batches
protocol: produce
settings:
  broker.min.insync.replicas: "2"
  topic.replication.factor: "3"
  workload.consumers: "1"
  workload.interval.ms: "10000"
  workload.partitions: "1"
  workload.records: "24"
  workload.records.per.transaction: "1"
expect: [no-duplicates]
accept: [forgotten-isr-expansion, first-batch-overtaken, restart-forgets-batches, deposed-leader-renumbers]
fix:
  producer.max.in.flight.requests.per.connection: "1"
seed: 6415411278729603
fast-forward: true
schedule:
  - kind: partition
    target: sender
    "on": {event: Produce, from: producer-1, nth: 9}
    for: 2m3s
