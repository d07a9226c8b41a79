package kafka

import (
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/txnsim/txnsim/experiments/conformance"
)

const (
	recoveryTimeout      = 3 * time.Minute
	recoveryPollInterval = 500 * time.Millisecond
)

// RestoreCluster restores the initial state for the next script: every broker
// runs, and both internal topics exist, in sync and led by preferred replicas.
func (c *Cluster) RestoreCluster() error {
	for id := int32(1); id <= conformance.Brokers; id++ {
		if !c.nodes[id].process.isRunning() {
			if err := c.Start(id); err != nil {
				return err
			}
		}
	}
	var err error
	for deadline := time.Now().Add(recoveryTimeout); time.Now().Before(deadline); c.Sleep(recoveryPollInterval) {
		if err := c.checkProcesses(); err != nil {
			return err
		}
		err = errors.Join(c.checkAndRepairMetadata(1), c.checkAndRepairMetadata(2), c.checkAndRepairMetadata(3))
		if err == nil {
			return nil
		}
	}
	return fmt.Errorf("the cluster is not healthy after %v: %w", recoveryTimeout, err)
}

func (c *Cluster) checkProcesses() error {
	if err := c.ctx.Err(); err != nil {
		return err
	}
	for id := range int32(len(c.nodes)) {
		if !c.nodes[id].process.isRunning() {
			log, _ := os.ReadFile(c.buildNodePath(id, "log"))
			return fmt.Errorf("node %d exited:\n%s", id, log[max(0, len(log)-4000):])
		}
	}
	return nil
}

// checkAndRepairMetadata returns the first problem in broker's metadata, and sends the request that repairs it.
func (c *Cluster) checkAndRepairMetadata(broker int32) error {
	resp, err := c.Send(broker, &kmsg.MetadataRequest{Version: 9, Topics: []kmsg.MetadataRequestTopic{
		{Topic: new("__consumer_offsets")}, {Topic: new("__transaction_state")},
	}})(recoveryTimeout)
	if err != nil {
		return err
	}
	metadata := resp.(*kmsg.MetadataResponse)
	if len(metadata.Brokers) < conformance.Brokers {
		return fmt.Errorf("a broker is fenced: Metadata lists %d brokers, expected %d", len(metadata.Brokers), conformance.Brokers)
	}
	for _, topic := range metadata.Topics {
		if topic.ErrorCode != 0 {
			// The first coordinator lookup creates the topic.
			lookup := &kmsg.FindCoordinatorRequest{Version: 3, CoordinatorKey: "any"}
			if *topic.Topic == "__transaction_state" {
				lookup.CoordinatorType = 1
			}
			_, err := c.Send(broker, lookup)(recoveryTimeout)
			return errors.Join(fmt.Errorf("%s does not exist", *topic.Topic), err)
		}
		for _, p := range topic.Partitions {
			if len(p.ISR) < len(p.Replicas) || p.Leader != p.Replicas[0] {
				_, err := c.Send(broker, &kmsg.ElectLeadersRequest{Version: 2, TimeoutMillis: 30000,
					Topics: []kmsg.ElectLeadersRequestTopic{{Topic: *topic.Topic, Partitions: []int32{p.Partition}}},
				})(recoveryTimeout)
				return errors.Join(fmt.Errorf("%s/%d has leader %d and ISR %v", *topic.Topic, p.Partition, p.Leader, p.ISR), err)
			}
		}
	}
	return nil
}
