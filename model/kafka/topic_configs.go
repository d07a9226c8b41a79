package kafka

import (
	"math"
	"strconv"
	"strings"
	"time"
)

// The modelled topic configuration keys.
const (
	MinInsyncReplicasConfig     = "min.insync.replicas"
	UncleanLeaderElectionConfig = "unclean.leader.election.enable"
	RetentionConfig             = "retention.ms"
)

// ApplyConfig sets the field of t that corresponds to the configuration key name. isModelled is
// false if there is no such field, and any value is then valid.
func (t *Topic) ApplyConfig(name, value string) (isModelled, isValid bool) {
	value = strings.ToLower(strings.TrimSpace(value))
	switch name {
	case MinInsyncReplicasConfig:
		n, err := strconv.ParseInt(value, 10, 32)
		t.MinInsyncReplicas = int(n)
		return true, err == nil && n >= 1
	case UncleanLeaderElectionConfig:
		t.UncleanLeaderElection = value == "true"
		return true, value == "true" || value == "false"
	case RetentionConfig:
		const maxMillis = math.MaxInt64 / int64(time.Millisecond)
		n, err := strconv.ParseInt(value, 10, 64)
		t.Retention = new(time.Duration(min(n, maxMillis)) * time.Millisecond)
		return true, err == nil && n >= -1
	}
	for _, k := range CleanupKeys {
		if k.Name == name {
			return true, k.Parse(&t.Cleanup, value) == nil
		}
	}
	return false, true
}
