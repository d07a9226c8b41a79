//go:build kafka

package kafka

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"net"
	"os"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/txnsim/txnsim/experiments/conformance"
)

const (
	expansionTopic    = "events"
	replicaLagTimeMax = 4 * time.Second
	// fetchDrainDelay exceeds the 500 ms for which a replica's or a metadata Fetch can wait.
	fetchDrainDelay = 2 * time.Second
)

// TestKafkaForgetsISRExpansion reproduces forgotten-isr-expansion. docs/defect-accounts.md has the sequence.
func TestKafkaForgetsISRExpansion(t *testing.T) {
	const leader, follower, otherFollower = 1, 2, 3
	var metadataGate, alterPartitionGate requestGate
	c := launchProxiedCluster(t, replicaLagTimeMax, map[kmsg.Key]*requestGate{kmsg.Fetch: &metadataGate, kmsg.AlterPartition: &alterPartitionGate})
	signalFollower := func(signal syscall.Signal) { requireNoError(t, c.nodes[follower].process.Signal(signal)) }
	retryUntilSuccess(t, func() error { return createExpansionTopic(c, leader, follower, otherFollower) })
	produceUntilAcknowledged(t, c, leader)

	// The leader learns the partition epoch of the shrunk ISR from the response alone.
	openMetadataGate := metadataGate.closeGate(t)
	time.Sleep(fetchDrainDelay)
	signalFollower(syscall.SIGSTOP)
	produceUntilAcknowledged(t, c, leader)

	openAlterPartitionGate := alterPartitionGate.closeGate(t)
	signalFollower(syscall.SIGCONT)
	retryUntilSuccess(t, alterPartitionGate.checkHasWaitingRequest)
	signalFollower(syscall.SIGSTOP)
	time.Sleep(fetchDrainDelay)

	// The control: while the proposal is pending, the follower bounds the high watermark.
	reply := sendRecord(c, leader)
	offset, err := readBaseOffset(reply, 3*replicaLagTimeMax)
	if !errors.Is(err, conformance.ErrPending) {
		t.Fatalf("before the metadata update, Produce returned offset %d and error %v, expected no response", offset, err)
	}
	openMetadataGate()
	acknowledgedOffset, err := readBaseOffset(reply, 3*replicaLagTimeMax)
	if err != nil {
		t.Fatalf("after the metadata update, Produce returned %v, expected an acknowledgement", err)
	}

	requireNoError(t, c.Kill(leader))
	openAlterPartitionGate()
	signalFollower(syscall.SIGCONT)
	reusedOffset := produceUntilAcknowledged(t, c, follower)
	t.Logf("broker %d acknowledged offset %d, and then broker %d acknowledged offset %d", leader, acknowledgedOffset, follower, reusedOffset)
	if reusedOffset != acknowledgedOffset {
		t.Errorf("the new leader's first offset = %d, expected it to reuse the acknowledged offset %d", reusedOffset, acknowledgedOffset)
	}
}

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func retryUntilSuccess(t *testing.T, attempt func() error) {
	t.Helper()
	deadline := time.Now().Add(recoveryTimeout)
	err := attempt()
	for err != nil && time.Now().Before(deadline) {
		time.Sleep(recoveryPollInterval)
		err = attempt()
	}
	requireNoError(t, err)
}

// A requestGate delays the requests of one API while it is closed.
type requestGate struct {
	clientID     string // if set, only this client's requests are delayed
	lock         sync.RWMutex
	waitingCount atomic.Int32
}

func (g *requestGate) closeGate(t *testing.T) (openGate func()) {
	g.lock.Lock()
	openGate = sync.OnceFunc(g.lock.Unlock)
	t.Cleanup(openGate)
	return openGate
}

func (g *requestGate) waitUntilOpen() {
	g.waitingCount.Add(1)
	g.lock.RLock()
	defer g.lock.RUnlock()
	g.waitingCount.Add(-1)
}

func (g *requestGate) checkHasWaitingRequest() error {
	if g.waitingCount.Load() == 0 {
		return errors.New("waitingCount = 0, expected a delayed request")
	}
	return nil
}

// launchProxiedCluster starts a cluster whose brokers reach the controller through a proxy that applies gates.
func launchProxiedCluster(t *testing.T, lagTimeMax time.Duration, gates map[kmsg.Key]*requestGate) *Cluster {
	target := conformance.ListTargets()[0]
	classpath, err := ResolveClasspath(t.Context(), target.Release)
	requireNoError(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	requireNoError(t, err)
	c := &Cluster{ctx: t.Context(), dir: t.TempDir(), classpath: classpath}
	t.Cleanup(func() { requireNoError(t, errors.Join(listener.Close(), c.Close())) })
	requireNoError(t, c.choosePorts())
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go forwardRequests(conn, c.nodes[controllerID].address, gates)
		}
	}()
	for id := range int32(len(c.nodes)) {
		requireNoError(t, c.formatStorage(id, target))
		path := c.buildNodePath(id, "properties")
		properties, err := os.ReadFile(path)
		requireNoError(t, err)
		// The session outlasts each SIGSTOP of the follower.
		properties = fmt.Appendf(properties, "controller.quorum.voters=%d@%s\nbroker.session.timeout.ms=40000\nreplica.lag.time.max.ms=%d\n",
			controllerID, listener.Addr(), lagTimeMax.Milliseconds())
		if id == controllerID {
			properties = fmt.Appendf(properties, "advertised.listeners=CONTROLLER://%s\n", listener.Addr())
		}
		requireNoError(t, os.WriteFile(path, properties, 0o644))
		requireNoError(t, c.Start(id))
	}
	return c
}

