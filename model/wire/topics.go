package wire

import (
	"fmt"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/txnsim/txnsim/model/config"
	"github.com/txnsim/txnsim/model/event"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim"
)

// tooManyPartitions is the error message for a request that exceeds config.MaxPartitions in total.
// Kafka's controller has the same check.
var tooManyPartitions = fmt.Sprintf("The request's total partition count exceeds the maximum of %d.", config.MaxPartitions)

func (a *Adapter) buildDefaultTopicRequest(name string) *kafka.CreateTopic {
	cfg := a.cluster.Config
	return cfg.Topic.NewCreateRequest(name, cfg.Broker.NumPartitions)
}

func (x *exchange) handleCreateTopics(req *kmsg.CreateTopicsRequest, resp *kmsg.CreateTopicsResponse) {
	resp.Topics = make([]kmsg.CreateTopicsResponseTopic, len(req.Topics))
	var partitions int64
	for i, t := range req.Topics {
		out := &resp.Topics[i]
		out.Default()
		out.Topic = t.Topic
		r := x.buildDefaultTopicRequest(t.Topic)
		r.ValidateOnly = req.ValidateOnly
		code, reason := setReplicaPlacement(r, t)
		if code == nil {
			code, reason = x.applyTopicConfigs(r, t.Configs)
		}
		partitions += int64(max(r.Partitions, 0))
		if code == nil && partitions > config.MaxPartitions {
			code = kerr.PolicyViolation
			reason = tooManyPartitions
		}
		if code != nil {
			out.ErrorCode = code.Code
			out.ErrorMessage = &reason
			continue
		}
		x.enqueueRequest(r, func() {
			out.ErrorCode = int16(r.Reply.Error)
			if r.Reply.Error != kafka.None {
				return
			}
			out.NumPartitions = int32(r.Partitions)
			out.ReplicationFactor = int16(r.ReplicationFactor)
			out.Configs = []kmsg.CreateTopicsResponseTopicConfig{}
			if !r.ValidateOnly {
				out.TopicID = encodeTopicID(x.findTopicByName(t.Topic))
			}
		})
	}
}

// setReplicaPlacement sets the partition count, replication factor and assignment. -1 selects the default.
func setReplicaPlacement(r *kafka.CreateTopic, t kmsg.CreateTopicsRequestTopic) (code *kerr.Error, reason string) {
	if t.NumPartitions != -1 {
		r.Partitions = int(t.NumPartitions)
	}
	if t.ReplicationFactor != -1 {
		r.ReplicationFactor = int(t.ReplicationFactor)
	}
	if len(t.ReplicaAssignment) == 0 {
		return nil, ""
	}
	if t.NumPartitions != -1 || t.ReplicationFactor != -1 {
		return kerr.InvalidRequest, fmt.Sprintf("NumPartitions=%d and ReplicationFactor=%d must both be -1 if ReplicaAssignment is set.", t.NumPartitions, t.ReplicationFactor)
	}
	r.Assignment = make([]kafka.Brokers, len(t.ReplicaAssignment))
	for _, p := range t.ReplicaAssignment {
		if uint(p.Partition) >= uint(len(r.Assignment)) || r.Assignment[p.Partition] != nil {
			return kerr.InvalidReplicaAssignment, fmt.Sprintf("ReplicaAssignment partition %d is a duplicate or outside [0, %d).", p.Partition, len(r.Assignment))
		}
		r.Assignment[p.Partition] = convertBrokerIDs[kafka.BrokerID](p.Replicas)
	}
	r.Partitions = len(r.Assignment)
	r.ReplicationFactor = len(r.Assignment[0])
	return nil, ""
}

