# VIOLATED no-duplicates (duplicate): record 1 (events-0 offset 0) is in the log again at offset 2, though producer-1 sent it once
#
#     2.131s   producer-1 sends record 1 to events-0
#     2.136s ! producer-1 stops hearing everyone for 50s
#     2.136s   broker-2 appends record 1 to events-0 at offset 0
#     2.137s   reader-1 polls record 1 from events-0 at offset 0
#    32.136s   producer-1 gets no answer to Produce from broker-2 in time, and closes the connection
#    32.136s   producer-1 will retry record 1 after REQUEST_TIMED_OUT
#    32.136s ! broker-2 crashes (back after 1s)
#    39.816s   controller fences broker-2, whose heartbeats have stopped
#    39.816s   controller makes broker-3 leader of events-0, with ISR {3,1}
#    41.215s   controller makes broker-2 leader of events-0, with ISR {3,1,2}
#    52.533s   broker-2 refuses record 1 for events-0: OUT_OF_ORDER_SEQUENCE_NUMBER
#    52.533s   producer-1 will retry record 1 after OUT_OF_ORDER_SEQUENCE_NUMBER
#    52.533s   producer-1 raises its own epoch to 1, and numbers its records for events-0 from 0 again
#    52.731s   broker-2 appends record 1 to events-0 at offset 2
#
# This is Kafka's defect restart-forgets-batches.
#   cause:    A restarted broker remembers only an idempotent producer's last batch, so a retry of an earlier one is
#             written again.
#   fixed in: no release
#   avoid it: set producer.max.in.flight.requests.per.connection=1
#   accept:   --accept restart-forgets-batches simulates it as fixed
format: 2
name: failures/restart-forgets-batches
protocol: produce
settings:
  broker.min.insync.replicas: "2"
  topic.replication.factor: "3"
  workload.consumers: "1"
  workload.interval.ms: "2000"
  workload.partitions: "1"
  workload.producers: "1"
  workload.records: "2"
  workload.records.per.transaction: "1"
expect: [no-duplicates]
accept: [forgotten-isr-expansion, stale-follower-offset, first-batch-overtaken, expiry-renumbers-batches, deposed-leader-renumbers]
fix:
  producer.max.in.flight.requests.per.connection: "1"
seed: 2902691626125755
fast-forward: true
schedule:
  - kind: partition
    target: sender
    direction: in
    "on": {event: Produce, nth: 1}
    for: 50s
  - kind: crash
    target: broker-2
    "on": {event: rpc.request-timed-out, from: producer-1, nth: 1}
    for: 1s
