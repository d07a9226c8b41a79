package wire

import (
	"encoding/binary"
	"hash/crc32"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/txnsim/txnsim/model/kafka"
)

// encodeBatches returns the RecordBatches field of a Fetch response. The result is never nil.
func (a *Adapter) encodeBatches(batches []*kafka.Batch) []byte {
	size := 0
	for _, b := range batches {
		size += int(b.Size)
	}
	out := make([]byte, 0, size)
	for _, b := range batches {
		start := len(out)
		if b.Encoded != nil {
			out = append(out, *b.Encoded...)
		} else {
			out = a.appendModelBatch(out, b)
		}
		// The broker sets only the base offset and the leader epoch, which the CRC does not cover.
		binary.BigEndian.PutUint64(out[start:], uint64(b.BaseOffset))
		binary.BigEndian.PutUint32(out[start+leaderEpochOffset:], uint32(b.LeaderEpoch))
	}
	return out
}

// appendModelBatch encodes a batch that the model created or compacted. A coordinator's batch has an offset
// range but no records, like a compacted batch.
func (a *Adapter) appendModelBatch(out []byte, b *kafka.Batch) []byte {
	batch := kmsg.RecordBatch{
		Magic: magic, LastOffsetDelta: b.Count - 1, FirstTimestamp: noTimestamp, MaxTimestamp: noTimestamp,
		ProducerID: b.Producer.ID, ProducerEpoch: b.Producer.Epoch, FirstSequence: b.BaseSequence,
	}
	records := b.Records
	if b.Transactional {
		batch.Attributes = transactionalFlag
	}
	if b.Control != kafka.Data {
		batch.Attributes |= controlFlag
	}
	if b.HasMarker() {
		key, value := kmsg.ControlRecordKey{Type: kmsg.ControlRecordKeyTypeAbort}, kmsg.EndTxnMarker{CoordinatorEpoch: b.CoordinatorEpoch}
		if b.Control == kafka.Commit {
			key.Type = kmsg.ControlRecordKeyTypeCommit
		}
		records = []kafka.Record{{Key: string(key.AppendTo(nil)), Value: string(value.AppendTo(nil)), Timestamp: noTimestamp}}
	}
	if horizon := b.DeleteHorizon(); horizon != 0 {
		batch.Attributes |= deleteHorizonFlag
		batch.FirstTimestamp = a.startTime.Add(horizon).UnixMilli()
	} else if len(records) > 0 {
		batch.FirstTimestamp = records[0].Timestamp
	}
	var scratch []byte
	for i, r := range records {
		batch.MaxTimestamp = max(batch.MaxTimestamp, r.Timestamp)
		record := kmsg.Record{
			TimestampDelta64: r.Timestamp - batch.FirstTimestamp, OffsetDelta: int32(b.RecordOffset(i) - b.BaseOffset),
			Key: toNullableBytes(r.Key, r.NullKey), Value: toNullableBytes(r.Value, r.NullValue),
		}
		for _, h := range r.Headers {
			record.Headers = append(record.Headers, kmsg.Header{Key: h.Key, Value: toNullableBytes(h.Value, h.NullValue)})
		}
		scratch = record.AppendTo(scratch[:0])
		record.Length = int32(len(scratch) - 1) // excludes the 1-byte Length placeholder
		batch.Records = record.AppendTo(batch.Records)
	}
	batch.NumRecords = int32(len(records))
	batch.Length = int32(kafka.BatchOverhead - leaderEpochOffset + len(batch.Records))
	start := len(out)
	out = batch.AppendTo(out)
	binary.BigEndian.PutUint32(out[start+crcOffset:], crc32.Checksum(out[start+attributesOffset:], castagnoli))
	return out
}

func toNullableBytes(s string, null bool) []byte {
	if null {
		return nil
	}
	return []byte(s)
}
