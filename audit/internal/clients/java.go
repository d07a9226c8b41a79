package clients

import (
	"slices"
	"strings"

	"github.com/txnsim/txnsim/internal/suggest"
	"github.com/txnsim/txnsim/model/config"
)

// Java is the client that the simulator models.
var Java = &Client{Name: "java", IdempotentInFlight: 5}

// OldJava is the producer that Kafka 2.0 removed (kafka.producer.ProducerConfig in
// 0.10.2). It had no idempotence, and sent one request at a time.
var OldJava = &Client{
	Name: "java", IdempotentInFlight: 5,
	defaults: config.Settings{Acks: "0", Retries: "3", Idempotence: "false", InFlight: "1", requestTimeout: "10000"},
}

// Spring follows KafkaMessageListenerContainer of Spring for Apache Kafka 4.2.
var Spring = &Client{
	Name: "spring", IdempotentInFlight: 5,
	defaults: config.Settings{AutoCommit: "false"},
	deriveAndValidate: func(s, given config.Settings) error {
		// Every mode commits a record's offset only after the listener has processed it.
		modes := []string{"record", "batch", "time", "count", "count_time", "manual", "manual_immediate"}
		mode, isSet := given[AckMode]
		switch {
		case isSet && !slices.Contains(modes, mode):
			return newConfigError(AckMode, suggest.FormatChoices(mode, modes))
		case strings.HasPrefix(mode, "manual") && s[AutoCommit] == "true":
			return newConfigError(AutoCommit, "Spring's listener container does not start with auto commit and a manual ack-mode")
		}
		return nil
	},
}
