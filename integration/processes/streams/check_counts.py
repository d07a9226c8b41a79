"""Reads the final state on stdin, and fails unless each key's last count is its number of inputs."""

import collections
import json
import sys

state = json.load(sys.stdin)
expected_counts = collections.Counter(record["key"] for record in state["inputs"])
last_counts = {record["key"]: int(record["value"]) for record in state["outputs"]}
for key in sorted(expected_counts.keys() | last_counts.keys()):
    if last_counts.get(key) != expected_counts[key]:
        sys.exit(f"key {key} has {expected_counts[key]} inputs, but its last count is {last_counts.get(key)}")
