package kafka

import "github.com/txnsim/txnsim/sim"

// TopicResource is the sim.FaultDescriptor.Resource of faults whose target is a topic.
const TopicResource = "topic"

// AddPartitionsFault adds one partition to the topic that the fault's target names.
// It is opt-in, because Kafka does not preserve a key's order when the partition count increases.
// Its handler requires the controller, so package cluster defines it for each world.
var AddPartitionsFault = sim.RegisterFault(sim.FaultDescriptor{Kind: "add-partitions", Resource: TopicResource, IsOptIn: true})
