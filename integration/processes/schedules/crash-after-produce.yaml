# Kills an instance after a broker has appended its output, and before it commits the input's offset.
format: 2
protocol: process
schedule:
  - {kind: crash, target: receiver, on: {event: Produce, reply: true, nth: 2}, for: 1s}
