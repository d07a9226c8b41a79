package broker

import (
	"github.com/txnsim/txnsim/model/extension"
	"github.com/txnsim/txnsim/model/kafka"
)

// leaderHooks implements log.Validator with the hooks of the selected extension.
type leaderHooks replica

func (h *leaderHooks) ValidateAppend(lastBatch, b *kafka.Batch, err kafka.Error) kafka.Error {
	return h.b.cfg.Extension.ValidateAppend(h.exportPartition(lastBatch), b, err)
}

func (h *leaderHooks) ValidateMarker(lastBatch *kafka.Batch, m *kafka.TxnMarker, err kafka.Error) kafka.Error {
	return h.b.cfg.Extension.ValidateMarker(h.exportPartition(lastBatch), m, err)
}

func (h *leaderHooks) exportPartition(lastBatch *kafka.Batch) *extension.Partition {
	return &extension.Partition{Host: extension.Host{Node: h.b.Node}, TopicPartition: h.tp, LastBatch: lastBatch}
}
