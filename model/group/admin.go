package group

import (
	"slices"
	"strings"

	"github.com/txnsim/txnsim/model/config"
	"github.com/txnsim/txnsim/model/coordinator"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/model/log"
)

// handleListGroups fails while any shard is loading, as CoordinatorRuntime.scheduleReadAllOperation does.
func (c *Coordinator) handleListGroups(r *kafka.ListGroups) {
	for _, s := range c.All {
		if !s.Loaded {
			r.Reply.Error = kafka.CoordinatorLoadInProgress
			r.Reply.Groups = nil
			return
		}
		for _, g := range s.State.ordered {
			description := g.buildDescription()
			if matchesFilter(r.States, description.State) && matchesFilter(r.Types, description.Type) {
				r.Reply.Groups = append(r.Reply.Groups, description)
			}
		}
	}
}

func matchesFilter(filter []string, value string) bool {
	return len(filter) == 0 || slices.ContainsFunc(filter, func(s string) bool { return strings.EqualFold(strings.TrimSpace(s), value) })
}

// handleDescribeGroup replies GROUP_ID_NOT_FOUND for a group that is not of groupType.
func (c *Coordinator) handleDescribeGroup(r *kafka.DescribeGroups, groupType string) {
	if r.Group == "" && groupType == kafka.ConsumerGroupType {
		r.Reply.Error = kafka.InvalidGroupID
		return
	}
	g, err := c.findGroup(r.Group, kafka.GroupIDNotFound)
	if err != kafka.None {
		r.Reply.Error = err
		return
	}
	description := g.buildDescription()
	if description.Type != groupType {
		r.Reply.Error = kafka.GroupIDNotFound
		return
	}
	r.Reply.GroupDescription = description
}

func (g *group) buildDescription() kafka.GroupDescription {
	if g.consumers != nil {
		return g.consumers.buildDescription()
	}
	description := kafka.GroupDescription{ID: g.id, Type: kafka.ClassicGroupType, State: stateNames[g.state], ProtocolType: g.protocolType}
	if g.state == stable {
		description.Protocol = g.protocol
	}
	for _, m := range g.members {
		described := kafka.MemberDescription{ID: m.id, InstanceID: m.instanceID, ClientID: m.clientID}
		if g.state == stable {
			described.Metadata, _ = m.findMetadata(g.protocol)
			described.Assignment = m.assignment
		}
		description.Members = append(description.Members, described)
	}
	return description
}

func (cg *consumerGroup) buildDescription() kafka.GroupDescription {
	description := kafka.GroupDescription{
		ID: cg.g.id, Type: kafka.ConsumerGroupType, State: cg.computeStateName(), ProtocolType: "consumer",
		Protocol: config.UniformAssignor, Epoch: cg.epoch, AssignmentEpoch: cg.targetEpoch,
	}
	if cg.prefersRangeAssignor() {
		description.Protocol = config.RangeAssignor
	}
	for _, m := range cg.members {
		described := kafka.MemberDescription{ID: m.id, InstanceID: m.instanceID, Epoch: m.epoch, Topics: m.topics, Target: m.target}
		for _, p := range slices.Concat(m.assigned, m.revoking) {
			described.Assigned = append(described.Assigned, p.TopicPartition)
		}
		description.Members = append(description.Members, described)
	}
	return description
}

// handleDeleteGroups writes the tombstone of an empty group, which also deletes its offsets.
func (c *Coordinator) handleDeleteGroups(r *kafka.DeleteGroups, reply func()) {
	complete := func(err kafka.Error) {
		r.Reply.Error = err
		reply()
	}
	g, err := c.findGroup(r.Group, kafka.GroupIDNotFound)
	switch {
	case err != kafka.None:
		complete(err)
	case !g.isEmpty():
		complete(kafka.NonEmptyGroup)
	default:
		g.shard.State.deleteGroup(g.id)
		g.writeBatch(new(coordinator.NewBatch(tombstone(g.id), 1)), log.Unverified, complete)
	}
}

// OnTopicDeleted writes a tombstone for each offset that a group has committed for t.
func (c *Coordinator) OnTopicDeleted(t *kafka.Topic) {
	for _, s := range c.All {
		for _, g := range s.State.ordered {
			var tombstones []kafka.PartitionOffset
			for o := range g.offsets.yieldUnexpired {
				if o.Topic == t {
					tombstones = append(tombstones, kafka.PartitionOffset{TopicPartition: o.TopicPartition, Offset: kafka.NoOffset, LeaderEpoch: kafka.NoEpoch})
				}
			}
			if len(tombstones) > 0 {
				g.writeRecordAsync(&commitRecord{group: g.id, offsets: tombstones, expired: true}, len(tombstones))
			}
		}
	}
}
