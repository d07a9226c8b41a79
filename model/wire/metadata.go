package wire

import (
	"cmp"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/txnsim/txnsim/model/kafka"
)

const clusterID = "txnsim"

func (x *exchange) resolveAddress(b kafka.BrokerID) Address {
	address := x.addresses[b-1]
	if x.conn.Addresses != nil {
		address = x.conn.Addresses[b-1]
	}
	return Address{cmp.Or(address.Host, x.conn.Host), address.Port}
}

func (x *exchange) handleMetadata(req *kmsg.MetadataRequest, resp *kmsg.MetadataResponse) error {
	if len(req.Topics) > MaxItems {
		return errTooManyItems
	}
	topics := x.resolveRequestedTopics(req, resp)
	r := &kafka.Metadata{}
	x.enqueueRequest(r, func() {
		image := r.Reply.Image
		// Under KRaft, the controller that is advertised to clients is any broker.
		resp.ClusterID = new(clusterID)
		resp.ControllerID = int32(x.conn.broker)
		for i, b := range image.Brokers {
			if address := x.resolveAddress(kafka.BrokerID(i + 1)); !b.Fenced {
				resp.Brokers = append(resp.Brokers, kmsg.MetadataResponseBroker{NodeID: int32(i + 1), Host: address.Host, Port: address.Port})
			}
		}
		for i, t := range topics {
			if uint(t.ID) < uint(len(image.Topics)) && isFullyCreated(image.Topics[t.ID]) {
				resp.Topics[i] = describeTopic(image, image.Topics[t.ID])
			}
		}
		if req.Topics == nil || req.Version == 0 && len(req.Topics) == 0 {
			for _, t := range image.Topics {
				if isFullyCreated(t) {
					resp.Topics = append(resp.Topics, describeTopic(image, t))
				}
			}
		}
	})
	if !x.cluster.Config.Broker.AutoCreateTopics || req.Version >= 4 && !req.AllowAutoTopicCreation {
		return nil
	}
	for i, t := range topics {
		// As in Kafka, an auto-created topic first appears in the next Metadata response.
		if out := &resp.Topics[i]; t.IsInternal() {
			x.createInternalTopic(kafka.CoordinatorType(t.ID))
		} else if t.ID == noTopic && out.Topic != nil {
			create := x.buildDefaultTopicRequest(t.Name)
			x.enqueueRequest(create, func() {
				if err := create.Reply.Error; err == kafka.InvalidTopicException || err == kafka.InvalidReplicationFactor {
					out.ErrorCode = int16(err)
				}
			})
		}
	}
	return nil
}

// resolveRequestedTopics returns the distinct topics of req, and adds each to resp with an
// unknown-topic error.
func (x *exchange) resolveRequestedTopics(req *kmsg.MetadataRequest, resp *kmsg.MetadataResponse) (topics []*kafka.Topic) {
	seen := map[kafka.Topic]bool{}
	for _, requested := range req.Topics {
		out := kmsg.NewMetadataResponseTopic()
		var t *kafka.Topic
		if requested.TopicID == [16]byte{} {
			t = x.findTopicByName(fromNullableString(requested.Topic))
			out.Topic = new(t.Name)
			out.ErrorCode = kerr.UnknownTopicOrPartition.Code
		} else {
			t = x.findTopicByID(requested.TopicID)
			out.TopicID = requested.TopicID
			out.ErrorCode = kerr.UnknownTopicID.Code
		}
		if !seen[*t] || t.Name == "" {
			seen[*t] = true
			topics = append(topics, t)
			resp.Topics = append(resp.Topics, out)
		}
	}
	return topics
}

// isFullyCreated is false for an internal topic that still lacks partitions, and for a deleted topic.
func isFullyCreated(t kafka.TopicImage) bool {
	return !t.IsDeleted() && !slices.Contains(t.Partitions, nil)
}

// createInternalTopic creates every partition of an internal topic, as Kafka does. The model
// creates them on first use, and a client would treat the missing ones as leaderless.
func (x *exchange) createInternalTopic(kind kafka.CoordinatorType) {
	for i, p := range x.cluster.Image().Topics[kind].Partitions {
		if p == nil && len(x.unsent) < MaxItems {
			// A key of one character hashes to that character.
			x.enqueueRequest(&kafka.FindCoordinator{Type: kind, Key: string(rune(i))}, func() {})
		}
	}
}

func describeTopic(image *kafka.Image, t kafka.TopicImage) kmsg.MetadataResponseTopic {
	out := kmsg.NewMetadataResponseTopic()
	out.Topic = new(t.Name)
	out.TopicID = encodeTopicID(t.Topic)
	out.IsInternal = t.IsInternal()
	out.Partitions = make([]kmsg.MetadataResponseTopicPartition, len(t.Partitions))
	for i, p := range t.Partitions {
		described := &out.Partitions[i]
		described.Partition = int32(i)
		described.Leader = int32(p.Leader)
		described.LeaderEpoch = p.LeaderEpoch
		described.Replicas = convertBrokerIDs[int32](p.Replicas)
		described.ISR = convertBrokerIDs[int32](p.ISR)
		for _, b := range p.Replicas {
			if image.Broker(b).Fenced {
				described.OfflineReplicas = append(described.OfflineReplicas, int32(b))
			}
		}
		if p.Leader == kafka.NoBroker {
			described.ErrorCode = kerr.LeaderNotAvailable.Code
		}
	}
	return out
}

// convertBrokerIDs converts between []kafka.BrokerID and []int32.
func convertBrokerIDs[To, From ~int32](ids []From) []To {
	converted := make([]To, len(ids))
	for i, id := range ids {
		converted[i] = To(id)
	}
	return converted
}

func (x *exchange) handleFindCoordinator(req *kmsg.FindCoordinatorRequest, resp *kmsg.FindCoordinatorResponse) {
	kind := kafka.CoordinatorType(req.CoordinatorType)
	isValidType := kind == kafka.GroupCoordinator || kind == kafka.TransactionCoordinator
	if isValidType {
		defer x.createInternalTopic(kind)
	}
	enqueueLookup := func(key string, code *int16, node *int32, host *string, port *int32) {
		*code = kerr.InvalidRequest.Code
		*node = -1
		*port = -1
		if !isValidType {
			return
		}
		r := &kafka.FindCoordinator{Type: kind, Key: key}
		x.enqueueRequest(r, func() {
			*code = int16(r.Reply.Error)
			if r.Reply.Error == kafka.None {
				address := x.resolveAddress(r.Reply.Broker)
				*node = int32(r.Reply.Broker)
				*host = address.Host
				*port = address.Port
			}
		})
	}
	if req.Version < 4 {
		enqueueLookup(req.CoordinatorKey, &resp.ErrorCode, &resp.NodeID, &resp.Host, &resp.Port)
		return
	}
	resp.Coordinators = make([]kmsg.FindCoordinatorResponseCoordinator, len(req.CoordinatorKeys))
	for i, key := range req.CoordinatorKeys {
		out := &resp.Coordinators[i]
		out.Key = key
		enqueueLookup(key, &out.ErrorCode, &out.NodeID, &out.Host, &out.Port)
	}
}
