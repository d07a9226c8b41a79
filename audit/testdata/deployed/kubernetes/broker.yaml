apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: kafka
spec:
  replicas: 3
  template:
    spec:
      containers:
        - name: kafka
          image: apache/kafka:4.1.1
          env:
            - name: KAFKA_NODE_ID
              valueFrom:
                fieldRef: {fieldPath: metadata.name}
            - name: KAFKA_MIN_INSYNC_REPLICAS
              value: "2"
      volumes:
        - name: data
          emptyDir: {}
