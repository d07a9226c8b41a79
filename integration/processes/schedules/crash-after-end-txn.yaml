# Kills an instance after the coordinator has committed its transaction, and before it receives the response.
format: 2
protocol: process
schedule:
  - {kind: crash, target: receiver, on: {event: EndTxn, reply: true, nth: 3}, for: 1s}
