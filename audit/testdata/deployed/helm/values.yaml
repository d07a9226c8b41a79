kafka:
  image:
    tag: 3.8.1-debian-12-r0
  sasl:
    client:
      passwords: example-secret
  controller:
    replicaCount: 3
    extraConfig: |
      default.replication.factor=3
  extraConfig: |
    default.replication.factor=1
    ssl.key.password=example-secret
  commonLabels:
    release: "{{ .Release.Name }}"
