package conformance

import (
	"encoding/binary"
	"hash/crc32"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// Bits of a record batch's attributes.
const (
	transactionalBatch = 0x10
	controlBatch       = 0x20
	deleteHorizonBatch = 0x40
)

// Byte positions in a record batch.
const (
	lengthEnd = 12 // start of the bytes that Length counts
	crcEnd    = 21 // start of the bytes that the CRC covers
)

const abortMarker, commitMarker = "ABORT", "COMMIT"

// A batch is a fetched batch with its records' values, or its marker type.
type batch struct {
	kmsg.RecordBatch
	values  []string
	offsets []int64 // of values
}

// encodeBatch serialises b with one record for each of values. The caller sets b's producer
// fields.
func encodeBatch(b kmsg.RecordBatch, now time.Time, values []string) []byte {
	for i, value := range values {
		record := parseRecord(value)
		record.OffsetDelta = int32(i)
		record.Length = int32(len(record.AppendTo(nil)) - 1) // excludes the 1-byte Length placeholder
		b.Records = record.AppendTo(b.Records)
	}
	b.Magic, b.PartitionLeaderEpoch = 2, -1
	b.NumRecords, b.LastOffsetDelta = int32(len(values)), int32(len(values)-1)
	b.FirstTimestamp, b.MaxTimestamp = now.UnixMilli(), now.UnixMilli()
	raw := b.AppendTo(nil)
	b.Length, b.CRC = int32(len(raw)-lengthEnd), computeCRC(raw)
	return b.AppendTo(nil)
}

// nullValue is the value of a tombstone in scripts and responses.
const nullValue = "null"

// parseRecord parses VALUE or KEY:VALUE.
func parseRecord(token string) kmsg.Record {
	key, value, hasKey := strings.Cut(token, ":")
	switch {
	case !hasKey:
		return kmsg.Record{Value: []byte(token)}
	case value == nullValue:
		return kmsg.Record{Key: []byte(key)}
	default:
		return kmsg.Record{Key: []byte(key), Value: []byte(value)}
	}
}

// formatRecord is the inverse of parseRecord.
func formatRecord(record *kmsg.Record) string {
	switch {
	case record.Key == nil:
		return string(record.Value)
	case record.Value == nil:
		return string(record.Key) + ":" + nullValue
	default:
		return string(record.Key) + ":" + string(record.Value)
	}
}

func computeCRC(raw []byte) int32 {
	return int32(crc32.Checksum(raw[crcEnd:], crc32.MakeTable(crc32.Castagnoli)))
}

func decodeBatches(raw []byte) ([]batch, error) {
	var batches []batch
	for len(raw) > 0 {
		var b batch
		if err := b.ReadFrom(raw); err != nil {
			return nil, err
		}
		raw = raw[lengthEnd+b.Length:]
		for rest := b.Records; len(rest) > 0; {
			var record kmsg.Record
			if err := record.ReadFrom(rest); err != nil {
				return nil, err
			}
			length, width := binary.Varint(rest)
			rest = rest[min(len(rest), width+int(max(0, length))):]
			value := formatRecord(&record)
			if b.Attributes&controlBatch != 0 {
				var key kmsg.ControlRecordKey
				if err := key.ReadFrom(record.Key); err != nil {
					return nil, err
				}
				value = key.Type.String()
			}
			b.values = append(b.values, value)
			b.offsets = append(b.offsets, b.FirstOffset+int64(record.OffsetDelta))
		}
		batches = append(batches, b)
	}
	return batches, nil
}

// filterVisibleValues returns the values that a consumer at offset from returns to its application. As in
// the Java client, an aborted transaction hides its producer's transactional
// batches from its first offset up to the next abort marker.
func filterVisibleValues(batches []batch, aborted []kmsg.FetchResponseTopicPartitionAbortedTransaction, from int64) []string {
	var values []string
	aborted = slices.Clone(aborted)
	hidden := map[int64]bool{}
	for _, b := range batches {
		aborted = slices.DeleteFunc(aborted, func(txn kmsg.FetchResponseTopicPartitionAbortedTransaction) bool {
			hasStarted := txn.FirstOffset <= b.FirstOffset+int64(b.LastOffsetDelta)
			if hasStarted {
				hidden[txn.ProducerID] = true
			}
			return hasStarted
		})
		switch {
		case b.Attributes&controlBatch != 0:
			if slices.Contains(b.values, abortMarker) {
				delete(hidden, b.ProducerID)
			}
		case b.Attributes&transactionalBatch == 0 || !hidden[b.ProducerID]:
			first, _ := slices.BinarySearch(b.offsets, from)
			values = append(values, b.values[first:]...)
		}
	}
	return values
}
