package client

import (
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim/slab"
)

// Allocators for the types that each run allocates often, from the world's arena.
var (
	offsetSlab = slab.NewAllocator[kafka.PartitionOffset]()
)
