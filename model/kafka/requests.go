package kafka

import "github.com/txnsim/txnsim/sim"

// Request is a Kafka request, which also holds its reply. To add a request, add
// its type to requestTypes, and its methods below.
type Request interface {
	// Message supplies Name, which is Kafka's name of the API. Triggers and traces use it.
	sim.Message
	// ReplyError returns the error of the request as a whole. It is None for a
	// reply that has no error field, or whose partitions fail independently.
	ReplyError() Error
}

var requestTypes = []Request{
	(*ConsumerGroupHeartbeat)(nil),
	(*APIVersions)(nil),
	(*Metadata)(nil),
	(*Produce)(nil),
	(*Fetch)(nil),
	(*ListOffsets)(nil),
	(*OffsetForLeaderEpoch)(nil),
	(*DescribeProducers)(nil),
	(*FindCoordinator)(nil),
	(*InitProducerID)(nil),
	(*AddPartitionsToTxn)(nil),
	(*AddOffsetsToTxn)(nil),
	(*EndTxn)(nil),
	(*WriteTxnMarkers)(nil),
	(*DescribeTransactions)(nil),
	(*JoinGroup)(nil),
	(*SyncGroup)(nil),
	(*Heartbeat)(nil),
	(*LeaveGroup)(nil),
	(*OffsetCommit)(nil),
	(*TxnOffsetCommit)(nil),
	(*OffsetFetch)(nil),
	(*BrokerRegistration)(nil),
	(*BrokerHeartbeat)(nil),
	(*FetchMetadata)(nil),
	(*AlterPartition)(nil),
	(*AllocateProducerIDs)(nil),
	(*CreateTopic)(nil),
	(*CreatePartitions)(nil),
	(*CreateInternalPartition)(nil),
	(*DeleteRecords)(nil),
	(*DeleteTopics)(nil),
	(*ListGroups)(nil),
	(*DescribeGroups)(nil),
	(*ConsumerGroupDescribe)(nil),
	(*DeleteGroups)(nil),
	(*ListTransactions)(nil),
	(*DescribeConfigs)(nil),
	(*IncrementalAlterConfigs)(nil),
}

// ListRequestNames returns the name of every request.
func ListRequestNames() []string {
	names := make([]string, len(requestTypes))
	for i, request := range requestTypes {
		names[i] = request.Name()
	}
	return names
}

// Name implements Request.
func (*ConsumerGroupHeartbeat) Name() string { return "ConsumerGroupHeartbeat" }

// ReplyError implements Request.
func (r *ConsumerGroupHeartbeat) ReplyError() Error { return r.Reply.Error }

// Name implements Request.
func (*APIVersions) Name() string { return "ApiVersions" }

// ReplyError implements Request.
func (*APIVersions) ReplyError() Error { return None }

// Name implements Request.
func (*Metadata) Name() string { return "Metadata" }

// ReplyError implements Request.
func (*Metadata) ReplyError() Error { return None }

// Name implements Request.
func (*Produce) Name() string { return "Produce" }

// ReplyError implements Request.
func (*Produce) ReplyError() Error { return None }

// Name implements Request.
func (*Fetch) Name() string { return "Fetch" }

// ReplyError implements Request.
func (*Fetch) ReplyError() Error { return None }

// Name implements Request.
func (*ListOffsets) Name() string { return "ListOffsets" }

// ReplyError implements Request.
func (r *ListOffsets) ReplyError() Error { return r.Reply.Error }

// Name implements Request.
func (*OffsetForLeaderEpoch) Name() string { return "OffsetForLeaderEpoch" }

// ReplyError implements Request.
func (r *OffsetForLeaderEpoch) ReplyError() Error { return r.Reply.Error }

// Name implements Request.
func (*DescribeProducers) Name() string { return "DescribeProducers" }

// ReplyError implements Request.
func (r *DescribeProducers) ReplyError() Error { return r.Reply.Error }

// Name implements Request.
func (*FindCoordinator) Name() string { return "FindCoordinator" }

// ReplyError implements Request.
func (r *FindCoordinator) ReplyError() Error { return r.Reply.Error }

// Name implements Request.
func (*InitProducerID) Name() string { return "InitProducerId" }

// ReplyError implements Request.
func (r *InitProducerID) ReplyError() Error { return r.Reply.Error }

// Name implements Request.
func (*AddPartitionsToTxn) Name() string { return "AddPartitionsToTxn" }

// ReplyError implements Request. One partition's error fails the whole request.
func (r *AddPartitionsToTxn) ReplyError() Error {
	for _, p := range r.Partitions {
		if p.Error != None && p.Error != OperationNotAttempted {
			return p.Error
		}
	}
	return None
}

// Name implements Request.
func (*AddOffsetsToTxn) Name() string { return "AddOffsetsToTxn" }

// ReplyError implements Request.
func (r *AddOffsetsToTxn) ReplyError() Error { return r.Reply.Error }

// Name implements Request.
func (*EndTxn) Name() string { return "EndTxn" }

// ReplyError implements Request.
func (r *EndTxn) ReplyError() Error { return r.Reply.Error }

// Name implements Request.
func (*WriteTxnMarkers) Name() string { return "WriteTxnMarkers" }

