package group

import (
	"github.com/txnsim/txnsim/sim/slab"
)

// Allocators for the types that each run allocates often, from the world's arena.
var (
	commitSlab      = slab.NewAllocator[committedOffset]()
	commitEntrySlab = slab.NewAllocator[commitEntry]()
)
