package wire

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"net"
	"sync"

	"github.com/klauspost/compress/zstd"
	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/txnsim/txnsim/model/kafka"
)

// Limits on the decompressed size of records, in bytes.
const (
	MaxBatchBytes   = 64 << 20
	MaxProduceBytes = 512 << 20 // per request, including recordCost and headerCost
)

// The sizes of kafka.Record and kafka.Header in bytes, rounded up.
const recordCost, headerCost = 80, 40

// The format of a record batch.
const (
	magic       = 2
	noTimestamp = -1

	codecMask         = 0x07
	transactionalFlag = 0x10
	controlFlag       = 0x20
	deleteHorizonFlag = 0x40

	leaderEpochOffset = 12 // start of the bytes that Length counts
	crcOffset         = 17
	attributesOffset  = 21 // start of the bytes that the CRC covers
)

var (
	castagnoli            = crc32.MakeTable(crc32.Castagnoli)
	errDecompressionLimit = fmt.Errorf("the decompressed records exceed %d MiB per batch or %d MiB per request", MaxBatchBytes>>20, MaxProduceBytes>>20)
)

// A decoder reads the batches of one Produce.
type decoder struct {
	*Adapter
	version int16
	budget  int64
}

// decodeBatch returns a *kerr.Error for a batch that Kafka would reject, or errDecompressionLimit.
func (d *decoder) decodeBatch(raw []byte) (kafka.Batch, error) {
	var in kmsg.RecordBatch
	err := in.ReadFrom(raw)
	codec := kgo.CompressionCodecType(in.Attributes & codecMask)
	switch {
	case err != nil || in.Magic != magic || leaderEpochOffset+int(in.Length) != len(raw):
		return kafka.Batch{}, kerr.InvalidRecord
	case uint32(in.CRC) != crc32.Checksum(raw[attributesOffset:], castagnoli):
		return kafka.Batch{}, kerr.CorruptMessage
	case codec == kgo.CodecZstd && d.version < 7:
		return kafka.Batch{}, kerr.UnsupportedCompressionType
	case in.FirstOffset != 0, in.Attributes&controlFlag != 0, in.NumRecords <= 0, in.LastOffsetDelta != in.NumRecords-1,
		in.ProducerID >= 0 && in.FirstSequence < 0:
		return kafka.Batch{}, kerr.InvalidRecord
	}
	b := kafka.Batch{
		Producer: kafka.Producer{ID: in.ProducerID, Epoch: in.ProducerEpoch}, BaseSequence: in.FirstSequence,
		Count: in.NumRecords, Size: int32(len(raw)), Transactional: in.Attributes&transactionalFlag != 0, Encoded: new(string(raw)),
	}
	uncompressed, text := in.Records, (*b.Encoded)[kafka.BatchOverhead:]
	if codec != kgo.CodecNone {
		uncompressed, err = d.decompressWithinBudget(uncompressed, codec)
		if err != nil {
			return b, err
		}
		text = string(uncompressed)
	}
	b.Records, err = d.readRecords(&in, recordReader{kbin.Reader{Src: uncompressed}, text})
	return b, err
}

// getDecompressor returns kgo's size-limited decompressor, which kgo exposes only through a client. That client never connects.
var getDecompressor = sync.OnceValues(func() (kgo.Decompressor, error) {
	client, err := kgo.NewClient(kgo.MaxDecompressBatchBytes(MaxBatchBytes),
		kgo.Dialer(func(context.Context, string, string) (net.Conn, error) { return nil, ErrClosed }))
	if err != nil {
		return nil, err
	}
	defer client.Close()
	return client.OptValue(kgo.WithDecompressor).(kgo.Decompressor), nil
})

func (a *Adapter) runDecompressor(compressed []byte, codec kgo.CompressionCodecType) (_ []byte, err error) {
	if codec == kgo.CodecZstd {
		if a.zstd == nil {
			a.zstd, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(MaxBatchBytes))
			if err != nil {
				return nil, err
			}
		}
		return a.zstd.DecodeAll(compressed, nil)
	}
	decompressor, err := getDecompressor()
	if err != nil {
		return nil, err
	}
	return decompressor.Decompress(compressed, codec)
}

func (d *decoder) decompressWithinBudget(compressed []byte, codec kgo.CompressionCodecType) ([]byte, error) {
	uncompressed, err := d.runDecompressor(compressed, codec)
	switch {
	case errors.Is(err, kgo.ErrMaxDecompress), errors.Is(err, zstd.ErrDecoderSizeExceeded):
		return nil, errDecompressionLimit
	case err != nil:
		// A failed decompression may have produced up to MaxBatchBytes, so deduct that from the budget.
		if !d.consumeBudget(MaxBatchBytes) {
			return nil, errDecompressionLimit
		}
		return nil, kerr.CorruptMessage
	case !d.consumeBudget(int64(len(uncompressed))):
		return nil, errDecompressionLimit
	}
	return uncompressed, nil
}

func (d *decoder) consumeBudget(bytes int64) bool {
	d.budget -= bytes
	return d.budget >= 0
}

func (d *decoder) readRecords(in *kmsg.RecordBatch, r recordReader) ([]kafka.Record, error) {
	const minRecordBytes = 7
	if int(in.NumRecords) > len(r.Src)/minRecordBytes {
		return nil, kerr.InvalidRecord
	}
	if !d.consumeBudget(int64(in.NumRecords) * recordCost) {
		return nil, errDecompressionLimit
	}
	records := make([]kafka.Record, in.NumRecords)
	for i := range records {
		record := &records[i]
		length := int(r.Varint())
		after := len(r.Src) - length
		r.Int8() // record attributes, unused
		d.lastRecordID++
		record.ID = d.lastRecordID
		record.Timestamp = in.FirstTimestamp + r.Varlong()
		delta := r.Varint()
		record.Key, record.NullKey = r.readNullableString()
		record.Value, record.NullValue = r.readNullableString()
		headers := r.VarintArrayLen()
		if !d.consumeBudget(int64(max(headers, 0)) * headerCost) {
			return nil, errDecompressionLimit
		}
		valid := headers >= 0 && int(delta) == i
		if headers > 0 {
			record.Headers = make([]kafka.Header, headers)
		}
		for j := range record.Headers {
			h, null := &record.Headers[j], false
			h.Key, null = r.readNullableString()
			h.Value, h.NullValue = r.readNullableString()
			valid = valid && !null
		}
		if !valid || !r.Ok() || len(r.Src) != after {
			return nil, kerr.InvalidRecord
		}
	}
	if len(r.Src) > 0 {
		return nil, kerr.InvalidRecord
	}
	return records, nil
}

// recordReader slices strings from a copy of its bytes, so that a batch's records
// share one allocation.
type recordReader struct {
	kbin.Reader
	text string
}

func (r *recordReader) readNullableString() (s string, null bool) {
	b := r.VarintBytes()
	end := len(r.text) - len(r.Src)
	return r.text[end-len(b) : end], b == nil
}
