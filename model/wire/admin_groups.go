package wire

import (
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/txnsim/txnsim/model/kafka"
)

func (x *exchange) handleListGroups(req *kmsg.ListGroupsRequest, resp *kmsg.ListGroupsResponse) {
	r := &kafka.ListGroups{States: req.StatesFilter, Types: req.TypesFilter}
	x.enqueueRequest(r, func() {
		resp.ErrorCode = int16(r.Reply.Error)
		for _, g := range r.Reply.Groups {
			resp.Groups = append(resp.Groups, kmsg.ListGroupsResponseGroup{Group: string(g.ID), ProtocolType: g.ProtocolType, GroupState: g.State, GroupType: g.Type})
		}
	})
}

// groupNotFoundSince is the first version of DescribeGroups in which an unknown group is an error (KIP-1043).
const groupNotFoundSince = 6

func (x *exchange) handleDescribeGroups(req *kmsg.DescribeGroupsRequest, resp *kmsg.DescribeGroupsResponse) {
	resp.Groups = make([]kmsg.DescribeGroupsResponseGroup, len(req.Groups))
	for i, id := range req.Groups {
		r := &kafka.DescribeGroups{Group: kafka.GroupID(id)}
		x.enqueueRequest(r, func() {
			out := &resp.Groups[i]
			out.Default()
			out.Group = id
			out.ErrorCode = int16(r.Reply.Error)
			out.State = r.Reply.State
			out.ProtocolType = r.Reply.ProtocolType
			out.Protocol = r.Reply.Protocol
			if r.Reply.Error == kafka.GroupIDNotFound {
				out.State = "Dead"
				if req.Version < groupNotFoundSince {
					out.ErrorCode = 0
				}
			}
			for _, m := range r.Reply.Members {
				out.Members = append(out.Members, kmsg.DescribeGroupsResponseGroupMember{
					MemberID: m.ID, InstanceID: toNullableString(m.InstanceID), ClientID: m.ClientID,
					ProtocolMetadata: []byte(m.Metadata), MemberAssignment: []byte(m.Assignment),
				})
			}
		})
	}
}

func (x *exchange) handleConsumerGroupDescribe(req *kmsg.ConsumerGroupDescribeRequest, resp *kmsg.ConsumerGroupDescribeResponse) {
	const consumerMemberType = 1
	resp.Groups = make([]kmsg.ConsumerGroupDescribeResponseGroup, len(req.Groups))
	for i, id := range req.Groups {
		r := &kafka.ConsumerGroupDescribe{Group: kafka.GroupID(id)}
		x.enqueueRequest(r, func() {
			out := &resp.Groups[i]
			out.Default()
			out.Group = id
			out.ErrorCode = int16(r.Reply.Error)
			out.State = r.Reply.State
			out.Epoch = r.Reply.Epoch
			out.AssignmentEpoch = r.Reply.AssignmentEpoch
			out.AssignorName = r.Reply.Protocol
			for _, m := range r.Reply.Members {
				out.Members = append(out.Members, kmsg.ConsumerGroupDescribeResponseGroupMember{
					MemberID: m.ID, InstanceID: toNullableString(m.InstanceID), MemberEpoch: m.Epoch, SubscribedTopics: m.Topics,
					Assignment: describeAssignment(m.Assigned), TargetAssignment: describeAssignment(m.Target), MemberType: consumerMemberType,
				})
			}
		})
	}
}

func describeAssignment(assigned kafka.Partitions) (out kmsg.Assignment) {
	for _, partitions := range groupByTopic(assigned, func(tp kafka.TopicPartition) *kafka.Topic { return tp.Topic }) {
		topic := kmsg.AssignmentTopicPartition{TopicID: encodeTopicID(partitions[0].Topic), Topic: partitions[0].Topic.Name}
		for _, tp := range partitions {
			topic.Partitions = append(topic.Partitions, tp.Partition)
		}
		out.TopicPartitions = append(out.TopicPartitions, topic)
	}
	return out
}

func (x *exchange) handleDeleteGroups(req *kmsg.DeleteGroupsRequest, resp *kmsg.DeleteGroupsResponse) {
	resp.Groups = make([]kmsg.DeleteGroupsResponseGroup, len(req.Groups))
	for i, id := range req.Groups {
		r := &kafka.DeleteGroups{Group: kafka.GroupID(id)}
		x.enqueueRequest(r, func() {
			resp.Groups[i] = kmsg.DeleteGroupsResponseGroup{Group: id, ErrorCode: int16(r.Reply.Error)}
		})
	}
}

// toNullableString returns nil for the empty string.
func toNullableString(s string) *string {
	if s == "" {
		return nil
	}
	return &s
}