// ReplyError implements Request.
func (*WriteTxnMarkers) ReplyError() Error { return None }

// Name implements Request.
func (*DescribeTransactions) Name() string { return "DescribeTransactions" }

// ReplyError implements Request.
func (r *DescribeTransactions) ReplyError() Error { return r.Reply.Error }

// Name implements Request.
func (*JoinGroup) Name() string { return "JoinGroup" }

// ReplyError implements Request.
func (r *JoinGroup) ReplyError() Error { return r.Reply.Error }

// Name implements Request.
func (*SyncGroup) Name() string { return "SyncGroup" }

// ReplyError implements Request.
func (r *SyncGroup) ReplyError() Error { return r.Reply.Error }

// Name implements Request.
func (*Heartbeat) Name() string { return "Heartbeat" }

// ReplyError implements Request.
func (r *Heartbeat) ReplyError() Error { return r.Reply.Error }

// Name implements Request.
func (*LeaveGroup) Name() string { return "LeaveGroup" }

// ReplyError implements Request.
func (r *LeaveGroup) ReplyError() Error { return r.Reply.Error }

// Name implements Request.
func (*OffsetCommit) Name() string { return "OffsetCommit" }

// ReplyError implements Request.
func (r *OffsetCommit) ReplyError() Error { return r.Reply.Error }

// Name implements Request.
func (*TxnOffsetCommit) Name() string { return "TxnOffsetCommit" }

// ReplyError implements Request.
func (r *TxnOffsetCommit) ReplyError() Error { return r.Reply.Error }

// Name implements Request.
func (*OffsetFetch) Name() string { return "OffsetFetch" }

// ReplyError implements Request.
func (r *OffsetFetch) ReplyError() Error { return r.Reply.Error }

// Name implements Request.
func (*BrokerRegistration) Name() string { return "BrokerRegistration" }

// ReplyError implements Request.
func (r *BrokerRegistration) ReplyError() Error { return r.Reply.Error }

// Name implements Request.
func (*BrokerHeartbeat) Name() string { return "BrokerHeartbeat" }

// ReplyError implements Request.
func (r *BrokerHeartbeat) ReplyError() Error { return r.Reply.Error }

// Name implements Request.
func (*FetchMetadata) Name() string { return "FetchMetadata" }

// ReplyError implements Request.
func (*FetchMetadata) ReplyError() Error { return None }

// Name implements Request.
func (*AlterPartition) Name() string { return "AlterPartition" }

// ReplyError implements Request.
func (r *AlterPartition) ReplyError() Error { return r.Reply.Error }

// Name implements Request.
func (*AllocateProducerIDs) Name() string { return "AllocateProducerIds" }

// ReplyError implements Request.
func (*AllocateProducerIDs) ReplyError() Error { return None }

// Name implements Request.
func (*CreateTopic) Name() string { return "CreateTopics" }

// ReplyError implements Request.
func (r *CreateTopic) ReplyError() Error { return r.Reply.Error }

// Name implements Request.
func (*CreatePartitions) Name() string { return "CreatePartitions" }

// ReplyError implements Request.
func (r *CreatePartitions) ReplyError() Error { return r.Reply.Error }

// Name implements Request.
func (*CreateInternalPartition) Name() string { return "CreateInternalPartition" }

// ReplyError implements Request.
func (*CreateInternalPartition) ReplyError() Error { return None }

// Name implements Request.
func (*DeleteRecords) Name() string { return "DeleteRecords" }

// ReplyError implements Request.
func (r *DeleteRecords) ReplyError() Error { return r.Reply.Error }

// Name implements Request.
func (*ListGroups) Name() string { return "ListGroups" }

// ReplyError implements Request.
func (r *ListGroups) ReplyError() Error { return r.Reply.Error }

// Name implements Request.
func (*DescribeGroups) Name() string { return "DescribeGroups" }

// ReplyError implements Request.
func (r *DescribeGroups) ReplyError() Error { return r.Reply.Error }

// Name implements Request.
func (*ConsumerGroupDescribe) Name() string { return "ConsumerGroupDescribe" }

// ReplyError implements Request.
func (r *ConsumerGroupDescribe) ReplyError() Error { return r.Reply.Error }

// Name implements Request.
func (*DeleteGroups) Name() string { return "DeleteGroups" }

// ReplyError implements Request.
func (r *DeleteGroups) ReplyError() Error { return r.Reply.Error }

// Name implements Request.
func (*ListTransactions) Name() string { return "ListTransactions" }

// ReplyError implements Request.
func (r *ListTransactions) ReplyError() Error { return r.Reply.Error }

// Name implements Request.
func (*DescribeConfigs) Name() string { return "DescribeConfigs" }

// ReplyError implements Request.
func (r *DescribeConfigs) ReplyError() Error { return r.Reply.Error }

// Name implements Request.
func (*IncrementalAlterConfigs) Name() string { return "IncrementalAlterConfigs" }

// ReplyError implements Request.
func (r *IncrementalAlterConfigs) ReplyError() Error { return r.Reply.Error }

// Name implements Request.
func (*DeleteTopics) Name() string { return "DeleteTopics" }

// ReplyError implements Request.
func (r *DeleteTopics) ReplyError() Error { return r.Reply.Error }
