# VIOLATED no-duplicates (duplicate): record 2 (events-0 offset 1) is in the log again at offset 4, though producer-1 sent it once
#
#     0.197s   producer-1 sends record 2 to events-0
#     0.203s   broker-1 appends records 2, 3 to events-0 at offset 1
#     0.203s ! producer-1 stops hearing everyone for 30s
#     0.203s   reader-1 polls records 2, 3 from events-0 at offset 1
#     0.240s ! broker-1 begins a clean shutdown
#     0.241s   controller finds no leader for events-0
#     1.240s ~ broker-1 starts again
#     1.342s   controller makes broker-1 leader of events-0 as an eligible leader replica, with ISR {1}
#    30.202s   producer-1 gets no answer to Produce from broker-1 in time, and closes the connection
#    30.202s   producer-1 will retry records 2, 3 after REQUEST_TIMED_OUT
#    30.264s   broker-1 refuses records 2, 3 for events-0: OUT_OF_ORDER_SEQUENCE_NUMBER
#    30.264s   producer-1 raises its own epoch to 1, and numbers its records for events-0 from 0 again
#    30.431s   broker-1 appends records 2, 3 to events-0 at offset 4
#    30.431s   reader-1 polls records 2, 3 from events-0 at offset 4
format: 1
name: failures/restart-forgets-batches
protocol: produce
settings:
  cluster.brokers: "1"
  faults: restart,partition
  producer.max.in.flight.requests.per.connection: "5"
  workload.interval.ms: "100"
  workload.partitions: "1"
  workload.producers: "1"
  workload.records: "40"
expect: [no-duplicates]
fix:
  producer.max.in.flight.requests.per.connection: "1"
seed: 3892764477385516
schedule:
  - kind: restart
    target: broker-1
    at: 240ms
    for: 1s
  - kind: partition
    target: receiver
    direction: in
    "on": {event: Produce, reply: true, from: broker-1, nth: 2}
    for: 30s
