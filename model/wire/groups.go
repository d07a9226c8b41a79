package wire

import (
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/txnsim/txnsim/model/kafka"
)

func newMember(group, id string, instance *string, generation int32) kafka.Member {
	return kafka.Member{Group: kafka.GroupID(group), ID: id, InstanceID: fromNullableString(instance), Generation: generation}
}

func (x *exchange) handleJoinGroup(req *kmsg.JoinGroupRequest, resp *kmsg.JoinGroupResponse) {
	// The member id is prefixed with the client or instance id, and must fit in a protocol string.
	const maxClientIDLength = 1000
	if len(fromNullableString(req.InstanceID)) > maxClientIDLength {
		resp.ErrorCode = int16(kafka.InvalidRequest)
		return
	}
	first := kafka.JoinGroup{
		Group: kafka.GroupID(req.Group), ClientID: x.conn.ClientID[:min(len(x.conn.ClientID), maxClientIDLength)], ProtocolType: req.ProtocolType,
		SessionTimeout: toDuration(req.SessionTimeoutMillis), RebalanceTimeout: toDuration(req.RebalanceTimeoutMillis),
		InstanceID: fromNullableString(req.InstanceID), CanSkipAssignment: req.Version >= 9, Topics: decodeSubscribedTopics(req),
	}
	if req.Version == 0 {
		first.RebalanceTimeout = first.SessionTimeout
	}
	for _, p := range req.Protocols {
		first.Protocols = append(first.Protocols, kafka.Protocol{Name: p.Name, Metadata: string(p.Metadata)})
	}
	x.enqueueJoinAttempt(first, req.MemberID, resp)
}

func (x *exchange) enqueueJoinAttempt(r kafka.JoinGroup, id string, resp *kmsg.JoinGroupResponse) {
	attempt := r
	attempt.MemberID = id
	x.enqueueRequest(&attempt, func() {
		reply := &attempt.Reply
		if reply.Error == kafka.MemberIDRequired && resp.Version < 4 {
			x.enqueueJoinAttempt(r, reply.MemberID, resp) // versions before KIP-394 have no MEMBER_ID_REQUIRED
			return
		}
		resp.ErrorCode = int16(reply.Error)
		resp.Generation = reply.Generation
		resp.MemberID = reply.MemberID
		resp.LeaderID = reply.Leader
		if reply.Error == kafka.None {
			resp.ProtocolType = &attempt.ProtocolType
			resp.Protocol = &reply.Protocol
			resp.SkipAssignment = reply.SkipAssignment
		}
		for _, m := range reply.Members {
			out := kmsg.JoinGroupResponseMember{MemberID: m.MemberID, ProtocolMetadata: []byte(m.Data)}
			if m.InstanceID != "" {
				out.InstanceID = &m.InstanceID
			}
			resp.Members = append(resp.Members, out)
		}
	})
}

func (x *exchange) handleSyncGroup(req *kmsg.SyncGroupRequest, resp *kmsg.SyncGroupResponse) {
	r := &kafka.SyncGroup{Member: newMember(req.Group, req.MemberID, req.InstanceID, req.Generation)}
	for _, a := range req.GroupAssignment {
		r.Assignments = append(r.Assignments, kafka.MemberData{MemberID: a.MemberID, Data: string(a.MemberAssignment)})
	}
	x.enqueueRequest(r, func() {
		resp.ErrorCode = int16(r.Reply.Error)
		if r.Reply.Error == kafka.None {
			resp.ProtocolType = &r.Reply.ProtocolType
			resp.Protocol = &r.Reply.Protocol
			resp.MemberAssignment = []byte(r.Reply.Assignment)
		}
	})
}

func (x *exchange) handleHeartbeat(req *kmsg.HeartbeatRequest, resp *kmsg.HeartbeatResponse) {
	r := &kafka.Heartbeat{Member: newMember(req.Group, req.MemberID, req.InstanceID, req.Generation)}
	x.enqueueRequest(r, func() { resp.ErrorCode = int16(r.Reply.Error) })
}

func (x *exchange) handleLeaveGroup(req *kmsg.LeaveGroupRequest, resp *kmsg.LeaveGroupResponse) {
	enqueueLeave := func(id string, instance *string, memberErrorCode *int16) {
		r := &kafka.LeaveGroup{Member: newMember(req.Group, id, instance, kafka.NoGeneration)}
		x.enqueueRequest(r, func() {
			if err := r.Reply.Error; err == kafka.UnknownMemberID || err == kafka.FencedInstanceID {
				*memberErrorCode = int16(err)
			} else if err != kafka.None {
				resp.ErrorCode = int16(err)
			}
		})
	}
	if req.Version < 3 {
		enqueueLeave(req.MemberID, nil, &resp.ErrorCode)
		return
	}
	resp.Members = make([]kmsg.LeaveGroupResponseMember, len(req.Members))
	for i, m := range req.Members {
		out := &resp.Members[i]
		out.MemberID = m.MemberID
		out.InstanceID = m.InstanceID
		enqueueLeave(m.MemberID, m.InstanceID, &out.ErrorCode)
	}
}
