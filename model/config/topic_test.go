package config

import (
	"strings"
	"testing"
	"time"

	"github.com/txnsim/txnsim/model/kafka"
)

var defaultCleanup = kafka.Cleanup{
	Delete: true, SegmentBytes: 1 << 30, SegmentAge: 7 * 24 * time.Hour, DeleteRetention: 24 * time.Hour,
	MaxCompactionLag: kafka.MaxCleanupDuration, MinCleanableRatio: 0.5,
}

func TestCleanupSettingsApplyInOrderOfPrecedence(t *testing.T) {
	cfg := mustParseConfig(t, "broker.log.cleanup.policy=compact broker.log.roll.ms=1 topic.segment.ms=2 topic.delete.retention.ms=3")
	topic, err := cfg.ResolveTopic(Settings{"delete.retention.ms": "4"})
	if err != nil {
		t.Fatal(err)
	}
	expected := defaultCleanup
	expected.Compact = true
	expected.Delete = false
	expected.SegmentAge = 2 * time.Millisecond
	expected.DeleteRetention = 4 * time.Millisecond
	expectEqual(t, "Cleanup", topic.Cleanup, expected)
	expectEqual(t, "the scenario's DeleteRetention", cfg.Topic.Cleanup.DeleteRetention, 3*time.Millisecond)
}

func TestInvalidCleanupSettingsAreRejected(t *testing.T) {
	for overrides, expected := range map[string]string{
		"cleanup.policy=compact,remove":                   `got the item "remove"`,
		"segment.ms=0":                                    "topic.segment.ms",
		"min.cleanable.dirty.ratio=NaN":                   "in [0, 1]",
		"min.compaction.lag.ms=2 max.compaction.lag.ms=1": "exceeds max.compaction.lag.ms=1",
	} {
		_, err := mustParseConfig(t, "").ResolveTopic(parseSettingsText(overrides))
		if err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("ResolveTopic(%s) returned %v, expected an error with %q", overrides, err, expected)
		}
	}
}
