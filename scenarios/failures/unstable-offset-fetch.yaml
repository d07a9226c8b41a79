format: 2
about: A partition's new owner is given the old offset while a newer one waits for its marker.
source: KIP-447; KAFKA-9346
protocol: consume-transform-produce
settings:
  topic.replication.factor: 3
  broker.min.insync.replicas: 2
  consumer.isolation.level: read_committed
  consumer.auto.offset.reset: earliest
  kafka.version: 4.2
  consumer.session.timeout.ms: 10000
  workload.records: 60
  workload.interval.ms: 1000
  kafka.fix.stable-offset-fetch: false
  app.producer: careful
  app.first.write: wait
  faults: [pause, hold, join]
expect: [no-duplicates]
fix:
  kafka.fix.stable-offset-fetch: true
