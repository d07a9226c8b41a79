package clients

import (
	"github.com/txnsim/txnsim/checker"
	"github.com/txnsim/txnsim/internal/catalog"
	"github.com/txnsim/txnsim/model/config"
)

// KafkaJS follows src/index.js, src/producer and src/consumer of release 2.2.4.
var KafkaJS = &Client{
	Name: "kafkajs", IdempotentInFlight: 5,
	defaults: config.Settings{
		Idempotence: "false", Retries: "5", InFlight: "1000000", linger: "0", "producer.retry.backoff.ms": "300", "producer.retry.backoff.max.ms": "30000",
		Isolation: "read_committed", Assignors: "roundrobin", sessionTimeout: "30000", pollInterval: "60000", "consumer.fetch.max.wait.ms": "5000",
		// The runner commits the offsets that eachMessage has resolved, after each batch.
		AutoCommit: "false",
	},
	deriveAndValidate: func(s, given config.Settings) error {
		if given[TransactionalID] != "" && given[Idempotence] == "" {
			s[Idempotence] = "true"
		}
		if s[Idempotence] == "true" && getInt(s, InFlight, 0) > 5 {
			s[InFlight] = "5" // the modelled producer's maximum
		}
		s[AutoCommit] = "false"
		clampRequestTimeout(s)
		return nil
	},
	apiCalls: map[string]string{
		Acks + "=all": "send({acks: -1})", Idempotence + "=true": "idempotent: true", InFlight + "=1": "maxInFlightRequests: 1",
		Isolation + "=read_committed": "readUncommitted: false", OffsetReset + "=earliest": "fromBeginning: true",
	},
	listLimits: func(s config.Settings, roles catalog.Roles) []Limit {
		const reason = "KafkaJS retries each call to send separately, and has its own logic for sequence numbers"
		switch {
		case roles&catalog.Producer == 0 || s[Retries] == "0":
			return nil
		case s[Idempotence] == "true":
			// sendMessages.js rolls the sequence back after an error, so the broker can discard a later batch as a duplicate.
			return []Limit{{[]checker.Guarantee{checker.NoLoss, checker.NoDuplicates, checker.Ordered, checker.Atomic, checker.Linearizable}, reason}}
		default:
			return []Limit{{resendGuarantees, reason}}
		}
	},
}
