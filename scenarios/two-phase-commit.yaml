format: 2
about: XA across two databases, which is atomic and blocks while a coordinator is down.
protocol: two-phase-commit
settings:
  kafka.version: 4.4.0
  workload.records: 100
expect: [no-loss, no-duplicates, ordered, atomic, linearizable, live]
