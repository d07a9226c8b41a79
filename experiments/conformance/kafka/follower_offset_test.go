//go:build kafka

package kafka

import (
	"errors"
	"fmt"
	"syscall"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/txnsim/txnsim/experiments/conformance"
)

// TestKafkaKeepsStaleFollowerOffset reproduces stale-follower-offset. docs/defect-accounts.md has the sequence.
func TestKafkaKeepsStaleFollowerOffset(t *testing.T) {
	const leader, preferred, follower = 1, 2, 3
	const defaultLagTimeMax = 30 * time.Second
	metadataGate := requestGate{clientID: fmt.Sprintf("raft-client-%d", leader)}
	c := launchProxiedCluster(t, defaultLagTimeMax, map[kmsg.Key]*requestGate{kmsg.Fetch: &metadataGate})
	signalBroker := func(id int32, signal syscall.Signal) { requireNoError(t, c.nodes[id].process.Signal(signal)) }
	retryUntilSuccess(t, func() error { return createExpansionTopic(c, leader, preferred, follower) })
	recordOffset := produceUntilAcknowledged(t, c, leader) + 1
	reassignReplicas(t, c, preferred, leader, follower)

	// Only the follower fetches the record.
	signalBroker(preferred, syscall.SIGSTOP)
	time.Sleep(fetchDrainDelay)
	reply := sendRecord(c, leader)
	waitUntilLogEndOffset(t, c, follower, recordOffset+1)

	// The leader is paused, so that the preferred replica cannot fetch the record when it resumes.
	openMetadataGate := metadataGate.closeGate(t)
	retryUntilSuccess(t, metadataGate.checkHasWaitingRequest)
	signalBroker(leader, syscall.SIGSTOP)
	electPreferredLeader(t, c, follower)
	signalBroker(preferred, syscall.SIGCONT)
	waitUntilLogEndOffset(t, c, follower, recordOffset)

	// The controlled shutdown elects the leader again, but does not complete while that broker's metadata is delayed.
	signalBroker(preferred, syscall.SIGTERM)
	waitUntilLeader(t, c, follower, leader)
	requireNoError(t, c.Kill(preferred))
	signalBroker(follower, syscall.SIGSTOP)
	signalBroker(leader, syscall.SIGCONT)

	offset, err := readBaseOffset(reply, fetchDrainDelay)
	if !errors.Is(err, conformance.ErrPending) {
		t.Fatalf("before the metadata update, Produce returned offset %d and error %v, expected no response", offset, err)
	}
	openMetadataGate()
	offset, err = readBaseOffset(reply, defaultLagTimeMax/2)
	if err != nil || offset != recordOffset {
		t.Fatalf("after the metadata update, Produce returned offset %d and error %v, expected offset %d", offset, err, recordOffset)
	}
	t.Logf("broker %d acknowledged offset %d", leader, offset)

	requireNoError(t, c.Kill(leader))
	signalBroker(follower, syscall.SIGCONT)
	waitUntilLeader(t, c, follower, follower)
	requireNoError(t, checkLogEndOffset(c, follower, recordOffset))
	t.Logf("broker %d is the leader, with log end offset %d", follower, recordOffset)
}

// reassignReplicas changes the assignment order, and with it the preferred leader.
func reassignReplicas(t *testing.T, c *Cluster, replicas ...int32) {
	t.Helper()
	response, err := c.Send(replicas[0], &kmsg.AlterPartitionAssignmentsRequest{TimeoutMillis: 60000, Topics: []kmsg.AlterPartitionAssignmentsRequestTopic{{
		Topic: expansionTopic, Partitions: []kmsg.AlterPartitionAssignmentsRequestTopicPartition{{Replicas: replicas}},
	}}, AllowReplicationFactorChange: true})(recoveryTimeout)
	requireNoError(t, err)
	requireNoError(t, kerr.ErrorForCode(response.(*kmsg.AlterPartitionAssignmentsResponse).Topics[0].Partitions[0].ErrorCode))
}

func electPreferredLeader(t *testing.T, c *Cluster, broker int32) {
	t.Helper()
	response, err := c.Send(broker, &kmsg.ElectLeadersRequest{Version: 2, TimeoutMillis: 60000, Topics: []kmsg.ElectLeadersRequestTopic{{
		Topic: expansionTopic, Partitions: []int32{0},
	}}})(recoveryTimeout)
	requireNoError(t, err)
	requireNoError(t, kerr.ErrorForCode(response.(*kmsg.ElectLeadersResponse).Topics[0].Partitions[0].ErrorCode))
}

// waitUntilLeader polls the metadata of broker until the partition's leader is expected.
func waitUntilLeader(t *testing.T, c *Cluster, broker, expected int32) {
	t.Helper()
	retryUntilSuccess(t, func() error {
		response, err := c.Send(broker, &kmsg.MetadataRequest{Version: 9, Topics: []kmsg.MetadataRequestTopic{{Topic: new(expansionTopic)}}})(recoveryTimeout)
		if err != nil {
			return err
		}
		partition := response.(*kmsg.MetadataResponse).Topics[0].Partitions[0]
		if partition.Leader != expected {
			return fmt.Errorf("leader = %d, expected %d", partition.Leader, expected)
		}
		t.Logf("broker %d is the leader at epoch %d, with ISR %v", partition.Leader, partition.LeaderEpoch, partition.ISR)
		return nil
	})
}

func waitUntilLogEndOffset(t *testing.T, c *Cluster, broker int32, expected int64) {
	t.Helper()
	retryUntilSuccess(t, func() error { return checkLogEndOffset(c, broker, expected) })
	t.Logf("broker %d has log end offset %d", broker, expected)
}

func checkLogEndOffset(c *Cluster, broker int32, expected int64) error {
	const debuggingReplicaID, latestTimestamp = -2, -1 // a follower also responds to this replica id
	response, err := c.Send(broker, &kmsg.ListOffsetsRequest{Version: 4, ReplicaID: debuggingReplicaID, Topics: []kmsg.ListOffsetsRequestTopic{{
		Topic: expansionTopic, Partitions: []kmsg.ListOffsetsRequestTopicPartition{{CurrentLeaderEpoch: -1, Timestamp: latestTimestamp}},
	}}})(recoveryTimeout)
	if err != nil {
		return err
	}
	partition := response.(*kmsg.ListOffsetsResponse).Topics[0].Partitions[0]
	if partition.ErrorCode != 0 || partition.Offset != expected {
		return fmt.Errorf("broker %d returned log end offset %d and error code %d, expected offset %d", broker, partition.Offset, partition.ErrorCode, expected)
	}
	return nil
}
