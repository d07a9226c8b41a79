package catalog

import "strconv"

// LossySetting is a setting that is not modelled, and under which Kafka can discard data.
// Ignoring it could produce a false OK verdict.
type LossySetting struct {
	// TopicKey, if there is one, overrides BrokerKey.
	TopicKey, BrokerKey string
	IsLossy             func(value string) bool
	// Cause does not include the value, which could contain a secret from a continuation line.
	Cause string
}

// The lossy settings. Kafka 4.0 removed CommitAcks.
var (
	RetentionBytes = LossySetting{
		TopicKey: "topic.retention.bytes", BrokerKey: "broker.log.retention.bytes",
		IsLossy: func(value string) bool {
			limit, err := strconv.ParseInt(value, 10, 64)
			return err != nil || limit >= 0
		},
		Cause: "limits the size of the log, which can delete a record before it is read",
	}
	CommitAcks = LossySetting{
		BrokerKey: "broker.offsets.commit.required.acks",
		IsLossy:   func(value string) bool { return value != "-1" },
		Cause:     "is not -1, so an acknowledged offset commit can be lost",
	}
)

// FindLossCause returns the Cause of the LossySetting that key=value enables, if there is one.
func FindLossCause(key, value string) (cause string, isLossy bool) {
	if key == "broker.log.retention.minutes" || key == "broker.log.retention.hours" {
		return "sets the retention time, which only broker.log.retention.ms does in a scenario", true
	}
	for _, setting := range []LossySetting{RetentionBytes, CommitAcks} {
		hasKey := key == setting.TopicKey || key == setting.BrokerKey
		if hasKey && setting.IsLossy(value) {
			return setting.Cause, true
		}
	}
	return "", false
}
