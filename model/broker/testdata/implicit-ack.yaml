format: 2
name: failures/first-batch-overtaken
protocol: produce
settings:
  broker.min.insync.replicas: "2"
  faults: default
  kafka.client: librdkafka
  producer.max.in.flight.requests.per.connection: "5"
  producer.metadata.max.age.ms: "2000"
  producer.request.timeout.ms: "2000"
  topic.replication.factor: "3"
  workload.interval.ms: "200"
  workload.producers: "4"
  workload.records: "40"
expect: [no-loss]
fix:
  producer.max.in.flight.requests.per.connection: "1"
seed: 2344364373011149
schedule:
  - kind: pause
    target: controller
    at: 390ms
    for: 9.752s
  - kind: wipe
    target: broker-3
    at: 140ms
    for: 42ms
  - kind: reset
    target: receiver
    "on": {event: ListOffsets, from: reader-1, nth: 1}
