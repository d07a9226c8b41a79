package kafka

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// Cleanup holds a topic's settings for segments, retention and compaction, as in Kafka's LogConfig.
type Cleanup struct {
	Compact, Delete   bool // the items of cleanup.policy
	SegmentBytes      int64
	SegmentAge        time.Duration
	DeleteRetention   time.Duration
	MinCompactionLag  time.Duration
	MaxCompactionLag  time.Duration
	MinCleanableRatio float64
}

// CleanupKey is one setting of Cleanup.
type CleanupKey struct {
	Name       string // on a topic
	BrokerName string // of the broker's setting that supplies the topic's default
	Default    string
	// Parse sets the field of c, or returns the reason why value is invalid.
	Parse func(c *Cleanup, value string) error
}

// CleanupPolicyConfig is the topic configuration key that enables retention and compaction.
const CleanupPolicyConfig = "cleanup.policy"

// CleanupKeys lists the settings of Cleanup. It must not be modified.
var CleanupKeys = []CleanupKey{
	{CleanupPolicyConfig, "log.cleanup.policy", "delete", parseCleanupPolicy},
	{"segment.bytes", "log.segment.bytes", "1073741824", parseSegmentBytes},
	{"segment.ms", "log.roll.ms", "604800000", newMillisParser(1, func(c *Cleanup) *time.Duration { return &c.SegmentAge })},
	{"delete.retention.ms", "log.cleaner.delete.retention.ms", "86400000",
		newMillisParser(0, func(c *Cleanup) *time.Duration { return &c.DeleteRetention })},
	{"min.compaction.lag.ms", "log.cleaner.min.compaction.lag.ms", "0",
		newMillisParser(0, func(c *Cleanup) *time.Duration { return &c.MinCompactionLag })},
	{"max.compaction.lag.ms", "log.cleaner.max.compaction.lag.ms", "9223372036854775807",
		newMillisParser(1, func(c *Cleanup) *time.Duration { return &c.MaxCompactionLag })},
	{"min.cleanable.dirty.ratio", "log.cleaner.min.cleanable.ratio", "0.5", parseCleanableRatio},
}

// MaxCleanupDuration caps the durations of Cleanup, so that adding one to a time cannot overflow.
const MaxCleanupDuration = 100 * 365 * 24 * time.Hour

// Validate returns an error if two settings conflict, like LogConfig.validateValues.
func (c *Cleanup) Validate() error {
	if c.MinCompactionLag > c.MaxCompactionLag {
		return fmt.Errorf("min.compaction.lag.ms=%d exceeds max.compaction.lag.ms=%d", c.MinCompactionLag.Milliseconds(), c.MaxCompactionLag.Milliseconds())
	}
	return nil
}

func parseCleanupPolicy(c *Cleanup, value string) error {
	c.Compact = false
	c.Delete = false
	for _, item := range strings.FieldsFunc(value, func(r rune) bool { return r == ',' }) {
		switch strings.TrimSpace(item) {
		case "compact":
			c.Compact = true
		case "delete":
			c.Delete = true
		default:
			return fmt.Errorf("expected a list of compact and delete, got the item %q", item)
		}
	}
	return nil
}

func parseSegmentBytes(c *Cleanup, value string) (err error) {
	const minSegmentBytes = 14 // as in Kafka 3; current releases require 1 MiB
	c.SegmentBytes, err = parseIntInRange(value, minSegmentBytes, math.MaxInt32)
	return err
}

func parseCleanableRatio(c *Cleanup, value string) error {
	ratio, err := strconv.ParseFloat(value, 64)
	isInRange := ratio >= 0 && ratio <= 1
	if err != nil || !isInRange {
		return errors.New("expected a number in [0, 1]")
	}
	c.MinCleanableRatio = ratio
	return nil
}

func newMillisParser(minimum int64, field func(*Cleanup) *time.Duration) func(*Cleanup, string) error {
	return func(c *Cleanup, value string) error {
		millis, err := parseIntInRange(value, minimum, math.MaxInt64)
		*field(c) = time.Duration(min(millis, MaxCleanupDuration.Milliseconds())) * time.Millisecond
		return err
	}
}

func parseIntInRange(value string, minimum, maximum int64) (int64, error) {
	n, err := strconv.ParseInt(value, 10, 64)
	if err != nil || n < minimum || n > maximum {
		return 0, fmt.Errorf("expected an integer in [%d, %d]", minimum, maximum)
	}
	return n, nil
}
