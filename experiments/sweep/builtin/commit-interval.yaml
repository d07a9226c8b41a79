format: 1
title: Exactly-once state trades delay against the time spent in commits
about: One Kafka Streams thread counts 100 records a second for 20 s, in two stages.
scenario: stream-processor
settings:
  app.producer: plain
  kafka.fix.confirm-restore-target: false
  broker.group.initial.rebalance.delay.ms: 0
  producer.linger.ms: 5
  workload.consumers: 1
  workload.producers: 1
  workload.records: 2000
  workload.records.per.transaction: 1
  workload.interval.ms: 10
schedule: []
runs: 5
x: {key: app.commit.interval.ms, label: commit.interval.ms, values: [10, 30, 100, 300, 1000, 3000], scale: log}
series:
  cases:
    - {label: exactly_once_v2}
    - {label: at_least_once, settings: {app.processing.guarantee: at_least_once}}
grids:
  - measure: end-to-end-delay
    y: {title: Time from input to committed count, scale: log}
  - measure: sum:commit.seconds
    y: {title: Time blocked in commits, scale: log}
  - about: The process crashes once, between 10 s and 13 s.
    schedule:
      - {kind: crash, target: processor-1, at: 10s, for: 1s}
    jitter: 3s
    runs: 12
    measure: duplicated
    y: {title: Repeated effects after a crash}
