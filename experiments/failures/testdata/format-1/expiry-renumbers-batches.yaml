# VIOLATED no-duplicates (duplicate): record 21 (events-0 offset 20) is in the log again at offset 24, though producer-1 sent it once
#
#     1.651s ! broker-1 is cut off from everyone for 5s
#     2.466s   producer-1 sends record 21 to events-0
#     3.650s   producer-1 will retry record 21 and 3 others after REQUEST_TIMED_OUT
#     7.094s   broker-1 refuses record 21 and 3 others for events-0: OUT_OF_ORDER_SEQUENCE_NUMBER
#     7.094s   producer-1 raises its own epoch to 1, and numbers its records for events-0 from 0 again
#     7.219s   broker-1 handles the Produce that producer-1 sent 4.75s ago and has given up on
#     7.219s   broker-1 appends record 21 and 3 others to events-0 starting at offset 20
#     7.301s   broker-1 appends record 21 and 3 others to events-0 starting at offset 24
#     8.750s   reader-1 polls records 21, 21 and 31 others from events-0 starting at offset 11
format: 1
name: failures/expiry-renumbers-batches
protocol: produce
settings:
  cluster.brokers: "1"
  faults: partition,hold
  producer.delivery.timeout.ms: "5000"
  producer.max.in.flight.requests.per.connection: "5"
  producer.request.timeout.ms: "2000"
  workload.partitions: "1"
  workload.producers: "1"
  workload.records: "40"
expect: [no-duplicates]
fix:
  producer.max.in.flight.requests.per.connection: "1"
seed: 7191793736147502
schedule:
  - kind: partition
    target: sender
    "on": {event: Produce, reply: true, from: broker-1, nth: 5}
    for: 5s
