package conformance

import (
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// The member epochs with which a member of the consumer protocol joins and leaves.
var specialEpochs = []struct {
	flag  string
	epoch int32
}{{"rejoin", 0}, {"leave", -1}, {"step-out", -2}}

// buildConsumerGroupHeartbeat sets only the fields that the step specifies, except that a join sets all.
func (r *runner) buildConsumerGroupHeartbeat(s *step) exchange {
	name := s.readToken()
	known := r.members[name]
	if known == nil {
		known = &member{name: name, group: r.resolveGroup(s, s.readToken()), id: "member-" + name, rebalance: s.readMillisOption("rebalance", defaultLongTimeout)}
		instance := s.readOption("instance")
		if instance != "" {
			known.instance = &instance
		}
		r.members[name] = known
	}
	m := r.resolveMember(s, name)
	for _, special := range specialEpochs {
		if s.readFlag(special.flag) {
			m.generation = special.epoch
		}
	}
	req := &kmsg.ConsumerGroupHeartbeatRequest{Version: 1, Group: m.group, MemberID: m.id, InstanceID: m.instance, MemberEpoch: m.generation, RebalanceTimeoutMillis: -1}
	if s.readFlag("full") || m.generation == 0 {
		req.RebalanceTimeoutMillis, req.SubscribedTopicNames, req.Topics = m.rebalance, r.topics, []kmsg.ConsumerGroupHeartbeatRequestTopic{}
	}
	assignor := s.readOption("assignor")
	if assignor != "" {
		req.ServerAssignor = &assignor
	}
	topics := r.readTopicList(s)
	if topics != nil {
		req.SubscribedTopicNames = topics
	}
	if r.topicsChanged { // a coordinator applies the change later than its broker's metadata cache
		r.topicsChanged = false
		r.cluster.Sleep(2 * propagationDelay)
	}
	ids := r.fetchTopicIDs()
	owned := s.readList("owns")
	if owned != nil {
		req.Topics = make([]kmsg.ConsumerGroupHeartbeatRequestTopic, len(owned))
		for i, token := range owned {
			p := r.parsePartition(s, token)
			req.Topics[i].TopicID, req.Topics[i].Partitions = ids[p.topic], []int32{p.index}
		}
	}
	return exchange{
		req: req, route: r.routeToCoordinator(groupKey, m.group),
		format: adaptFormatter(func(resp *kmsg.ConsumerGroupHeartbeatResponse) string {
			return r.formatConsumerGroupHeartbeat(resp, ids)
		}),
		updateClient: adaptHandler(func(resp *kmsg.ConsumerGroupHeartbeatResponse) {
			if resp.ErrorCode == 0 && resp.MemberEpoch > 0 {
				known.generation = resp.MemberEpoch
			}
		}),
	}
}

func (r *runner) formatConsumerGroupHeartbeat(resp *kmsg.ConsumerGroupHeartbeatResponse, ids map[string][16]byte) string {
	if resp.Assignment == nil {
		return formatResult(resp.ErrorCode, "epoch=%d", resp.MemberEpoch)
	}
	var assigned []string
	for _, assignedTopic := range resp.Assignment.Topics {
		for _, topic := range r.topics {
			for _, index := range assignedTopic.Partitions {
				if ids[topic] == assignedTopic.TopicID {
					assigned = append(assigned, r.formatPartition(partition{topic, index}))
				}
			}
		}
	}
	slices.Sort(assigned)
	return formatResult(resp.ErrorCode, "epoch=%d assigned=%v", resp.MemberEpoch, assigned)
}

// readList reads key=a,b. It is nil without the option, and empty for key=none.
func (s *step) readList(key string) []string {
	text := s.readOption(key)
	switch text {
	case "":
		return nil
	case "none":
		return []string{}
	default:
		return strings.Split(text, ",")
	}
}

func (r *runner) readTopicList(s *step) []string {
	topics := s.readList("topics")
	for i := range topics {
		topics[i] = r.namespace + topics[i]
	}
	return topics
}

func (r *runner) fetchTopicIDs() map[string][16]byte {
	ids := map[string][16]byte{}
	req := newMetadataRequest(r.topics...)
	req.Version = 12
	r.waitUntil("the ids of the topics", func() bool {
		if len(r.topics) == 0 {
			return true
		}
		resp, ok := sendRequest[*kmsg.MetadataResponse](r, r.selectLiveBroker(), req)
		for i := 0; ok && i < len(resp.Topics); i++ {
			ids[*resp.Topics[i].Topic] = resp.Topics[i].TopicID
		}
		return ok
	})
	return ids
}
