package group

import (
	"github.com/txnsim/txnsim/model/extension"
	"github.com/txnsim/txnsim/model/kafka"
)

func (g *group) exportGroup() *extension.Group {
	return &extension.Group{Host: extension.Host{Node: g.c.Node}, ID: g.id, FindCommittedOffset: g.exportCommittedOffset}
}

func (g *group) exportCommittedOffset(tp kafka.TopicPartition) *extension.CommittedOffset {
	committed := g.offsets.committed.Get(tp)
	if committed == nil || committed.record.expired {
		return nil
	}
	return &extension.CommittedOffset{Tags: committed.record.tags, Offset: committed.Offset}
}
