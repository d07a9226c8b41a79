package conformance

import (
	"fmt"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"
)

func (r *runner) buildDescribeCluster(s *step) exchange {
	return exchange{
		req:   &kmsg.DescribeClusterRequest{Version: 1, EndpointType: int8(s.readIntOption("endpoint", 1))},
		route: r.routeToAnyBroker,
		format: adaptFormatter(func(resp *kmsg.DescribeClusterResponse) string {
			var ids []int32
			for _, b := range resp.Brokers {
				ids = append(ids, b.NodeID)
			}
			slices.Sort(ids)
			return formatResult(resp.ErrorCode, "brokers=%v controller-is-broker=%t", ids, slices.Contains(ids, resp.ControllerID))
		}),
	}
}

// buildListGroups formats only the step's group, because scripts share the cluster.
func (r *runner) buildListGroups(s *step) exchange {
	group := r.resolveGroup(s, s.readToken())
	return exchange{
		req:   &kmsg.ListGroupsRequest{Version: 5, StatesFilter: s.readList("states"), TypesFilter: s.readList("types")},
		route: r.routeToCoordinator(groupKey, group),
		format: adaptFormatter(func(resp *kmsg.ListGroupsResponse) string {
			for _, g := range resp.Groups {
				if g.Group == group {
					return formatResult(resp.ErrorCode, "%s type=%s protocol-type=%q", g.GroupState, g.GroupType, g.ProtocolType)
				}
			}
			return formatResult(resp.ErrorCode, "unlisted")
		}),
	}
}

func (r *runner) buildDescribeGroups(s *step) exchange {
	group := r.resolveGroup(s, s.readToken())
	return exchange{
		req:   &kmsg.DescribeGroupsRequest{Version: int16(s.readIntOption("version", 5)), Groups: []string{group}},
		route: r.routeToCoordinator(groupKey, group),
		format: adaptFormatter(func(resp *kmsg.DescribeGroupsResponse) string {
			g := resp.Groups[0]
			var members []string
			for _, m := range g.Members {
				members = append(members, fmt.Sprintf("%s(static=%t metadata=%t assignment=%t)",
					r.memberIDs.lookUpAlias(m.MemberID), m.InstanceID != nil, len(m.ProtocolMetadata) > 0, len(m.MemberAssignment) > 0))
			}
			slices.Sort(members)
			return formatResult(g.ErrorCode, "%s protocol-type=%q protocol=%q members=%v", g.State, g.ProtocolType, g.Protocol, members)
		}),
	}
}

func (r *runner) buildConsumerGroupDescribe(s *step) exchange {
	group := r.resolveGroup(s, s.readToken())
	return exchange{
		req:   &kmsg.ConsumerGroupDescribeRequest{Version: 1, Groups: []string{group}},
		route: r.routeToCoordinator(groupKey, group),
		format: adaptFormatter(func(resp *kmsg.ConsumerGroupDescribeResponse) string {
			g := resp.Groups[0]
			var members []string
			for _, m := range g.Members {
				members = append(members, fmt.Sprintf("%s(epoch=%d type=%d assigned=%v target=%v)",
					m.MemberID, m.MemberEpoch, m.MemberType, r.formatAssignment(m.Assignment), r.formatAssignment(m.TargetAssignment)))
			}
			slices.Sort(members)
			return formatResult(g.ErrorCode, "%s epoch=%d assignment-epoch=%d assignor=%s members=%v", g.State, g.Epoch, g.AssignmentEpoch, g.AssignorName, members)
		}),
	}
}

func (r *runner) formatAssignment(assignment kmsg.Assignment) []string {
	var partitions []string
	for _, topic := range assignment.TopicPartitions {
		for _, index := range topic.Partitions {
			partitions = append(partitions, r.formatPartition(partition{topic.Topic, index}))
		}
	}
	slices.Sort(partitions)
	return partitions
}

func (r *runner) buildDeleteGroups(s *step) exchange {
	group := r.resolveGroup(s, s.readToken())
	return exchange{
		req:    &kmsg.DeleteGroupsRequest{Version: 2, Groups: []string{group}},
		route:  r.routeToCoordinator(groupKey, group),
		format: adaptFormatter(func(resp *kmsg.DeleteGroupsResponse) string { return formatErrorCode(resp.Groups[0].ErrorCode) }),
	}
}

