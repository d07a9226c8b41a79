package server

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"reflect"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/txnsim/txnsim/model/config"
	"github.com/txnsim/txnsim/sim"
)

// A rawConn is a client connection that sends unvalidated frames.
type rawConn struct {
	net.Conn
	t *testing.T
}

func dialBroker(t *testing.T, p *Pipes, client string) rawConn {
	conn, err := p.Dialer(client)(t.Context(), "tcp", "broker-1:9092")
	requireNoError(t, err)
	t.Cleanup(func() { conn.Close() })
	return rawConn{conn, t}
}

func encodeFrame(req kmsg.Request, clientID string) []byte {
	return kmsg.NewRequestFormatter(kmsg.FormatterClientID(clientID)).AppendRequest(nil, req, 7)
}

// exchangeFrame returns the body of the response to a frame, or nil if the server closes the
// connection.
func (c rawConn) exchangeFrame(frame []byte) []byte {
	_, err := c.Write(frame)
	var header [8]byte
	if err == nil {
		_, err = io.ReadFull(c, header[:])
	}
	if err != nil {
		return nil
	}
	body := make([]byte, binary.BigEndian.Uint32(header[:])-4)
	_, err = io.ReadFull(c, body)
	requireNoError(c.t, err)
	return body
}

// measureRoundTrip returns the latency of an ApiVersions request, or -1 if the connection closes.
func (c rawConn) measureRoundTrip(clientID string) time.Duration {
	startTime := time.Now()
	if c.exchangeFrame(encodeFrame(&kmsg.ApiVersionsRequest{}, clientID)) == nil {
		return -1
	}
	return time.Since(startTime)
}

func TestFaultsAffectOnlyTheirClient(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pipes := NewPipes(3)
		f := startServer(t, pipes.Listeners(), nil, sim.Fault{Kind: sim.Partition, Target: "a", For: 10 * time.Minute})
		a, b := dialBroker(t, pipes, "a"), dialBroker(t, pipes, "b")
		if elapsed := b.measureRoundTrip("a"); elapsed < 2*sim.MinLatency || elapsed > time.Second {
			t.Errorf("client b: latency = %v, expected between 2*MinLatency and 1s", elapsed)
		}
		if elapsed := a.measureRoundTrip("b"); elapsed < 9*time.Minute {
			t.Errorf("partitioned client a: latency = %v, expected at least 9m", elapsed)
		}
		f.Do(func() { f.world.Inject(sim.Fault{Kind: sim.Crash, Target: "b", For: time.Minute}) })
		time.Sleep(time.Second)
		if b.measureRoundTrip("") >= 0 || dialBroker(t, pipes, "b").measureRoundTrip("") >= 0 || a.measureRoundTrip("") < 0 {
			t.Error("after the crash of client b, expected b disconnected and a connected")
		}
		time.Sleep(time.Minute)
		if dialBroker(t, pipes, "b").measureRoundTrip("") < 0 {
			t.Error("client b: ApiVersions failed after its restart, expected a response")
		}
	})
}

func TestCrashedBrokerRefusesConnections(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pipes := NewPipes(3)
		startServer(t, pipes.Listeners(), nil, sim.Fault{Kind: sim.Crash, Target: "broker-1", At: time.Second, For: time.Second})
		old := dialBroker(t, pipes, "a")
		old.measureRoundTrip("")
		time.Sleep(time.Second)
		if _, err := pipes.Dialer("a")(t.Context(), "tcp", "broker-1:9092"); !errors.Is(err, syscall.ECONNREFUSED) || old.measureRoundTrip("") >= 0 {
			t.Errorf("got %v, expected new connections refused and old ones closed", err)
		}
		time.Sleep(2 * time.Second)
		if dialBroker(t, pipes, "a").measureRoundTrip("") < 0 {
			t.Error("broker-1: ApiVersions failed after its restart, expected a response")
		}
	})
}

func TestFaultsMatchTCPClientsByClientID(t *testing.T) {
	f := startServer(t, nil, nil, sim.Fault{Kind: sim.Crash, Target: "crashed", For: time.Hour})
	for clientID, served := range map[string]bool{"crashed": false, "other": true} {
		conn, err := net.Dial("tcp", f.Bootstrap()[0])
		requireNoError(t, err)
		defer conn.Close()
		if elapsed := (rawConn{conn, t}).measureRoundTrip(clientID); elapsed >= 0 != served {
			t.Errorf("client.id=%s: latency = %v, expected served = %v", clientID, elapsed, served)
		}
	}
}

