package conformance

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	offsetsTopic     = "__consumer_offsets"
	transactionTopic = "__transaction_state"
)

// FindCoordinator's key types.
const (
	groupKey int8 = iota
	transactionKey
)

// A partition is a topic name, including the script's namespace, and a partition index.
type partition struct {
	topic string
	index int32
}

// parsePartition parses a token such as t/0.
func (r *runner) parsePartition(s *step, token string) partition {
	topic, index, _ := strings.Cut(token, "/")
	return partition{r.namespace + topic, s.parseInt(index)}
}

// formatPartition returns p in script notation. It omits the index of a __consumer_offsets
// partition, which depends on the generated group id.
func (r *runner) formatPartition(p partition) string {
	if p.topic == offsetsTopic {
		return offsetsTopic
	}
	return fmt.Sprintf("%s/%d", strings.TrimPrefix(p.topic, r.namespace), p.index)
}

func (r *runner) listLiveBrokers() []int32 {
	var live []int32
	for id := int32(1); id <= Brokers; id++ {
		if !r.down[id] {
			live = append(live, id)
		}
	}
	return live
}

func (r *runner) selectLiveBroker() int32 { return r.listLiveBrokers()[0] }

func (r *runner) routeToAnyBroker() (int32, bool) { return r.selectLiveBroker(), true }

func newMetadataRequest(topics ...string) *kmsg.MetadataRequest {
	req := &kmsg.MetadataRequest{Version: 9}
	for _, topic := range topics {
		req.Topics = append(req.Topics, kmsg.MetadataRequestTopic{Topic: &topic})
	}
	return req
}

func (r *runner) fetchMetadata(broker int32, topics ...string) (*kmsg.MetadataResponse, bool) {
	return sendRequest[*kmsg.MetadataResponse](r, broker, newMetadataRequest(topics...))
}

// findPartitionMetadata finds a partition in the metadata of its topic.
func (p partition) findPartitionMetadata(resp *kmsg.MetadataResponse) (kmsg.MetadataResponseTopicPartition, bool) {
	for _, found := range resp.Topics[0].Partitions {
		if found.Partition == p.index {
			return found, true
		}
	}
	return kmsg.MetadataResponseTopicPartition{}, false
}

func (r *runner) fetchPartitionMetadata(broker int32, p partition) (kmsg.MetadataResponseTopicPartition, bool) {
	if resp, ok := r.fetchMetadata(broker, p.topic); ok {
		return p.findPartitionMetadata(resp)
	}
	return kmsg.MetadataResponseTopicPartition{}, false
}

// routeToLeader routes to a partition's leader.
func (r *runner) routeToLeader(p partition) func() (int32, bool) {
	return func() (int32, bool) {
		found, ok := r.fetchPartitionMetadata(r.selectLiveBroker(), p)
		return found.Leader, ok && found.Leader > 0 && !r.down[found.Leader]
	}
}

// routeToCoordinator routes to the coordinator of a group or transactional id.
func (r *runner) routeToCoordinator(kind int8, key string) func() (int32, bool) {
	return func() (int32, bool) {
		resp, ok := sendRequest[*kmsg.FindCoordinatorResponse](r, r.selectLiveBroker(),
			&kmsg.FindCoordinatorRequest{Version: 4, CoordinatorType: kind, CoordinatorKeys: []string{key}})
		if !ok || resp.Coordinators[0].ErrorCode != 0 {
			return 0, false
		}
		broker := resp.Coordinators[0].NodeID
		return broker, !r.down[broker]
	}
}

// generateCoordinatorKey generates a group or transactional id. With coordinator=N it
// increments a suffix until it finds an id that broker N coordinates.
func (r *runner) generateCoordinatorKey(s *step, kind int8, name string) (key string) {
	coordinatorID, suffix := s.readIntOption("coordinator", 0), 0
	r.waitUntil("a coordinator for "+name, func() bool {
		key = fmt.Sprintf("%s%s-%d", r.namespace, name, suffix)
		suffix++
		broker, ok := r.routeToCoordinator(kind, key)()
		return ok && (coordinatorID == 0 || broker == coordinatorID)
	})
	return key
}

// readAssignment reads replicas=1,2/2,3: the replicas of each partition in turn.
func (s *step) readAssignment() [][]int32 {
	var partitions [][]int32
	for list := range strings.SplitSeq(cmp.Or(s.readOption("replicas"), "1,2,3"), "/") {
		var replicas []int32
		for id := range strings.SplitSeq(list, ",") {
			replicas = append(replicas, s.parseBroker(id))
		}
		partitions = append(partitions, replicas)
	}
	return partitions
}

func (r *runner) createTopic(s *step) string {
	r.topicsChanged = true
	topic := kmsg.CreateTopicsRequestTopic{Topic: r.namespace + s.readToken(), NumPartitions: -1, ReplicationFactor: -1}
	for i, replicas := range s.readAssignment() {
		topic.ReplicaAssignment = append(topic.ReplicaAssignment,
			kmsg.CreateTopicsRequestTopicReplicaAssignment{Partition: int32(i), Replicas: replicas})
	}
	for _, config := range s.takeMatchingTokens(func(token string) bool { return strings.Contains(token, ".") }) {
		key, value, _ := strings.Cut(config, "=")
		topic.Configs = append(topic.Configs, kmsg.CreateTopicsRequestTopicConfig{Name: key, Value: &value})
	}
	return r.sendAdminRequest(s,
		&kmsg.CreateTopicsRequest{Version: 7, TimeoutMillis: 60000, Topics: []kmsg.CreateTopicsRequestTopic{topic}},
		adaptFormatter(func(resp *kmsg.CreateTopicsResponse) string {
			if resp.Topics[0].ErrorCode == 0 {
				r.topics = append(r.topics, topic.Topic)
				r.awaitPartitions(topic.Topic, int32(len(topic.ReplicaAssignment)))
			}
			return formatErrorCode(resp.Topics[0].ErrorCode)
		}))
}

