micronaut:
  application:
    name: billing
kafka:
  bootstrap:
    servers: broker.example:9092
  retries: 9
  producers:
    default:
      acks: 1
    invoices:
      linger.ms: 3
