# VIOLATED no-loss (lost-write): record 1 (events-0 offset 0) was acknowledged to producer-1 and then lost: the final reader reached the end of the log without it
#
#     0.001s   producer-1 sends record 1 to events-0
#     0.007s   broker-1 appends record 1 to events-0 at offset 0
#    20.001s ! broker-2 has its Fetch to broker-1 held up in the network for 16s
#    20.001s ! broker-2 crashes and loses its disk (back after 1s)
#    27.590s   controller changes the ISR of events-0 from {1,2} to {1}
#    28.010s   broker-2 finds that its copy of events-0 now ends at offset 0, without record 1
#    30.007s   producer-1 gets no answer to Produce from broker-1 in time, and closes the connection
#    30.007s   producer-1 will retry record 1 after REQUEST_TIMED_OUT
#    30.121s   broker-1 refuses record 1 for events-0: NOT_ENOUGH_REPLICAS (8 times)
#    36.544s   broker-1 recognises record 1 as a retry, already in events-0 at offset 0
#    36.544s   producer-1 has record 1 acknowledged at offset 0
#    47.620s ! broker-1 begins a clean shutdown (back after 1s)
#    47.620s   controller makes broker-2 leader of events-0, with ISR {2}
#    47.622s   broker-1 truncates events-0 to match its leader, leaving it at offset 0, without record 1
format: 1
name: failures/stale-isr-expansion
protocol: produce
settings:
  broker.auto.leader.rebalance.enable: "false"
  broker.min.insync.replicas: "2"
  broker.replica.fetch.min.bytes: "1000000"
  broker.replica.fetch.wait.max.ms: "20000"
  broker.replica.lag.time.max.ms: "60000"
  cluster.brokers: "2"
  faults: wipe,hold,restart
  kafka.fix.broker-epoch-in-alter-partition: "false"
  topic.replication.factor: "2"
  workload.interval.ms: "0"
  workload.partitions: "1"
  workload.producers: "1"
  workload.records: "1"
expect: [no-loss]
fix:
  kafka.fix.broker-epoch-in-alter-partition: "true"
seed: 687590234280469
schedule:
  - kind: restart
    target: broker-1
    at: 47.62s
    for: 1s
  - kind: hold
    "on": {event: Fetch, from: broker-2, nth: 2}
    for: 1s
    until: {event: BecomeLeader, nth: 1}
  - kind: wipe
    target: sender
    "on": {event: Fetch, from: broker-2, nth: 2}
    for: 1s