// forwardRequests proxies conn to address. It delivers a delayed request even if conn has closed, so it
// leaves the upstream connection open until a response fails or the controller exits.
func forwardRequests(conn net.Conn, address string, gates map[kmsg.Key]*requestGate) {
	defer conn.Close()
	upstream, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	go func() {
		defer upstream.Close()
		_, _ = io.Copy(conn, upstream)
	}()
	for err == nil {
		var size uint32
		if binary.Read(conn, binary.BigEndian, &size) != nil {
			return
		}
		request := make([]byte, size)
		if _, err := io.ReadFull(conn, request); err != nil {
			return
		}
		const clientIDOffset = 10 // in a request header
		gate := gates[kmsg.Key(binary.BigEndian.Uint16(request))]
		if gate != nil && bytes.HasPrefix(request[clientIDOffset:], []byte(gate.clientID)) {
			gate.waitUntilOpen()
		}
		_, err = upstream.Write(append(binary.BigEndian.AppendUint32(nil, size), request...))
	}
}

// createExpansionTopic creates one partition with min.insync.replicas=2, once every replica is unfenced.
func createExpansionTopic(c *Cluster, replicas ...int32) error {
	response, err := c.Send(replicas[0], &kmsg.MetadataRequest{Version: 9})(recoveryTimeout)
	if err != nil {
		return err
	}
	if brokerCount := len(response.(*kmsg.MetadataResponse).Brokers); brokerCount < len(replicas) {
		return fmt.Errorf("broker count = %d, expected %d", brokerCount, len(replicas))
	}
	response, err = c.Send(replicas[0], &kmsg.CreateTopicsRequest{Version: 5, TimeoutMillis: 60000, Topics: []kmsg.CreateTopicsRequestTopic{{
		Topic: expansionTopic, NumPartitions: -1, ReplicationFactor: -1,
		ReplicaAssignment: []kmsg.CreateTopicsRequestTopicReplicaAssignment{{Replicas: replicas}},
		Configs:           []kmsg.CreateTopicsRequestTopicConfig{{Name: "min.insync.replicas", Value: new("2")}},
	}}})(recoveryTimeout)
	if err != nil {
		return err
	}
	return kerr.ErrorForCode(response.(*kmsg.CreateTopicsResponse).Topics[0].ErrorCode)
}

// sendRecord produces one empty record with acks=all.
func sendRecord(c *Cluster, broker int32) conformance.Reply {
	const lengthEnd, crcEnd = 12, 21 // byte offsets in a RecordBatch
	batch := kmsg.RecordBatch{Magic: 2, ProducerID: -1, ProducerEpoch: -1, FirstSequence: -1, NumRecords: 1, Records: (&kmsg.Record{Length: 6}).AppendTo(nil)}
	batch.FirstTimestamp = time.Now().UnixMilli()
	batch.MaxTimestamp = batch.FirstTimestamp
	encoded := batch.AppendTo(nil)
	batch.Length = int32(len(encoded) - lengthEnd)
	batch.CRC = int32(crc32.Checksum(encoded[crcEnd:], crc32.MakeTable(crc32.Castagnoli)))
	return c.Send(broker, &kmsg.ProduceRequest{Version: 9, Acks: -1, TimeoutMillis: 120000, Topics: []kmsg.ProduceRequestTopic{{
		Topic: expansionTopic, Partitions: []kmsg.ProduceRequestTopicPartition{{Records: batch.AppendTo(nil)}},
	}}})
}

func readBaseOffset(reply conformance.Reply, timeout time.Duration) (int64, error) {
	response, err := reply(timeout)
	if err != nil {
		return 0, err
	}
	partition := response.(*kmsg.ProduceResponse).Topics[0].Partitions[0]
	return partition.BaseOffset, kerr.ErrorForCode(partition.ErrorCode)
}

func produceUntilAcknowledged(t *testing.T, c *Cluster, broker int32) (offset int64) {
	t.Helper()
	retryUntilSuccess(t, func() (err error) {
		offset, err = readBaseOffset(sendRecord(c, broker), recoveryTimeout)
		return err
	})
	t.Logf("broker %d acknowledged offset %d", broker, offset)
	return offset
}
