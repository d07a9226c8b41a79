package txn

import (
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim/slab"
)

// Allocators for the types that each run allocates often, from the world's arena.
var (
	entrySlab     = slab.NewAllocator[logEntry]()
	partitionSlab = slab.NewAllocator[kafka.TopicPartition]()
	resultSlab    = slab.NewAllocator[kafka.PartitionResult]()
)
