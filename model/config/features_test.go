package config

import (
	"testing"
	"time"
)

func TestClientFeatureFlagsOverrideRelease(t *testing.T) {
	expectEqual(t, "linger.ms on 3.9", mustParseConfig(t, "kafka.version=3.9 kafka.fix.linger-by-default=true").Producer.Linger, 5*time.Millisecond)
	expectEqual(t, "linger.ms on 4.4", mustParseConfig(t, "kafka.fix.linger-by-default=false").Producer.Linger, 0)
	expectEqual(t, "consumer protocol", mustParseConfig(t, "kafka.fix.consumer-group-protocol=false").HasConsumerProtocol(), false)

	cfg := mustParseConfig(t, "kafka.fix.reject-in-flight-above-five=false kafka.fix.exponential-retry-backoff=false")
	producer, err := cfg.ResolveProducer(parseSettingsText("max.in.flight.requests.per.connection=6"))
	if err != nil {
		t.Fatal(err)
	}
	expectEqual(t, "idempotence", producer.Idempotence, false)
	expectEqual(t, "retry.backoff.max.ms", producer.RetryBackoffMax, producer.RetryBackoff)

	consumer, err := mustParseConfig(t, "kafka.fix.revoke-in-poll=false").ResolveConsumer(parseSettingsText("group.id=g group.protocol=consumer"))
	if err != nil {
		t.Fatal(err)
	}
	expectEqual(t, "RevokesOutsidePoll", consumer.RevokesOutsidePoll, true)
}
