format: 1
title: A longer pause repeats more records
scenario: consume
settings: {app.commit: auto, app.processing.ms: 20, consumer.session.timeout.ms: 10000}
schedule:
  - {kind: pause, target: consumer-1, at: 6s}
jitter: 5s
x: {key: for, label: length of the pause, values: [2s, 5s, 15s, 30s], scale: linear}
series: {key: consumer.auto.commit.interval.ms, values: [500, 5000]}
measure: duplicated
runs: 3
