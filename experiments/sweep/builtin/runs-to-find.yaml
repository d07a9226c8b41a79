format: 1
title: Independent schedules find the common failures, and miss the rest
about: Each scenario under failures/, searched until its tenth violation.
runs: 1000
x: {key: scenario, label: "", values: [failures/*], scale: ranked}
measure: runs-to-find
y: {scale: log}
