package conformance

import (
	"cmp"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// A member is the client-side group state of one consumer.
type member struct {
	name       string
	group      string
	id         string
	instance   *string
	generation int32
	// protocol is the assignor that the group chose.
	protocol *string

	assignors          []string
	session, rebalance int32
}

// resolveGroup returns the full name of a group. Its first use declares it.
func (r *runner) resolveGroup(s *step, name string) string {
	if r.groups[name] == "" {
		r.groups[name] = r.generateCoordinatorKey(s, groupKey, name)
	}
	return r.groups[name]
}

// resolveMember returns a copy of a member that has sent a join request, with the step's
// generation= and instance= applied. "" is a consumer outside any group.
func (r *runner) resolveMember(s *step, name string) member {
	m := member{generation: -1}
	if known := r.members[name]; known != nil {
		m = *known
	} else if name != "" {
		s.recordErrorf("member %s has not joined a group", name)
	}
	m.generation = s.readIntOption("generation", m.generation)
	instance := s.readOption("instance")
	if instance != "" {
		m.instance = &instance
	}
	return m
}

func (r *runner) buildJoinGroup(s *step) exchange {
	name, group := s.readToken(), r.resolveGroup(s, s.readToken())
	m := r.members[name]
	if m == nil {
		m = &member{name: name, group: group, generation: -1, assignors: []string{"range"},
			session: s.readMillisOption("session", defaultLongTimeout), rebalance: s.readMillisOption("rebalance", defaultLongTimeout)}
		instance := s.readOption("instance")
		if instance != "" {
			m.instance = &instance
		}
		r.members[name] = m
	}
	assignors := s.readOption("assignors")
	if assignors != "" {
		m.assignors = strings.Split(assignors, ",")
	}
	if s.readFlag("anew") {
		m.id, m.generation = "", -1
	}
	req := &kmsg.JoinGroupRequest{Version: 9, Group: group, MemberID: m.id, InstanceID: m.instance,
		SessionTimeoutMillis: m.session, RebalanceTimeoutMillis: m.rebalance, ProtocolType: "consumer"}
	subscription := kmsg.ConsumerMemberMetadata{Topics: r.topics}
	topics := r.readTopicList(s)
	if topics != nil {
		subscription.Topics = topics
	}
	for _, token := range s.readList("owns") {
		p := r.parsePartition(s, token)
		subscription.Version = 1
		subscription.OwnedPartitions = append(subscription.OwnedPartitions, kmsg.ConsumerMemberMetadataOwnedPartition{Topic: p.topic, Partitions: []int32{p.index}})
	}
	for _, assignor := range m.assignors {
		req.Protocols = append(req.Protocols, kmsg.JoinGroupRequestProtocol{Name: assignor, Metadata: subscription.AppendTo(nil)})
	}
	return exchange{
		req: req, route: r.routeToCoordinator(groupKey, group),
		format: adaptFormatter(r.formatJoinGroupResponse),
		updateClient: adaptHandler(func(resp *kmsg.JoinGroupResponse) {
			if resp.ErrorCode == 0 {
				m.generation, m.protocol = resp.Generation, resp.Protocol
			}
			if resp.ErrorCode == 0 || resp.ErrorCode == kerr.MemberIDRequired.Code {
				m.id = resp.MemberID
				r.memberIDs.registerID(m.id, m.name)
			}
		}),
	}
}

func (r *runner) formatJoinGroupResponse(resp *kmsg.JoinGroupResponse) string {
	var members []string
	for _, m := range resp.Members {
		members = append(members, r.memberIDs.lookUpAlias(m.MemberID))
	}
	slices.Sort(members)
	text := formatResult(resp.ErrorCode, "member=%s generation=%d leader=%s assignor=%s members=%v", r.memberIDs.lookUpAlias(resp.MemberID),
		resp.Generation, r.memberIDs.lookUpAlias(resp.LeaderID), *cmp.Or(resp.Protocol, new("")), members)
	if resp.SkipAssignment {
		text += " skip-assignment"
	}
	return text
}

// buildSyncGroup takes the leader's assignment as tokens such as a:t/0.
func (r *runner) buildSyncGroup(s *step) exchange {
	m := r.resolveMember(s, s.readToken())
	req := &kmsg.SyncGroupRequest{Version: 5, Group: m.group, MemberID: m.id, InstanceID: m.instance,
		Generation: m.generation, ProtocolType: new("consumer"), Protocol: cmp.Or(m.protocol, new("range"))}
	for _, token := range s.readRemainingTokens() {
		owner, owned, _ := strings.Cut(token, ":")
		p := r.parsePartition(s, owned)
		assignment := kmsg.ConsumerMemberAssignment{Topics: []kmsg.ConsumerMemberAssignmentTopic{{Topic: p.topic, Partitions: []int32{p.index}}}}
		req.GroupAssignment = append(req.GroupAssignment,
			kmsg.SyncGroupRequestGroupAssignment{MemberID: r.resolveMember(s, owner).id, MemberAssignment: assignment.AppendTo(nil)})
	}
	return exchange{req: req, route: r.routeToCoordinator(groupKey, m.group), format: adaptFormatter(func(resp *kmsg.SyncGroupResponse) string {
		var assignment kmsg.ConsumerMemberAssignment
		if len(resp.MemberAssignment) > 0 {
			if err := assignment.ReadFrom(resp.MemberAssignment); err != nil {
				return "corrupt: " + err.Error()
			}
		}
		var owned []string
		for _, topic := range assignment.Topics {
			for _, index := range topic.Partitions {
				owned = append(owned, r.formatPartition(partition{topic.Topic, index}))
			}
		}
		return formatResult(resp.ErrorCode, "assigned=%v", owned)
	})}
}

func (r *runner) buildHeartbeat(s *step) exchange {
	m := r.resolveMember(s, s.readToken())
	return exchange{
		req:    &kmsg.HeartbeatRequest{Version: 4, Group: m.group, MemberID: m.id, InstanceID: m.instance, Generation: m.generation},
		route:  r.routeToCoordinator(groupKey, m.group),
		format: adaptFormatter(func(resp *kmsg.HeartbeatResponse) string { return formatErrorCode(resp.ErrorCode) }),
	}
}

func (r *runner) buildLeaveGroup(s *step) exchange {
	m := r.resolveMember(s, s.readToken())
	return exchange{
		req:   &kmsg.LeaveGroupRequest{Version: 5, Group: m.group, Members: []kmsg.LeaveGroupRequestMember{{MemberID: m.id, InstanceID: m.instance}}},
		route: r.routeToCoordinator(groupKey, m.group),
		format: adaptFormatter(func(resp *kmsg.LeaveGroupResponse) string {
			if resp.ErrorCode == 0 && len(resp.Members) > 0 {
				return formatErrorCode(resp.Members[0].ErrorCode)
			}
			return formatErrorCode(resp.ErrorCode)
		}),
	}
}
