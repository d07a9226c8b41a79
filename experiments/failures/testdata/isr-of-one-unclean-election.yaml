# VIOLATED no-loss (lost-write): record 7 (events-1 offset 1) was acknowledged to producer-1 and then lost: the final reader reached the end of the log without it
#
#    59.476s ! broker-2 begins a clean shutdown (back after 8.16s)
#    59.476s   controller makes broker-3 leader of events-1, with ISR {3}
#    59.477s ! broker-3 is cut off from controller for 9s
#    67.557s   controller finds no leader for events-1
#    67.733s   controller makes broker-2 leader of events-1 by unclean election, with ISR {2}
#    68.839s   producer-1 sends record 7 to events-1
#    68.845s   broker-3 appends record 7 to events-1 at offset 1
#    69.109s   producer-1 has record 7 acknowledged at offset 1
#    69.110s   broker-3 truncates events-1 to match its leader, leaving it at offset 1, without record 7
format: 2
name: failures/isr-of-one-unclean-election
protocol: produce
settings:
  faults: crash,restart,pause,partition,reset,hold,slow-link,slow-disk
  topic.min.insync.replicas: "1"
  topic.replication.factor: "2"
  topic.unclean.leader.election.enable: "true"
  workload.consumers: "1"
  workload.interval.ms: "30000"
  workload.producers: "1"
  workload.records: "9"
expect: [no-loss]
fix:
  topic.min.insync.replicas: "2"
  topic.unclean.leader.election.enable: "false"
seed: 4458749224521108
fast-forward: true
schedule:
  - kind: partition
    target: broker-3
    peers: [controller]
    "on": {event: producer.batch-acknowledged, from: producer-1, nth: 2}
    for: 9s
  - kind: restart
    target: receiver
    "on": {event: Fetch, reply: true, from: broker-1, nth: 3}
    for: 1s
