format: 1
title: A sequence number prevents the torn transaction at the speed of v1
scenario: transactions
settings: {app.abort.one.in: 0, workload.producers: 1, workload.interval.ms: 0}
x: {key: workload.records.per.transaction, label: records in a transaction, values: [3, 10, 30]}
series:
  cases:
    - {label: protocol v1, settings: {kafka.fix.transaction-v2: false}}
    - {label: v1 with txn-sequence, settings: {kafka.fix.transaction-v2: false, kafka.extension: txn-sequence}}
    - {label: protocol v2 (KIP-890)}
runs: 10
grids:
  - about: No faults, and a record each millisecond.
    settings: {app.processing.ms: 1, workload.records: 600}
    schedule: []
    measure: write-rate
    y: {title: Records committed}
  - about: No faults, and a record each millisecond.
    settings: {app.processing.ms: 1, workload.records: 600}
    schedule: []
    measure: read-delay
    y: {title: Time from send to read}
  - about: An EndTxn arrives after its retry.
    settings: {app.processing.ms: 250, workload.records: 90}
    schedule: [{kind: hold, on: {event: EndTxn}, for: 31.6s}]
    measure: violated