// buildListTransactions formats only the step's transactional id, because scripts share the
// cluster.
func (r *runner) buildListTransactions(s *step) exchange {
	req := &kmsg.ListTransactionsRequest{Version: 1, StateFilters: s.readList("states"), DurationFilterMillis: -1}
	minDuration := s.readOption("older")
	if minDuration != "" {
		req.DurationFilterMillis = s.parseDuration(minDuration).Milliseconds()
	}
	p := r.readProducer(s)
	return exchange{
		req: req, route: r.routeToTxnCoordinator(p),
		format: adaptFormatter(func(resp *kmsg.ListTransactionsResponse) string {
			listing := "unlisted"
			for _, txn := range resp.TransactionStates {
				if txn.TransactionalID == p.key {
					listing = txn.TransactionState + " pid=" + r.pids.lookUpAlias(txn.ProducerID)
				}
			}
			return formatResult(resp.ErrorCode, "%s unknown-states=%v", listing, resp.UnknownStateFilters)
		}),
	}
}

// buildDescribeConfigs marks the value of a key that is set on the topic with an asterisk.
func (r *runner) buildDescribeConfigs(s *step) exchange {
	resource := kmsg.DescribeConfigsRequestResource{ResourceType: kmsg.ConfigResourceTypeBroker, ResourceName: s.readOption("broker")}
	if resource.ResourceName == "" {
		resource.ResourceType = kmsg.ConfigResourceTypeTopic
		resource.ResourceName = r.namespace + s.readToken()
	}
	resource.ConfigNames = s.readRemainingTokens()
	return exchange{
		req:   &kmsg.DescribeConfigsRequest{Version: 4, Resources: []kmsg.DescribeConfigsRequestResource{resource}},
		route: r.routeToAnyBroker,
		format: adaptFormatter(func(resp *kmsg.DescribeConfigsResponse) string {
			var entries []string
			for _, c := range resp.Resources[0].Configs {
				entry := c.Name + "=null"
				if c.Value != nil {
					entry = c.Name + "=" + *c.Value
				}
				if c.Source == kmsg.ConfigSourceDynamicTopicConfig {
					entry += "*"
				}
				entries = append(entries, entry)
			}
			slices.Sort(entries)
			return formatResult(resp.Resources[0].ErrorCode, "%v", entries)
		}),
	}
}

// alterConfigs reads changes of the form OPERATION:KEY or OPERATION:KEY=VALUE.
func (r *runner) alterConfigs(s *step) string {
	resource := kmsg.IncrementalAlterConfigsRequestResource{ResourceType: kmsg.ConfigResourceTypeTopic, ResourceName: r.namespace + s.readToken()}
	for _, token := range s.takeMatchingTokens(func(token string) bool { return strings.Contains(token, ":") }) {
		operationName, assignment, _ := strings.Cut(token, ":")
		operation, err := kmsg.ParseIncrementalAlterConfigOp(operationName)
		if err != nil {
			s.recordErrorf("config operation %q is invalid, expected set, delete, append or subtract", operationName)
		}
		name, value, hasValue := strings.Cut(assignment, "=")
		change := kmsg.IncrementalAlterConfigsRequestResourceConfig{Name: name, Op: operation}
		if hasValue {
			change.Value = &value
		}
		resource.Configs = append(resource.Configs, change)
	}
	req := &kmsg.IncrementalAlterConfigsRequest{Version: 1, ValidateOnly: s.readFlag("validate"), Resources: []kmsg.IncrementalAlterConfigsRequestResource{resource}}
	return r.sendAdminRequest(s, req, adaptFormatter(func(resp *kmsg.IncrementalAlterConfigsResponse) string {
		r.cluster.Sleep(2 * propagationDelay)
		return formatErrorCode(resp.Resources[0].ErrorCode)
	}))
}

func (r *runner) deleteTopic(s *step) string {
	name := r.namespace + s.readToken()
	req := &kmsg.DeleteTopicsRequest{Version: 6, TimeoutMillis: 60000, Topics: []kmsg.DeleteTopicsRequestTopic{{Topic: &name}}}
	return r.sendAdminRequest(s, req, adaptFormatter(func(resp *kmsg.DeleteTopicsResponse) string {
		r.topics = slices.DeleteFunc(r.topics, func(topic string) bool { return topic == name })
		r.cluster.Sleep(4 * propagationDelay)
		return formatErrorCode(resp.Topics[0].ErrorCode)
	}))
}
