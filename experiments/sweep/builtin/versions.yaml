# Each line is its latest release, and no panel accepts the defect that it shows.
format: 1
title: Five old anomalies are fixed, and Kafka 4.3 brought a new one
x: {key: kafka.version, label: Kafka release, values: [3.5, 3.6, 3.7, 3.8, 3.9, 4.0, 4.1, 4.2, 4.3, 4.4], scale: ordinal}
runs: 100
measure: violated
grids:
  - about: A write arrives after the abort (KIP-890).
    y: {title: Hanging transaction}
    scenario: failures/hanging-transaction
    settings:
      broker.transaction.partition.verification.enable: true # the default, where it exists
      producer.request.timeout.ms: 5000
      producer.delivery.timeout.ms: 5005
      app.abort.one.in: 0
      workload.producers: 1
      workload.records: 8
      workload.records.per.transaction: 1
    schedule: [{kind: hold, on: {event: Produce, nth: 8}, for: 7s}]
  - about: A commit arrives after its retry (KAFKA-17754).
    y: {title: Late EndTxn}
    scenario: failures/late-end-txn
    settings: {workload.producers: 1, workload.records: 40, workload.interval.ms: 0, app.processing.ms: 250, app.abort.one.in: 0}
    schedule: [{kind: hold, on: {event: EndTxn, nth: 2}, for: 31.6s}]
  - about: A write is stalled past the abort (KIP-890).
    y: {title: Write in the next transaction}
    scenario: failures/late-produce-joins-next
    settings:
      producer.linger.ms: 0
      producer.request.timeout.ms: 500
      producer.delivery.timeout.ms: 500
      app.abort.one.in: 0
      workload.producers: 1
      workload.records: 8
      workload.records.per.transaction: 1
    schedule: [{kind: slow-disk, target: receiver, on: {event: Produce, nth: 6}, for: 265ms, delay: 1.2s}]
  - about: The last in-sync replica loses power (KIP-966).
    y: {title: Last replica standing}
    scenario: failures/last-replica-standing
    settings: {workload.records: 24, app.producer: careful, app.first.write: wait}
    schedule:
      - {kind: partition, target: broker-1, at: 1s, for: 20s}
      - {kind: partition, target: broker-2, at: 6s, for: 15s}
      - {kind: power-loss, target: broker-3, at: 18s, for: 1s}
  - about: A marker arrives after its retry (KIP-1228).
    y: {title: Late marker}
    scenario: failures/late-marker
    settings: {workload.producers: 1, workload.interval.ms: 0, workload.records: 12, app.processing.ms: 10000, app.abort.one.in: 0}
    schedule: [{kind: hold, on: {event: WriteTxnMarkers}, for: 35s}]
  - about: A partition has no leader at the commit.
    y: {title: Skipped marker}
    scenario: failures/skipped-marker
    settings:
      {topic.replication.factor: 1, topic.min.insync.replicas: 1, workload.producers: 1, workload.records: 12, workload.partitions: 5}
    schedule: [{kind: crash, target: broker-2, on: {event: EndTxn, nth: 3}, for: 15s}]