func (x *exchange) applyTopicConfigs(r *kafka.CreateTopic, configs []kmsg.CreateTopicsRequestTopicConfig) (code *kerr.Error, reason string) {
	r.Configs = map[string]string{}
	for _, c := range configs {
		value := fromNullableString(c.Value)
		isModelled, isValid := r.Topic.ApplyConfig(c.Name, value)
		if !isValid {
			return kerr.InvalidConfig, fmt.Sprintf("Invalid value %.80q for %s.", value, c.Name)
		}
		if !isModelled {
			sim.Emit(x.conn.node, event.TopicConfigIgnored{Topic: r.Topic.Name, Key: c.Name})
		}
		r.Configs[c.Name] = value
	}
	if err := r.Topic.Cleanup.Validate(); err != nil {
		return kerr.InvalidConfig, err.Error()
	}
	return nil, ""
}

func (x *exchange) handleCreatePartitions(req *kmsg.CreatePartitionsRequest, resp *kmsg.CreatePartitionsResponse) {
	resp.Topics = make([]kmsg.CreatePartitionsResponseTopic, len(req.Topics))
	var partitions int64
	for i, t := range req.Topics {
		out := &resp.Topics[i]
		out.Topic = t.Topic
		partitions += int64(max(t.Count, 0))
		if partitions > config.MaxPartitions {
			out.ErrorCode = kerr.PolicyViolation.Code
			out.ErrorMessage = new(tooManyPartitions)
			continue
		}
		r := &kafka.CreatePartitions{Topic: t.Topic, Count: int(t.Count), ValidateOnly: req.ValidateOnly}
		for _, p := range t.Assignment {
			r.Assignment = append(r.Assignment, convertBrokerIDs[kafka.BrokerID](p.Replicas))
		}
		x.enqueueRequest(r, func() { out.ErrorCode = int16(r.Reply.Error) })
	}
}

func (x *exchange) handleDeleteTopics(req *kmsg.DeleteTopicsRequest, resp *kmsg.DeleteTopicsResponse) {
	requested := req.Topics
	for _, name := range req.TopicNames { // before version 6
		requested = append(requested, kmsg.DeleteTopicsRequestTopic{Topic: &name})
	}
	resp.Topics = make([]kmsg.DeleteTopicsResponseTopic, len(requested))
	for i, t := range requested {
		out := &resp.Topics[i]
		out.Topic = t.Topic
		out.TopicID = t.TopicID
		hasID := t.TopicID != [16]byte{}
		if hasID == (t.Topic != nil) {
			out.ErrorCode = kerr.InvalidRequest.Code
			out.ErrorMessage = new("Exactly one of the topic's name and id must be set.")
			continue
		}
		r := &kafka.DeleteTopics{Topic: x.findTopicByName(fromNullableString(t.Topic))}
		if hasID {
			r.Topic = x.findTopicByID(t.TopicID)
		}
		x.enqueueRequest(r, func() {
			out.ErrorCode = int16(r.Reply.Error)
			if r.Reply.Error == kafka.None {
				out.Topic = new(r.Topic.Name)
				out.TopicID = encodeTopicID(r.Topic)
			}
			if r.Reply.Error == kafka.UnknownTopicOrPartition && hasID {
				out.ErrorCode = kerr.UnknownTopicID.Code
			}
		})
	}
}

func (x *exchange) handleDeleteRecords(req *kmsg.DeleteRecordsRequest, resp *kmsg.DeleteRecordsResponse) {
	for _, t := range req.Topics {
		topic, out := x.findTopicByName(t.Topic), make([]kmsg.DeleteRecordsResponseTopicPartition, len(t.Partitions))
		resp.Topics = append(resp.Topics, kmsg.DeleteRecordsResponseTopic{Topic: t.Topic, Partitions: out})
		for i, p := range t.Partitions {
			r := &kafka.DeleteRecords{TopicPartition: newTopicPartition(topic, p.Partition), Offset: p.Offset, Timeout: toDuration(req.TimeoutMillis)}
			x.enqueueRequest(r, func() {
				out[i].Partition = p.Partition
				out[i].LowWatermark = r.Reply.LowWatermark
				out[i].ErrorCode = int16(r.Reply.Error)
			})
		}
	}
}
