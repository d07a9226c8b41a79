package clients

import (
	"math"
	"strconv"

	"github.com/txnsim/txnsim/model/config"
)

// Librdkafka follows rdkafka_conf.c of release 2.16, which Confluent's Python, Go,
// .NET and JavaScript clients, and kcat, are built on.
var Librdkafka = &Client{
	Name: "librdkafka", IdempotentInFlight: 5,
	defaults: config.Settings{
		Idempotence: "false", InFlight: "1000000", linger: "5", "producer.batch.size": "1000000", deliveryTimeout: "300000",
		"producer.reconnect.backoff.ms": "100", "producer.reconnect.backoff.max.ms": "10000",
		"consumer.reconnect.backoff.ms": "100", "consumer.reconnect.backoff.max.ms": "10000",
		Isolation: "read_committed", Assignors: "range,roundrobin",
		// A background thread commits the offsets of the delivered records. Each poll returns one record.
		CommitTrigger: "timer", pollRecords: "1",
	},
	deriveAndValidate: func(s, given config.Settings) error {
		ms, err := strconv.ParseFloat(s[linger], 64)
		if err == nil && ms >= 0 && ms <= 900_000 {
			s[linger] = strconv.Itoa(int(math.Ceil(ms)))
		}
		if s[deliveryTimeout] == "0" { // infinite
			s[deliveryTimeout] = strconv.Itoa(math.MaxInt32)
		}
		if given[TransactionalID] != "" {
			timeout := getInt(s, transactionTimeout, 60_000)
			switch {
			case given[Idempotence] == "false":
				return newConfigError(Idempotence, "librdkafka rejects a transactional.id with enable.idempotence=false")
			case getInt(given, deliveryTimeout, 0) > timeout:
				return newConfigError(deliveryTimeout, "librdkafka rejects a value above transaction.timeout.ms="+strconv.Itoa(timeout))
			case given[deliveryTimeout] == "":
				s[deliveryTimeout] = strconv.Itoa(timeout)
			}
			if given[Idempotence] == "" {
				s[Idempotence] = "true"
			}
		}
		if s[Idempotence] == "true" && given[InFlight] == "" {
			s[InFlight] = "5"
		}
		if s["consumer.group.protocol"] != "consumer" && getInt(s, pollInterval, 300_000) < getInt(s, sessionTimeout, 45_000) {
			if given[pollInterval] == "" {
				return newConfigError(sessionTimeout, "librdkafka rejects a value above max.poll.interval.ms")
			}
			return newConfigError(pollInterval, "librdkafka rejects a value below session.timeout.ms")
		}
		clampRequestTimeout(s)
		return nil
	},
}
