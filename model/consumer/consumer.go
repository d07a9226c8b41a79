// Package consumer models Kafka's Java consumer. Heartbeats run in the
// background; joining, callbacks, fetching and auto commit happen inside Poll.
// librdkafka's auto commit, which runs on a timer, is optional.
package consumer

import (
	"fmt"
	"slices"
	"time"

	"github.com/txnsim/txnsim/checker"
	"github.com/txnsim/txnsim/model/client"
	"github.com/txnsim/txnsim/model/config"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim"
)

// Consumer models KafkaConsumer.
type Consumer struct {
	// Listener receives rebalance callbacks, from inside Poll and Close.
	Listener Listener
	// FallibleListener replaces Listener, if it has any callback.
	FallibleListener FallibleListener

	cfg           *config.Consumer
	net           *client.Network
	node          *sim.Node
	id            checker.ClientID
	changed       sim.Cond
	wakeAt        time.Duration // the time of Poll's next retry or timeout
	failure       error         // the error that the next Poll returns
	isClosed      bool
	isFinalReader bool

	assignment        []*topicPartitionState
	statesByPartition kafka.PartitionMap[*topicPartitionState]
	fetcher
	idleState
	partialScan
	freePollCall *pollCall
	group        *groupClient // nil without a group.id
}

// New returns a consumer and starts its first metadata fetch. isFinalReader marks the reader
// that ends a run, whose records are recorded in the history and not returned.
func New(env client.Env, cfg *config.Consumer, isFinalReader bool) *Consumer {
	c := &Consumer{cfg: cfg, node: env.Node, isFinalReader: isFinalReader}
	c.id = env.Recorder.AddClient(checker.Client{Name: env.Node.Name, Group: cfg.Group, Final: isFinalReader})
	c.net = client.NewNetwork(env, &cfg.Client, c.handleNetworkChange)
	c.initIdleState()
	if cfg.Group != "" {
		c.group = newGroupClient(c)
	}
	return c
}

// Subscribe joins the group, which assigns the partitions of topics among its members. The
// checker then expects each of their records to have exactly one effect in the group.
func (c *Consumer) Subscribe(topics ...string) error {
	task, deadline := c.beginCall("Subscribe")
	switch {
	case c.group == nil:
		return errNoGroup
	case len(c.assignment) > 0 && c.group.topics == nil:
		return fmt.Errorf("%w: Subscribe(%q) is invalid after Assign; call Unsubscribe first", client.ErrIllegalState, topics)
	}
	for _, name := range topics {
		t, err := c.awaitTopic(task, name, 1, deadline)
		if err != nil {
			return err
		}
		first := c.net.Recorder.PartitionID(kafka.TopicPartition{Topic: t.Topic})
		c.net.Recorder.RecordSuccess(checker.Op{Kind: checker.Subscribe, Client: c.id, Record: checker.Record{Partition: first}, Start: c.node.Now()})
	}
	c.group.setSubscription(slices.Compact(slices.Sorted(slices.Values(topics))))
	return nil
}

// Unsubscribe revokes every partition and leaves the group.
func (c *Consumer) Unsubscribe() {
	c.node.Call("Unsubscribe")
	if c.group != nil {
		c.group.clearSubscription()
	}
	c.setAssignment(nil)
}

// Assign sets the assignment to partitions, without group membership.
func (c *Consumer) Assign(partitions ...client.TopicPartition) error {
	task, deadline := c.beginCall("Assign")
	if c.group != nil && c.group.topics != nil {
		return fmt.Errorf("%w: Assign is invalid after Subscribe(%q); call Unsubscribe first", client.ErrIllegalState, c.group.topics)
	}
	resolved, err := c.resolvePartitions(task, partitions, deadline)
	if err == nil {
		c.setAssignment(resolved)
	}
	return err
}

// AssignTopics is Assign for every partition that the topics have now.
func (c *Consumer) AssignTopics(topics ...string) error {
	task, deadline := c.beginCall("AssignTopics")
	var partitions []client.TopicPartition
	for _, name := range topics {
		t, err := c.awaitTopic(task, name, 1, deadline)
		if err != nil {
			return err
		}
		for i := range t.Partitions {
			partitions = append(partitions, client.TopicPartition{Topic: name, Partition: int32(i)})
		}
	}
	return c.Assign(partitions...)
}

// Assignment returns the partitions that the consumer reads.
func (c *Consumer) Assignment() []client.TopicPartition { return toClientPartitions(c.assignment) }

// Close commits if auto commit is on, leaves the group and disconnects.
func (c *Consumer) Close() {
	task := c.node.Call("Close")
	if c.isClosed {
		return
	}
	if c.group != nil {
		c.group.closeGroup(task)
	}
	c.isClosed = true
	c.net.Close()
}

// beginCall starts the API call name, which may block for default.api.timeout.ms.
func (c *Consumer) beginCall(name string) (task *sim.Task, deadline time.Duration) {
	task = c.node.Call(name)
	return task, c.node.World().Deadline(c.cfg.DefaultAPITimeout)
}

func (c *Consumer) newTimeoutError() error {
	return fmt.Errorf("%w after default.api.timeout.ms=%d", client.ErrTimeout, c.cfg.DefaultAPITimeout.Milliseconds())
}

// awaitTopic blocks until the metadata has the topic name with at least partitions
// partitions, or returns ErrTimeout at deadline.
func (c *Consumer) awaitTopic(task *sim.Task, name string, partitions int, deadline time.Duration) (*kafka.TopicImage, error) {
	if t := c.net.AwaitTopic(task, &c.changed, name, partitions, deadline); t != nil {
		return t, nil
	}
	return nil, fmt.Errorf("%w: the metadata has no partition %d of topic %q", client.ErrTimeout, partitions-1, name)
}

// resolvePartitions converts partitions, waiting until deadline for their metadata.
func (c *Consumer) resolvePartitions(task *sim.Task, partitions []client.TopicPartition, deadline time.Duration) ([]kafka.TopicPartition, error) {
	resolved := make([]kafka.TopicPartition, len(partitions))
	for i, tp := range partitions {
		if _, err := c.awaitTopic(task, tp.Topic, int(tp.Partition)+1, deadline); err != nil {
			return nil, err
		}
		var known bool
		resolved[i], known = c.net.ResolvePartition(tp)
		if !known {
			return nil, fmt.Errorf("%v: %w", tp, kafka.UnknownTopicOrPartition)
		}
	}
	return resolved, nil
}