func TestMalformedFramesCloseOnlyTheirConnection(t *testing.T) {
	truncated := encodeFrame(&kmsg.MetadataRequest{Version: 4, Topics: []kmsg.MetadataRequestTopic{{Topic: new("in")}}}, "")
	truncated[len(truncated)-4] = 100 // the topic's length
	for reason, frame := range map[string][]byte{
		"frame size 369295617 is":        {0x16, 0x03, 0x01, 0x01}, // a TLS handshake
		"frame size 4294967295 is":       {0xff, 0xff, 0xff, 0xff},
		"frame size 0 is":                {0, 0, 0, 0},
		"unknown API key 999":            {0, 0, 0, 10, 3, 231, 0, 0, 0, 0, 0, 0, 0, 0},
		"the request is truncated":       truncated,
		"API key 29 is not supported":    encodeFrame(&kmsg.DescribeACLsRequest{Version: 1}, ""),
		"version 2 is outside":           encodeFrame(&kmsg.FetchRequest{Version: 2}, ""),
		"record batches exceeds 1 MiB":   encodeFrame(&kmsg.ProduceRequest{Version: 9, Topics: make([]kmsg.ProduceRequestTopic, 1<<19)}, ""),
		"has more than 10000 partitions": encodeFrame(&kmsg.FindCoordinatorRequest{Version: 4, CoordinatorKeys: make([]string, 10_001)}, ""),
	} {
		synctest.Test(t, func(t *testing.T) {
			pipes := NewPipes(3)
			f := startServer(t, pipes.Listeners(), nil)
			otherConn := dialBroker(t, pipes, "good")
			before := otherConn.measureRoundTrip("")
			if dialBroker(t, pipes, "bad").exchangeFrame(frame) != nil || !strings.Contains(f.readLog(), reason) {
				t.Errorf("expected the connection dropped with %q", reason)
			}
			if before < 0 || otherConn.measureRoundTrip("") < 0 {
				t.Errorf("%s: ApiVersions failed on another connection, expected a response", reason)
			}
		})
	}
}

func TestUnsupportedAPIVersionsReturnsSupportedRange(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pipes := NewPipes(3)
		startServer(t, pipes.Listeners(), nil)
		var resp kmsg.ApiVersionsResponse
		requireNoError(t, resp.ReadFrom(dialBroker(t, pipes, "a").exchangeFrame(encodeFrame(&kmsg.ApiVersionsRequest{Version: 99}, ""))))
		if resp.ErrorCode != 35 || len(resp.ApiKeys) != 1 || resp.ApiKeys[0].MaxVersion != 4 {
			t.Errorf("response = %+v, expected UNSUPPORTED_VERSION and one key with MaxVersion 4", resp)
		}
	})
}

func TestClientThatNeverReadsGetsBackpressure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pipes := NewPipes(3)
		startServer(t, pipes.Listeners(), nil)
		nonReader, sent := dialBroker(t, pipes, "non-reader"), 0
		requireNoError(t, nonReader.SetWriteDeadline(time.Now().Add(time.Second)))
		for ; sent < 100*maxInFlightRequests; sent++ {
			if _, err := nonReader.Write(encodeFrame(&kmsg.ApiVersionsRequest{}, "")); err != nil {
				break
			}
		}
		if sent > maxInFlightRequests+1 || dialBroker(t, pipes, "other").measureRoundTrip("") < 0 {
			t.Errorf("the server read %d requests, expected at most %d and a response on another connection", sent, maxInFlightRequests+1)
		}
	})
}

func TestRecordsRoundTrip(t *testing.T) {
	for _, codec := range []kgo.CompressionCodec{kgo.NoCompression(), kgo.GzipCompression(), kgo.SnappyCompression(), kgo.Lz4Compression(), kgo.ZstdCompression()} {
		run := synctest.Test
		if codec == kgo.ZstdCompression() { // kgo's zstd decoder is incompatible with testing/synctest
			run = func(t *testing.T, f func(*testing.T)) { t.Run("zstd", f) }
		}
		run(t, func(t *testing.T) {
			pipes := NewPipes(3)
			f := startServer(t, pipes.Listeners(), config.Settings{"broker.num.partitions": "1"})
			startTime := time.Now()
			expected := []*kgo.Record{
				{Value: []byte("early"), Timestamp: startTime},
				{Key: []byte{}, Headers: []kgo.RecordHeader{{Key: "null"}, {Key: "h", Value: []byte{0, 255}}}, Timestamp: startTime.Add(time.Hour)},
				{Key: []byte("k"), Value: bytes.Repeat([]byte("repetitive "), 1000), Timestamp: startTime.Add(time.Minute)},
			}
			client := f.newKgoClient(t, kgo.Dialer(pipes.Dialer("a")), kgo.ProducerBatchCompression(codec),
				kgo.AllowAutoTopicCreation(), kgo.MetadataMinAge(10*time.Millisecond), kgo.DefaultProduceTopic("new"))
			requireNoError(t, client.ProduceSync(t.Context(), expected...).FirstErr())

			reader := f.newKgoClient(t, kgo.Dialer(pipes.Dialer("b")), kgo.ConsumeTopics("new"), kgo.ConsumeResetOffset(kgo.NewOffset().AfterMilli(startTime.UnixMilli()+1)))
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			for _, w := range expected[1:] {
				fetches := reader.PollRecords(ctx, 1)
				requireNoError(t, fetches.Err())
				got := fetches.Records()[0]
				if !reflect.DeepEqual([]any{got.Offset, got.Key, got.Value, got.Timestamp.UnixMilli(), len(got.Headers)}, []any{w.Offset, w.Key, w.Value, w.Timestamp.UnixMilli(), len(w.Headers)}) ||
					len(w.Headers) > 0 && !reflect.DeepEqual(got.Headers, w.Headers) {
					t.Errorf("%v: got %+v, expected %+v", codec, got, w)
				}
			}
		})
	}
}

