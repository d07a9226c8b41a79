package wire

import (
	"fmt"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/txnsim/txnsim/model/kafka"
)

func (x *exchange) handleConsumerGroupHeartbeat(req *kmsg.ConsumerGroupHeartbeatRequest, resp *kmsg.ConsumerGroupHeartbeatResponse) {
	if reason := findUnsupportedField(req); reason != "" {
		resp.ErrorCode = int16(kafka.InvalidRequest)
		resp.ErrorMessage = &reason
		return
	}
	r := &kafka.ConsumerGroupHeartbeat{
		Member: newMember(req.Group, req.MemberID, req.InstanceID, req.MemberEpoch), Assignor: fromNullableString(req.ServerAssignor),
		RebalanceTimeout: toDuration(req.RebalanceTimeoutMillis), Topics: req.SubscribedTopicNames,
	}
	if req.Topics != nil {
		r.Owned = kafka.Partitions{} // nil would mean unchanged
	}
	for _, t := range req.Topics {
		topic := x.findTopicByID(t.TopicID)
		for _, index := range t.Partitions {
			r.Owned = append(r.Owned, newTopicPartition(topic, index))
		}
	}
	x.enqueueRequest(r, func() {
		reply := &r.Reply
		resp.ErrorCode = int16(reply.Error)
		if reply.Error != kafka.None {
			return
		}
		resp.MemberID = &reply.MemberID
		resp.MemberEpoch = reply.Epoch
		resp.HeartbeatIntervalMillis = int32(reply.HeartbeatInterval.Milliseconds())
		if reply.Assignment != nil {
			resp.Assignment = &kmsg.ConsumerGroupHeartbeatResponseAssignment{}
		}
		for _, partitions := range groupByTopic(reply.Assignment, func(tp kafka.TopicPartition) *kafka.Topic { return tp.Topic }) {
			out := kmsg.ConsumerGroupHeartbeatResponseAssignmentTopic{TopicID: encodeTopicID(partitions[0].Topic)}
			for _, tp := range partitions {
				out.Partitions = append(out.Partitions, tp.Partition)
			}
			resp.Assignment.Topics = append(resp.Assignment.Topics, out)
		}
	})
}

// findUnsupportedField returns the reason why the model cannot express req, or an empty string.
func findUnsupportedField(req *kmsg.ConsumerGroupHeartbeatRequest) string {
	switch {
	case req.Version >= 1 && req.MemberID == "":
		return "MemberId can't be empty."
	case req.InstanceID != nil && *req.InstanceID == "":
		return "InstanceId can't be empty."
	case fromNullableString(req.SubscribedTopicRegex) != "":
		return fmt.Sprintf("SubscribedTopicRegex=%.80q is not supported; use SubscribedTopicNames.", *req.SubscribedTopicRegex)
	default:
		return ""
	}
}

// decodeSubscribedTopics returns the topics in a classic consumer's subscription, which determine
// the offsets that may expire. It returns nil for another protocol type or invalid metadata.
func decodeSubscribedTopics(req *kmsg.JoinGroupRequest) []string {
	var subscription kmsg.ConsumerMemberMetadata
	if req.ProtocolType != "consumer" || len(req.Protocols) == 0 || subscription.ReadFrom(req.Protocols[0].Metadata) != nil {
		return nil
	}
	return append([]string{}, subscription.Topics...)
}
