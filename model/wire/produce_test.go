package wire

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/txnsim/txnsim/model/cluster"
	"github.com/txnsim/txnsim/model/config"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim"
)

// newProduceFunc starts a single-broker cluster and returns a function that produces one raw
// batch.
func newProduceFunc(t *testing.T) func(raw []byte) error {
	cfg, err := config.Parse(config.Settings{"cluster.brokers": "1"})
	if err != nil {
		t.Fatal(err)
	}
	c := cluster.New(sim.New(1), cfg)
	if err := c.CreateTopic("t", 1); err != nil {
		t.Fatal(err)
	}
	c.Start()
	conn := NewAdapter(c, make([]Address, 1), time.Time{}).Dial(AddClient(c.World, "client", nil), 1, func() {})
	return func(raw []byte) error {
		outcome := errors.New("no Produce response within 1s")
		err := conn.Send(&kmsg.ProduceRequest{Version: 9, Acks: -1, Topics: []kmsg.ProduceRequestTopic{
			{Topic: "t", Partitions: []kmsg.ProduceRequestTopicPartition{{Records: raw}}},
		}}, func(resp kmsg.Response) {
			outcome = kerr.ErrorForCode(resp.(*kmsg.ProduceResponse).Topics[0].Partitions[0].ErrorCode)
		})
		c.World.RunUntil(c.World.Deadline(time.Second))
		if err != nil {
			return err
		}
		return outcome
	}
}

// newBatch encodes a batch of two records, and recomputes its length and CRC after edit.
func newBatch(edit func(*kmsg.RecordBatch)) []byte {
	var b kmsg.RecordBatch
	_ = b.ReadFrom(new(Adapter).appendModelBatch(nil, &kafka.Batch{Producer: kafka.NoProducer, BaseSequence: -1, Count: 2, Records: []kafka.Record{{Value: "a"}, {Value: "b"}}}))
	edit(&b)
	b.Length = int32(kafka.BatchOverhead - leaderEpochOffset + len(b.Records))
	raw := b.AppendTo(nil)
	binary.BigEndian.PutUint32(raw[crcOffset:], crc32.Checksum(raw[attributesOffset:], castagnoli))
	return raw
}

func TestInvalidBatchesAreRejected(t *testing.T) {
	validBatch := newBatch(func(*kmsg.RecordBatch) {})
	produceBatch := newProduceFunc(t)
	for name, c := range map[string]struct {
		raw      []byte
		expected error
	}{
		"valid":         {validBatch, nil},
		"empty":         {nil, kerr.InvalidRecord},
		"two batches":   {bytes.Repeat(validBatch, 2), kerr.InvalidRecord},
		"flipped bit":   {append(bytes.Clone(validBatch[:len(validBatch)-1]), 1), kerr.CorruptMessage},
		"old format":    {newBatch(func(b *kmsg.RecordBatch) { b.Magic = 1 }), kerr.InvalidRecord},
		"control batch": {newBatch(func(b *kmsg.RecordBatch) { b.Attributes = controlFlag }), kerr.InvalidRecord},
		"wrong record count": {newBatch(func(b *kmsg.RecordBatch) {
			b.NumRecords = 1 << 30
			b.LastOffsetDelta = 1<<30 - 1
		}), kerr.InvalidRecord},
		"truncated record": {newBatch(func(b *kmsg.RecordBatch) { b.Records = b.Records[:len(b.Records)-1] }), kerr.InvalidRecord},
		"wrong codec":      {newBatch(func(b *kmsg.RecordBatch) { b.Attributes = int16(kgo.CodecGzip) }), kerr.CorruptMessage},
		"no transaction":   {newBatch(func(b *kmsg.RecordBatch) { b.Attributes = transactionalFlag }), kerr.TransactionalIDAuthorizationFailed},
	} {
		if reply := produceBatch(c.raw); !errors.Is(reply, c.expected) {
			t.Errorf("%s: got %v, expected %v", name, reply, c.expected)
		}
	}
}

func TestBatchOverTheDecompressionLimitClosesTheConnection(t *testing.T) {
	produceBatch := newProduceFunc(t)
	// A Snappy block starts with its uncompressed length.
	oversizedBatch := newBatch(func(b *kmsg.RecordBatch) {
		b.Attributes = int16(kgo.CodecSnappy)
		b.Records = binary.AppendUvarint(nil, MaxBatchBytes+1)
	})
	if first, next := produceBatch(oversizedBatch), produceBatch(nil); !errors.Is(first, errDecompressionLimit) || !errors.Is(next, ErrClosed) {
		t.Errorf("Produce errors = %v and %v, expected errDecompressionLimit and ErrClosed", first, next)
	}
}
