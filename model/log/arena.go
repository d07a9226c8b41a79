package log

import (
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim/slab"
)

// Allocators for the types that each run allocates often, from the world's arena.
var (
	batchSlab    = slab.NewAllocator[kafka.Batch]()
	logSlab      = slab.NewAllocator[Log]()
	producerSlab = slab.NewAllocator[producerState]()
)