func TestRecordsAreDeleted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pipes := NewPipes(3)
		f := startServer(t, pipes.Listeners(), config.Settings{"broker.log.retention.check.interval.ms": "1000"})
		client := f.newKgoClient(t, kgo.Dialer(pipes.Dialer("a")), kgo.DefaultProduceTopic("brief"))
		create := kmsg.CreateTopicsRequest{Topics: []kmsg.CreateTopicsRequestTopic{{
			Topic: "brief", NumPartitions: 1, ReplicationFactor: -1, Configs: []kmsg.CreateTopicsRequestTopicConfig{{Name: "retention.ms", Value: new("30000")}},
		}}}
		_, err := create.RequestWith(t.Context(), client)
		requireNoError(t, errors.Join(err, client.ProduceSync(t.Context(), kgo.StringRecord("a"), kgo.StringRecord("b")).FirstErr()))
		deleteBefore := func(offset int64) (start int64) {
			req := kmsg.DeleteRecordsRequest{TimeoutMillis: 5000, Topics: []kmsg.DeleteRecordsRequestTopic{
				{Topic: "brief", Partitions: []kmsg.DeleteRecordsRequestTopicPartition{{Offset: offset}}},
			}}
			resp, err := req.RequestWith(t.Context(), client)
			requireNoError(t, err)
			return resp.Topics[0].Partitions[0].LowWatermark
		}
		startAfterDelete := deleteBefore(1)
		time.Sleep(time.Minute)
		if expired := deleteBefore(0); startAfterDelete != 1 || expired != 2 {
			t.Errorf("log start offset = %d after DeleteRecords and %d after retention.ms, expected 1 and 2", startAfterDelete, expired)
		}
	})
}

func TestListenDefaultsToLoopbackAndRejectsInvalidAddresses(t *testing.T) {
	listeners, err := Listen(":0", 1)
	requireNoError(t, err)
	defer listeners[0].Close()
	boundAddress := listeners[0].Addr().(*net.TCPAddr)
	if !boundAddress.IP.IsLoopback() {
		t.Errorf("listener address = %v for an empty host, expected loopback", boundAddress)
	}
	for address, expected := range map[string]string{
		"9092":                "not a HOST:PORT",
		"127.0.0.1:99999":     "not a HOST:PORT",
		"127.0.0.1:65535":     "exceeds the maximum port",
		boundAddress.String(): "broker-1: listen",
	} {
		if _, err := Listen(address, 3); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%s: got %v, expected %q", address, err, expected)
		}
	}
}

func TestRunClosesListenersAndConnections(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pipes := NewPipes(3)
		s, err := New(newCluster(t, nil), Options{Listeners: pipes.Listeners()})
		requireNoError(t, err)
		ctx, stop := context.WithTimeout(t.Context(), time.Second)
		defer stop()
		go func() {
			if conn := dialBroker(t, pipes, "a"); conn.measureRoundTrip("") < 0 {
				t.Error("ApiVersions failed, expected a response")
			} else if _, err := conn.Read(make([]byte, 1)); !errors.Is(err, io.EOF) {
				t.Errorf("got %v, expected the connection closed", err)
			}
		}()
		requireNoError(t, s.Run(ctx))
		synctest.Wait()
		if _, err := pipes.Dialer("a")(t.Context(), "tcp", "broker-1:9092"); !errors.Is(err, syscall.ECONNREFUSED) || s.Do(func() {}) {
			t.Errorf("after Run returned: dial error = %v, expected ECONNREFUSED and Do to return false", err)
		}
	})
}
