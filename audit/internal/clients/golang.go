package clients

import (
	"github.com/txnsim/txnsim/checker"
	"github.com/txnsim/txnsim/internal/catalog"
	"github.com/txnsim/txnsim/model/config"
)

// Sarama follows NewConfig and Config.Validate of release 1.62.
var Sarama = &Client{
	Name: "sarama", IdempotentInFlight: 1,
	defaults: config.Settings{
		Acks: "1", Idempotence: "false", Retries: "3", InFlight: "5", linger: "0", requestTimeout: "10000", "producer.retry.backoff.max.ms": "100",
		sessionTimeout: "10000", pollInterval: "60000", Assignors: "range", pollRecords: "1",
		// A goroutine commits the offsets that the handler has marked.
		CommitTrigger: "timer", AutoStore: "false", "consumer.auto.commit.interval.ms": "1000",
	},
	deriveAndValidate: func(s, given config.Settings) error {
		isIdempotent := s[Idempotence] == "true"
		switch {
		case given[TransactionalID] != "" && !isIdempotent:
			return newConfigError(TransactionalID, "sarama rejects a transactional producer unless enable.idempotence (Producer.Idempotent) is true")
		case isIdempotent && s[Acks] != "all":
			return newConfigError(Idempotence, "sarama rejects idempotence unless acks (Producer.RequiredAcks) is all; its default is 1")
		case isIdempotent && getInt(s, InFlight, 1) > 1:
			return newConfigError(Idempotence, "sarama rejects idempotence unless max.in.flight.requests.per.connection (Net.MaxOpenRequests) is 1; its default is 5")
		}
		clampRequestTimeout(s)
		return nil
	},
	apiCalls: map[string]string{
		Acks + "=all": "Producer.RequiredAcks = sarama.WaitForAll", Idempotence + "=true": "Producer.Idempotent = true",
		InFlight + "=1": "Net.MaxOpenRequests = 1", Isolation + "=read_committed": "Consumer.IsolationLevel = sarama.ReadCommitted",
		OffsetReset + "=earliest": "Consumer.Offsets.Initial = sarama.OffsetOldest",
	},
	listLimits: func(s config.Settings, roles catalog.Roles) []Limit {
		if roles&catalog.Producer == 0 || s[Idempotence] == "true" || s[Retries] == "0" {
			return nil
		}
		return []Limit{{[]checker.Guarantee{checker.Ordered}, "without idempotence, sarama's retries can reorder records even with one request in flight (IBM/sarama#2860)"}}
	},
}

// FranzGo follows defaultCfg and cfg.validate in package kgo of release 1.22. Like
// Java's, its auto commit covers only the records that an earlier poll returned.
var FranzGo = &Client{
	Name: "franz-go", IdempotentInFlight: 1,
	defaults: config.Settings{
		Idempotence: "true", linger: "10", requestTimeout: "10000", transactionTimeout: "40000", "producer.batch.size": "1000012",
		"producer.retry.backoff.ms": "250", "producer.retry.backoff.max.ms": "5000",
		"consumer.retry.backoff.ms": "250", "consumer.retry.backoff.max.ms": "5000",
		OffsetReset: "earliest", Assignors: "cooperative-sticky", pollInterval: "60000", "consumer.fetch.max.wait.ms": "5000",
	},
	deriveAndValidate: func(s, given config.Settings) error {
		if given[TransactionalID] != "" {
			s[AutoCommit] = "false"
		}
		switch {
		case s[Idempotence] != "true":
			if given[InFlight] == "" {
				s[InFlight] = "1"
			}
		case s[Acks] == "0" || s[Acks] == "1":
			return newConfigError(Acks, "franz-go rejects acks="+s[Acks]+" unless enable.idempotence is false (kgo.DisableIdempotentWrite)")
		case getInt(given, InFlight, 1) != 1:
			return newConfigError(InFlight, "franz-go rejects a value other than 1 with enable.idempotence=true, and always uses 5")
		case given[InFlight] != "":
			s[InFlight] = "5" // sink.go, newSink: the option has no effect with idempotence
		}
		clampRequestTimeout(s)
		return nil
	},
	apiCalls: map[string]string{
		Acks + "=all": "kgo.RequiredAcks(kgo.AllISRAcks())", Idempotence + "=true": "no kgo.DisableIdempotentWrite()",
		InFlight + "=1": "no kgo.MaxProduceRequestsInflightPerBroker()", Isolation + "=read_committed": "kgo.FetchIsolationLevel(kgo.ReadCommitted())",
		OffsetReset + "=none": "kgo.ConsumeResetOffset(kgo.NoResetOffset().AtStart())",
	},
}

// KafkaGo follows Writer and Reader of release 0.4.51. Its producer has neither idempotence nor transactions.
var KafkaGo = &Client{
	Name: "kafka-go",
	defaults: config.Settings{
		// partitionWriter sends one batch at a time, in at most 10 attempts.
		Acks: "0", Idempotence: "false", Retries: "9", InFlight: "1", linger: "1000", requestTimeout: "10000", "producer.batch.size": "1048576",
		OffsetReset: "earliest", Assignors: "range,roundrobin", sessionTimeout: "30000", "consumer.fetch.max.wait.ms": "10000",
		// Reader.ReadMessage commits each record before it returns it.
		AutoCommit: "false", CommitOrder: "before", pollRecords: "1",
	},
	deriveAndValidate: func(s, given config.Settings) error {
		switch {
		case given[TransactionalID] != "":
			return newConfigError(TransactionalID, "kafka-go's Writer has no transactions")
		case s[Idempotence] == "true":
			return newConfigError(Idempotence, "kafka-go's Writer has no idempotence")
		}
		s[AutoCommit] = "false" // CommitInterval only delays the commits that the application requests
		s[InFlight] = "1"
		clampRequestTimeout(s)
		return nil
	},
	apiCalls: map[string]string{
		Acks + "=all": "RequiredAcks: kafka.RequireAll", CommitOrder + "=after": "FetchMessage, and CommitMessages after processing",
		Isolation + "=read_committed": "IsolationLevel: kafka.ReadCommitted", OffsetReset + "=earliest": "StartOffset: kafka.FirstOffset",
	},
	listLimits: func(s config.Settings, roles catalog.Roles) (limits []Limit) {
		if roles&catalog.Producer != 0 && s[Retries] != "0" {
			limits = append(limits, Limit{resendGuarantees, "kafka-go's Writer has its own retry loop"})
		}
		if roles&catalog.Consumer != 0 && s[Isolation] == "read_committed" {
			limits = append(limits, Limit{[]checker.Guarantee{checker.Atomic}, "kafka-go's Reader does not filter the records of aborted transactions"})
		}
		return limits
	},
}

// resendGuarantees are the guarantees that depend on a client's retry logic.
var resendGuarantees = []checker.Guarantee{checker.NoDuplicates, checker.Ordered}
