apiVersion: v1
kind: ConfigMap
metadata:
  name: files
data:
  application.properties: |
    spring.kafka.producer.acks=0
    spring.kafka.producer.retries=${RETRIES}
  logback.xml: |
    <configuration/>
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: variables
data:
  RETRIES: "4"
  linger: "8"
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: billing
spec:
  template:
    spec:
      containers:
        - name: billing
          envFrom:
            - configMapRef: {name: variables}
          env:
            - name: SPRING_KAFKA_PRODUCER_PROPERTIES_LINGER_MS
              valueFrom:
                configMapKeyRef: {name: variables, key: linger}
            - name: SPRING_KAFKA_PROPERTIES_SASL_JAAS_CONFIG
              value: example-secret
