package controller

import (
	"regexp"
	"slices"

	"github.com/txnsim/txnsim/model/config"
	"github.com/txnsim/txnsim/model/kafka"
)

var legalTopicName = regexp.MustCompile(`^[a-zA-Z0-9._-]+$`)

// isValidTopicName applies the rules of Kafka's Topic.validate.
func isValidTopicName(name string) bool {
	const maxNameLength = 249
	return legalTopicName.MatchString(name) && len(name) <= maxNameLength && name != "." && name != ".."
}

// CreateTopic validates r and, unless r.ValidateOnly is set, creates and publishes the topic.
func (c *Controller) CreateTopic(r *kafka.CreateTopic) kafka.Error {
	topic := r.Topic
	switch {
	case !isValidTopicName(topic.Name):
		return kafka.InvalidTopicException
	case c.image.Topic(topic.Name) != nil:
		return kafka.TopicAlreadyExists
	}
	assignment, err := c.resolveAssignment(r.Assignment, r.Partitions, r.ReplicationFactor)
	if err == kafka.None && !r.ValidateOnly {
		topic.ID = len(c.image.Topics)
		c.ensureMutableImage().Topics = append(c.ensureMutableImage().Topics, kafka.TopicImage{Topic: &topic, Configs: r.Configs})
		c.addPartitions(topic.ID, assignment)
	}
	return err
}

// CreatePartitions increases a topic's partition count to r.Count.
func (c *Controller) CreatePartitions(r *kafka.CreatePartitions) kafka.Error {
	t := c.image.Topic(r.Topic)
	switch {
	case t == nil:
		return kafka.UnknownTopicOrPartition
	case t.IsInternal():
		return kafka.InvalidTopicException
	case r.Count <= len(t.Partitions) || r.Count > config.MaxPartitions:
		return kafka.InvalidPartitions
	case r.Assignment != nil && len(r.Assignment) != r.Count-len(t.Partitions):
		return kafka.InvalidReplicaAssignment
	}
	assignment, err := c.resolveAssignment(r.Assignment, r.Count-len(t.Partitions), len(t.Partitions[0].Replicas))
	if err == kafka.None && !r.ValidateOnly {
		c.addPartitions(t.ID, assignment)
	}
	return err
}

// deleteTopic removes t from the next image. Kafka would also delete an internal topic, but the
// model's coordinators cannot exist without theirs.
func (c *Controller) deleteTopic(t *kafka.Topic) kafka.Error {
	switch {
	case c.image.Partition(kafka.TopicPartition{Topic: t}) == nil:
		return kafka.UnknownTopicOrPartition
	case t.IsInternal():
		return kafka.InvalidRequest
	}
	c.ensureMutableImage().Topics[t.ID] = kafka.TopicImage{Topic: t}
	return kafka.None
}

// ComputeInternalReplicas returns the replicas that tp, a partition of an internal topic,
// is assigned when it is created on first use. It does not change the metadata.
func (c *Controller) ComputeInternalReplicas(tp kafka.TopicPartition) kafka.Brokers {
	replicationFactor := c.cfg.Broker.OffsetsReplicationFactor
	if tp.Topic.Name == kafka.TransactionTopic {
		replicationFactor = c.cfg.Broker.TxnReplicationFactor
	}
	// The start broker depends only on the topic, so the assignment is independent of creation order.
	placement := c.Node.World().Rand(tp.Topic.Name)
	return c.placeReplicas(placement.Below(len(c.image.Brokers))+int(tp.Partition), replicationFactor)
}

// createInternalPartition creates tp, unless it exists or has no valid replica assignment.
func (c *Controller) createInternalPartition(tp kafka.TopicPartition) {
	replicaSet := c.ComputeInternalReplicas(tp)
	_, err := c.resolveAssignment([]kafka.Brokers{replicaSet}, 1, len(replicaSet))
	if err == kafka.None && c.image.Partition(tp) == nil {
		c.storePartition(c.newPartition(tp, replicaSet))
	}
}

// placeReplicas returns replicationFactor consecutive brokers from index start, wrapping
// around.
func (c *Controller) placeReplicas(start, replicationFactor int) kafka.Brokers {
	set := make(kafka.Brokers, replicationFactor)
	for i := range set {
		set[i] = kafka.BrokerID((start+i)%len(c.image.Brokers) + 1)
	}
	return set
}

// resolveAssignment validates assignment or, if it is nil, generates a round-robin one that
// starts at a random broker.
func (c *Controller) resolveAssignment(assignment []kafka.Brokers, partitionCount, replicationFactor int) ([]kafka.Brokers, kafka.Error) {
	brokerCount := len(c.image.Brokers)
	invalidErr := kafka.InvalidReplicaAssignment
	if assignment == nil {
		switch {
		case partitionCount < 1 || partitionCount > config.MaxPartitions:
			return nil, kafka.InvalidPartitions
		case replicationFactor < 1 || replicationFactor > brokerCount:
			return nil, kafka.InvalidReplicationFactor
		}
		invalidErr = kafka.InvalidReplicationFactor
		assignment = make([]kafka.Brokers, partitionCount)
		start := c.placementRand.Below(brokerCount)
		for p := range assignment {
			assignment[p] = c.placeReplicas(start+p, replicationFactor)
		}
	}
	for _, set := range assignment {
		for i, b := range set {
			if b < 1 || int(b) > brokerCount || set[:i].Has(b) {
				return nil, invalidErr
			}
		}
		if len(set) != len(assignment[0]) || len(c.filterActiveBrokers(set)) == 0 {
			return nil, invalidErr
		}
	}
	if len(assignment) == 0 || len(assignment) > config.MaxPartitions {
		return nil, kafka.InvalidPartitions
	}
	return assignment, kafka.None
}

func (c *Controller) filterActiveBrokers(set kafka.Brokers) kafka.Brokers {
	return slices.DeleteFunc(slices.Clone(set), func(b kafka.BrokerID) bool { return !c.image.Broker(b).IsActive() })
}

// addPartitions appends one partition to the topic for each entry of assignment, and publishes
// the image.
func (c *Controller) addPartitions(topicID int, assignment []kafka.Brokers) {
	t := &c.ensureMutableImage().Topics[topicID]
	t.Partitions = slices.Clip(t.Partitions)
	for _, replicas := range assignment {
		tp := kafka.TopicPartition{Topic: t.Topic, Partition: int32(len(t.Partitions))}
		t.Partitions = append(t.Partitions, c.newPartition(tp, replicas))
	}
	c.publishImage()
}

func (c *Controller) newPartition(tp kafka.TopicPartition, replicas kafka.Brokers) *kafka.PartitionState {
	isr := c.filterActiveBrokers(replicas)
	return &kafka.PartitionState{TopicPartition: tp, Replicas: replicas, ISR: isr, Leader: isr[0], LastKnownLeader: kafka.NoBroker}
}
