// Package clients tests the wire server against real Kafka client libraries over loopback TCP.
package clients