func (r *runner) createPartitions(s *step) string {
	r.topicsChanged = true
	topic := kmsg.CreatePartitionsRequestTopic{Topic: r.namespace + s.readToken(), Count: s.parseInt(s.readToken())}
	for _, replicas := range s.readAssignment() {
		topic.Assignment = append(topic.Assignment, kmsg.CreatePartitionsRequestTopicAssignment{Replicas: replicas})
	}
	return r.sendAdminRequest(s,
		&kmsg.CreatePartitionsRequest{Version: 3, TimeoutMillis: 60000, Topics: []kmsg.CreatePartitionsRequestTopic{topic}},
		adaptFormatter(func(resp *kmsg.CreatePartitionsResponse) string {
			if resp.Topics[0].ErrorCode == 0 {
				r.awaitPartitions(topic.Topic, topic.Count)
			}
			return formatErrorCode(resp.Topics[0].ErrorCode)
		}))
}

func (r *runner) sendAdminRequest(s *step, req kmsg.Request, format func(kmsg.Response) string) string {
	if s.validateArguments() != nil {
		return ""
	}
	return exchange{format: format}.handleResponse(r.cluster.Send(r.selectLiveBroker(), req)(waitTimeout))
}

// awaitPartitions waits until every broker's metadata has count partitions of topic, and each
// leader responds to ListOffsets.
func (r *runner) awaitPartitions(topic string, count int32) {
	for _, broker := range r.listLiveBrokers() {
		r.waitUntil("metadata of "+topic, func() bool {
			_, ok := r.fetchPartitionMetadata(broker, partition{topic, count - 1})
			return ok
		})
	}
	for index := range count {
		x := r.newListOffsetsExchange(partition{topic, index}, earliest, readUncommitted, -1)
		r.waitUntil("a leader of "+topic, func() bool { return strings.HasPrefix(r.sendRequestWithRetry(x), "ok") })
	}
}

func (r *runner) buildMetadata(s *step) exchange {
	p := r.parsePartition(s, s.readToken())
	return exchange{req: newMetadataRequest(p.topic), route: r.routeToAnyBroker, format: adaptFormatter(func(resp *kmsg.MetadataResponse) string {
		found, ok := p.findPartitionMetadata(resp)
		if !ok {
			return "unknown"
		}
		slices.Sort(found.ISR) // the ISR order depends on timing
		isr := strings.ReplaceAll(fmt.Sprint(found.ISR), " ", ",")
		return fmt.Sprintf("%s leader=%d leader-epoch=%d isr=%s", formatErrorCode(found.ErrorCode), found.Leader, found.LeaderEpoch, isr)
	})}
}

func (r *runner) stopBroker(s *step) string {
	broker, nowait, end := s.parseBroker(s.readToken()), s.readFlag("nowait"), r.cluster.Stop
	if s.verb == "kill" {
		end = r.cluster.Kill
	}
	if s.validateArguments() == nil && (r.down[broker] || len(r.listLiveBrokers()) == 1) {
		s.recordErrorf("broker %d is already down, or is the last live broker", broker)
	}
	if s.err == nil {
		r.down[broker] = true
		r.err = end(broker)
		if !nowait {
			r.awaitMetadataConvergence()
		}
	}
	return ""
}

func (r *runner) startBroker(s *step) string {
	broker := s.parseBroker(s.readToken())
	if s.validateArguments() == nil {
		r.awaitMetadataConvergence() // after a kill with nowait, the old session has to expire first
		r.down[broker] = false
		r.err = cmp.Or(r.err, r.cluster.Start(broker))
		r.awaitMetadataConvergence()
	}
	return ""
}

// awaitMetadataConvergence waits until every live broker's metadata reflects the last fault.
func (r *runner) awaitMetadataConvergence() {
	live := r.listLiveBrokers()
	for _, broker := range live {
		r.waitUntil(fmt.Sprintf("the metadata of broker %d to list exactly the brokers %v, all in sync", broker, live), func() bool {
			resp, ok := r.fetchMetadata(broker, append([]string{offsetsTopic, transactionTopic}, r.topics...)...)
			return ok && len(resp.Brokers) == len(live) && !slices.ContainsFunc(resp.Topics, r.hasStaleISR)
		})
	}
	r.cluster.Sleep(propagationDelay)
}

// hasStaleISR reports whether a partition with a leader has an ISR other than its live replicas.
func (r *runner) hasStaleISR(topic kmsg.MetadataResponseTopic) bool {
	for _, p := range topic.Partitions {
		for _, replica := range p.Replicas {
			if p.Leader > 0 && slices.Contains(p.ISR, replica) == r.down[replica] {
				return true
			}
		}
	}
	return false
}
