package group

import (
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim"
)

// HandleRequest reports whether m is a request for the group coordinator. If so, it
// calls reply when the request's Reply is set.
func (c *Coordinator) HandleRequest(m sim.Message, reply func()) bool {
	switch r := m.(type) {
	case *kafka.JoinGroup:
		c.HandleJoinGroup(r, reply)
	case *kafka.SyncGroup:
		c.HandleSyncGroup(r, reply)
	case *kafka.Heartbeat:
		c.HandleHeartbeat(r, reply)
	case *kafka.LeaveGroup:
		c.HandleLeaveGroup(r, reply)
	case *kafka.ConsumerGroupHeartbeat:
		c.HandleConsumerGroupHeartbeat(r, reply)
	case *kafka.OffsetCommit:
		c.HandleOffsetCommit(r, reply)
	case *kafka.TxnOffsetCommit:
		c.HandleTxnOffsetCommit(r, reply)
	case *kafka.OffsetFetch:
		c.HandleOffsetFetch(r, reply)
	case *kafka.DeleteGroups:
		c.handleDeleteGroups(r, reply)
	case *kafka.ListGroups:
		c.handleListGroups(r)
		reply()
	case *kafka.DescribeGroups:
		c.handleDescribeGroup(r, kafka.ClassicGroupType)
		reply()
	case *kafka.ConsumerGroupDescribe:
		c.handleDescribeGroup((*kafka.DescribeGroups)(r), kafka.ConsumerGroupType)
		reply()
	default:
		return false
	}
	return true
}
