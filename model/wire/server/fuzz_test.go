package server

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"math/rand/v2"
	"reflect"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/txnsim/txnsim/model/config"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/model/wire"
)

// FuzzFrames passes one connection's byte stream through the frame reader, the adapter, the model
// and the response encoder.
func FuzzFrames(f *testing.F) {
	r := rand.New(rand.NewPCG(1, 2))
	for _, api := range fetchServedAPIs(f) {
		for version := api.MinVersion; version <= api.MaxVersion; version++ {
			f.Add(encodeFrame(generateRequest(r, api.ApiKey, version), "fuzz"))
		}
	}
	f.Fuzz(func(t *testing.T, stream []byte) { sendByteStream(t, stream) })
}

// Fuzzed bytes rarely form a valid request sequence, so this test generates well-formed requests.
func TestArbitraryRequestsGetResponses(t *testing.T) {
	apis, sent, responseCount := fetchServedAPIs(t), 0, 0
	for seed := range uint64(300) {
		r := rand.New(rand.NewPCG(seed, 0))
		var stream []byte
		for range 40 {
			api := apis[r.IntN(len(apis))]
			version := api.MaxVersion - int16(r.IntN(int(api.MaxVersion-api.MinVersion)+1))
			stream = append(stream, encodeFrame(generateRequest(r, api.ApiKey, version), "fuzz")...)
			sent++
		}
		responseCount += sendByteStream(t, stream)
	}
	if responseCount < sent*8/10 {
		t.Errorf("response count = %d for %d requests, expected at least 80%%", responseCount, sent)
	}
}

// sendByteStream sends each request of a stream to the one broker of a new cluster, checks that
// each response decodes, and returns the response count.
func sendByteStream(t testing.TB, stream []byte) (responseCount int) {
	connect, wait := startSingleBroker(t)
	for in := (frameReader{from: bytes.NewReader(stream)}); ; {
		r, err := in.readRequest()
		if err != nil {
			wait(5 * time.Second) // run the timers that the requests scheduled
			return responseCount
		}
		if produce, ok := r.body.(*kmsg.ProduceRequest); ok {
			recomputeChecksums(produce)
		}
		_ = connect().Send(r.body, func(body kmsg.Response) { // an error only closes the connection
			responseCount++
			if body == nil {
				return
			}
			decoded := kmsg.ResponseForKey(body.Key())
			decoded.SetVersion(body.GetVersion())
			frame := response{r.correlationID, body}.appendTo(nil)[8:]
			if decoded.IsFlexible() && kmsg.Key(body.Key()) != kmsg.ApiVersions {
				frame = frame[1:]
			}
			requireNoError(t, decoded.ReadFrom(frame))
		})
		wait(20 * time.Millisecond)
	}
}

func startSingleBroker(t testing.TB) (connect func() *wire.Conn, wait func(time.Duration)) {
	c := newCluster(t, config.Settings{
		"cluster.brokers": "1", "broker.default.replication.factor": "1", "broker.group.min.session.timeout.ms": "0",
		"broker.broker.heartbeat.interval.ms": "2000", "broker.broker.session.timeout.ms": "9000",
		"broker.offsets.topic.replication.factor": "1", "broker.offsets.topic.num.partitions": "1",
		"broker.transaction.state.log.replication.factor": "1", "broker.transaction.state.log.num.partitions": "1",
		"broker.transaction.abort.timed.out.transaction.cleanup.interval.ms": "500",
	})
	adapter, node := wire.NewAdapter(c, make([]wire.Address, 1), time.Time{}), wire.AddClient(c.World, Clients, nil)
	connect = func() *wire.Conn { return adapter.Dial(node, 1, func() {}) }
	wait = func(d time.Duration) { c.World.RunUntil(c.World.Deadline(d)) }
	for kind := range int8(2) {
		requireNoError(t, connect().Send(&kmsg.FindCoordinatorRequest{Version: 3, CoordinatorType: kind}, func(kmsg.Response) {}))
	}
	wait(50 * time.Millisecond)
	return connect, wait
}

func fetchServedAPIs(t testing.TB) (apis []kmsg.ApiVersionsResponseApiKey) {
	connect, wait := startSingleBroker(t)
	requireNoError(t, connect().Send(&kmsg.ApiVersionsRequest{}, func(resp kmsg.Response) { apis = resp.(*kmsg.ApiVersionsResponse).ApiKeys }))
	wait(time.Second)
	return apis
}

// recomputeChecksums updates the CRC of each batch, so that mutated records pass CRC validation.
func recomputeChecksums(produce *kmsg.ProduceRequest) {
	for _, t := range produce.Topics {
		for _, p := range t.Partitions {
			if len(p.Records) >= kafka.BatchOverhead {
				binary.BigEndian.PutUint32(p.Records[17:], crc32.Checksum(p.Records[21:], crc32.MakeTable(crc32.Castagnoli)))
			}
		}
	}
}

// generateRequest returns a random request. Field values come from small sets, so that they often
// reference existing topics and producers.
func generateRequest(r *rand.Rand, key, version int16) kmsg.Request {
	req := kmsg.RequestForKey(key)
	fillRandomly(r, reflect.ValueOf(req).Elem())
	req.SetVersion(version)
	return req
}

func fillRandomly(r *rand.Rand, v reflect.Value) {
	switch v.Kind() {
	case reflect.Struct:
		for field, value := range v.Fields() {
			if field.IsExported() {
				fillRandomly(r, value)
			}
		}
	case reflect.Pointer:
		if r.IntN(4) > 0 {
			v.Set(reflect.New(v.Type().Elem()))
			fillRandomly(r, v.Elem())
		}
	case reflect.Slice:
		if v.Type().Elem().Kind() == reflect.Uint8 {
			v.SetBytes(generateBatch(r))
			return
		}
		n := []int{0, 1, 1, 1, 2}[r.IntN(5)]
		v.Set(reflect.MakeSlice(v.Type(), n, n))
		for i := range n {
			fillRandomly(r, v.Index(i))
		}
	case reflect.String:
		v.SetString([]string{"in", "in", "in", "in", "", "new", kafka.OffsetsTopic, kafka.TransactionTopic}[r.IntN(8)])
	case reflect.Bool:
		v.SetBool(r.IntN(2) == 0)
	case reflect.Int8, reflect.Int16, reflect.Int32, reflect.Int64:
		largest := int64(1)<<(v.Type().Bits()-1) - 1
		v.SetInt([]int64{0, 0, 0, 0, 1, 1, -1, -1, 100, -2, largest, -largest - 1}[r.IntN(12)])
	}
}

func generateBatch(r *rand.Rand) []byte {
	record := kmsg.Record{Value: []byte("v"), Headers: []kmsg.Header{{Key: "h"}}}
	record.Length = int32(len(record.AppendTo(nil)) - 1)
	b := kmsg.RecordBatch{
		Magic: 2, Attributes: int16(r.IntN(2)) << 4, NumRecords: 1, Records: record.AppendTo(nil),
		ProducerID: r.Int64N(2) - 1, ProducerEpoch: int16(r.IntN(3)) - 1, FirstSequence: r.Int32N(2),
	}
	b.Length = int32(len(b.AppendTo(nil)) - 12)
	return b.AppendTo(nil)
}
