package server

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
)

// BenchmarkWire produces records with acks=all over loopback and consumes them. The kgo client
// runs in the same process, so the result includes its cost.
func BenchmarkWire(b *testing.B) {
	for _, size := range []int{100, 100_000} {
		value := make([]byte, size)
		for i := range value {
			value[i] = 'a' + byte(rand.N(4))
		}
		for _, codec := range []struct {
			name string
			kgo.CompressionCodec
		}{{"none", kgo.NoCompression()}, {"snappy", kgo.SnappyCompression()}} {
			b.Run(fmt.Sprintf("%dB/%s", size, codec.name), func(b *testing.B) {
				records := 50 << 20 / size
				b.SetBytes(int64(records * size))
				b.ReportAllocs()
				for b.Loop() {
					produceAndConsume(b, records, value, codec.CompressionCodec)
				}
				b.ReportMetric(float64(b.N*records)/b.Elapsed().Seconds(), "records/s")
			})
		}
	}
}

// cleanupCollector collects Cleanup functions, so that each iteration can release its cluster's
// logs.
type cleanupCollector struct {
	testing.TB
	pending []func()
}

func (c *cleanupCollector) Cleanup(f func()) { c.pending = append(c.pending, f) }

func produceAndConsume(b *testing.B, records int, value []byte, codec kgo.CompressionCodec) {
	round := &cleanupCollector{TB: b}
	client := startServer(round, nil, nil).newKgoClient(round, kgo.DefaultProduceTopic("in"), kgo.ConsumeTopics("in"), kgo.ProducerBatchCompression(codec))
	for _, f := range round.pending {
		defer f()
	}
	go func() {
		for range records {
			client.Produce(b.Context(), kgo.SliceRecord(value), nil)
		}
	}()
	for read := 0; read < records; {
		fetches := client.PollFetches(b.Context())
		requireNoError(b, fetches.Err())
		read += fetches.NumRecords()
	}
}

// BenchmarkAcknowledgement measures the produce latency of a single record.
func BenchmarkAcknowledgement(b *testing.B) {
	client := startServer(b, nil, nil).newKgoClient(b, kgo.DefaultProduceTopic("in"), kgo.ProducerLinger(0))
	for b.Loop() {
		requireNoError(b, client.ProduceSync(b.Context(), kgo.StringRecord("v")).FirstErr())
	}
}
