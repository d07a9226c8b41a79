package broker

import (
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim/slab"
)

// Allocators for the types that each run allocates often, from the world's arena.
var (
	sessionSlab        = slab.NewLinkedAllocator[session]()
	replicaSlab        = slab.NewAllocator[replica]()
	sourceSlab         = slab.NewAllocator[fetchSource]()
	listedSourceSlab   = slab.NewAllocator[*fetchSource]()
	fetchPartitionSlab = slab.NewAllocator[kafka.FetchPartition]()
)
