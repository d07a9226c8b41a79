package log_test

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/model/log"
	"github.com/txnsim/txnsim/sim"
)

// compactSettings put each batch in a segment of its own, and make any dirty segment due.
var compactSettings = kafka.Cleanup{Compact: true, SegmentBytes: 1, MaxCompactionLag: kafka.MaxCleanupDuration}

// appendRecords appends and replicates records from producer, in a transaction unless it is kafka.NoProducer.
func (f *fixture) appendRecords(producer kafka.Producer, appendTime time.Duration, records ...kafka.Record) {
	f.AppendAsFollower(&kafka.Batch{
		BaseOffset: f.EndOffset(), Producer: producer, Transactional: producer != kafka.NoProducer,
		Count: int32(len(records)), Size: 100, Records: records, AppendTime: appendTime,
	})
	f.SetHighWatermark(f.EndOffset())
}

// compactIfDue runs the cleaner, and returns the number of records that it removed.
func (f *fixture) compactIfDue(now time.Duration) int {
	offset, isDue, _ := f.FindCleanableOffset(now, &compactSettings)
	if !isDue {
		return 0
	}
	return len(f.CompactBefore(offset, now, 0))
}

type readFunc func(offset, limit int64, maxBytes int32, atLeastOne bool, isolation kafka.Isolation) ([]*kafka.Batch, []kafka.AbortedTxn, int32)

// readLatestValues returns each key's value, as a read_committed consumer computes it from fetches of maxBytes.
func (f *fixture) readLatestValues(read readFunc, maxBytes int32) map[string]string {
	values := map[string]string{}
	for offset := int64(0); ; {
		batches, aborted, _ := read(offset, f.LastStableOffset(), maxBytes, true, kafka.ReadCommitted)
		if len(batches) == 0 {
			return values
		}
		for _, b := range batches {
			offset = b.EndOffset()
			index := slices.IndexFunc(aborted, func(t kafka.AbortedTxn) bool { return t.ProducerID == b.Producer.ID && t.FirstOffset < offset })
			if index >= 0 && b.Control == kafka.Abort && b.HasMarker() {
				aborted = slices.Delete(aborted, index, index+1)
			}
			if index >= 0 {
				continue
			}
			for _, r := range b.Records {
				values[r.Key] = r.Value
				if r.NullValue {
					delete(values, r.Key)
				}
			}
		}
	}
}

func TestCompactionPreservesLatestCommittedValues(t *testing.T) {
	removedCount := 0
	for seed := range uint64(50) {
		f, random := newFixture(t), sim.New(seed).Rand("test")
		for step := range 100 {
			now := time.Duration(step + 1)
			producer := kafka.Producer{ID: int64(random.Below(3))}
			newRecord := func() kafka.Record {
				return kafka.Record{Key: strconv.Itoa(random.Below(4)), Value: strconv.Itoa(step), NullValue: random.OneIn(4)}
			}
			switch random.Below(8) {
			case 0:
				f.appendRecords(kafka.NoProducer, now, newRecord())
			case 1, 2:
				f.appendRecords(producer, now, newRecord(), newRecord())
			case 3, 4, 5:
				f.expectMarker(kafka.TxnMarker{Producer: producer, Result: kafka.Abort + kafka.Control(random.Below(2))}, kafka.None)
				f.SetHighWatermark(f.EndOffset())
			case 6:
				removedCount += f.compactIfDue(now)
			default:
				f.CheckpointHighWatermark()
				f.reopenLog()
			}
			expected := f.readLatestValues(f.ReadOriginalBatches, math.MaxInt32)
			if actual := f.readLatestValues(f.ReadCleanedBatches, int32(random.Below(400))); !maps.Equal(actual, expected) {
				t.Fatalf("seed %d, step %d: the compacted log has the values %v, expected %v", seed, step, actual, expected)
			}
		}
	}
	if removedCount < 1000 {
		t.Errorf("the cleaner removed %d records, expected at least 1000", removedCount)
	}
}

func TestCleanedPrefixSurvivesRestartAndFollowsTruncation(t *testing.T) {
	f := newFixture(t)
	for i, key := range []string{"a", "b", "a", "c", "d"} {
		f.appendRecords(kafka.NoProducer, 1, kafka.Record{Key: key, Value: strconv.Itoa(i)})
	}
	f.compactIfDue(1)
	f.reopenLog()
	if batches, _, _ := f.ReadCleanedBatches(0, 5, math.MaxInt32, true, kafka.ReadUncommitted); batches[0].BaseOffset != 1 {
		t.Errorf("after a restart the first batch has offset %d, expected 1", batches[0].BaseOffset)
	}
	f.TruncateToOffset(2)
	f.appendRecords(kafka.NoProducer, 2, kafka.Record{Key: "e", Value: "2"})
	f.appendRecords(kafka.NoProducer, 2, kafka.Record{Key: "f", Value: "3"})
	f.CheckpointHighWatermark()
	f.reopenLog()
	// The cleaner removed the first value of a, and the truncation the second.
	expected := map[string]string{"b": "1", "e": "2", "f": "3"}
	if actual := f.readLatestValues(f.ReadCleanedBatches, math.MaxInt32); !maps.Equal(actual, expected) {
		t.Errorf("after a truncation the values are %v, expected %v", actual, expected)
	}
}

func TestCleanerIsDueByRatioAndLag(t *testing.T) {
	newLog := func() *log.Log {
		f := newFixture(t)
		for i := range 4 {
			f.appendRecords(kafka.NoProducer, time.Duration(i+1)*time.Second, kafka.Record{Key: strconv.Itoa(i)})
		}
		f.CompactBefore(2, 4*time.Second, 0) // leaves 200 clean bytes, 100 dirty bytes and the active segment
		return f.Log
	}
	for name, c := range map[string]struct {
		ratio             float64
		minLag, maxLag    time.Duration
		isDue             bool
		expectedRetryTime time.Duration
	}{
		"above the ratio":        {0.3, 0, kafka.MaxCleanupDuration, true, sim.Never},
		"below the ratio":        {0.4, 0, kafka.MaxCleanupDuration, false, sim.Never},
		"within the minimum lag": {0.3, 8 * time.Second, kafka.MaxCleanupDuration, false, 11 * time.Second},
		"within the maximum lag": {0.4, 0, 9 * time.Second, false, 12 * time.Second},
		"after the maximum lag":  {0.4, 0, 2 * time.Second, true, 5 * time.Second},
	} {
		settings := kafka.Cleanup{Compact: true, SegmentBytes: 1, MinCleanableRatio: c.ratio, MinCompactionLag: c.minLag, MaxCompactionLag: c.maxLag}
		_, isDue, retryTime := newLog().FindCleanableOffset(10*time.Second, &settings)
		if isDue != c.isDue || retryTime != c.expectedRetryTime {
			t.Errorf("%s: isDue = %t and retryTime = %v, expected %t and %v", name, isDue, retryTime, c.isDue, c.expectedRetryTime)
		}
	}
}
