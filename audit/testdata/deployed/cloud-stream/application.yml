spring:
  cloud:
    stream:
      default-binder: events
      binders:
        events:
          type: kafka
          environment:
            spring.cloud.stream.kafka.binder.required-acks: 0
        mail:
          type: rabbit
      bindings:
        invoices-out-0:
          destination: invoices
        mails-out-0:
          binder: mail
        orders-in-0:
          group: billing
      kafka:
        binder:
          replication-factor: 3
          configuration:
            enable.auto.commit: true
            max.poll.records: 7
        bindings:
          orders-in-0:
            consumer:
              configuration:
                max.poll.records: 9
