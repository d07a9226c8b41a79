# VIOLATED no-duplicates (duplicate): record 33 (events-2 offset 11) is in the log again at offset 14, though producer-2 sent it once
#
#     2.024s   producer-2 sends record 33 to events-2
#     2.029s   broker-1 appends record 33 and 2 others to events-2 starting at offset 11
#     2.030s ! producer-2 has its connections to everyone reset
#     2.030s   producer-2 will retry record 33 and 2 others after NETWORK_EXCEPTION
#     2.030s   reader-1 polls record 33 and 2 others from events-2 starting at offset 11
#     2.131s   broker-1 appends record 33 and 2 others to events-2 starting at offset 14
#     2.132s   reader-1 polls record 33 and 2 others from events-2 starting at offset 14
format: 1
name: failures/retry-duplicates
protocol: produce
settings:
  broker.min.insync.replicas: "2"
  faults: reset,hold
  producer.enable.idempotence: "false"
  topic.replication.factor: "3"
  workload.records: "60"
expect: [no-duplicates]
fix:
  producer.enable.idempotence: "true"
seed: 2607782032935655
schedule:
  - kind: reset
    target: receiver
    "on": {event: Produce, reply: true, from: broker-1, nth: 8}
