package sim

import (
	"github.com/txnsim/txnsim/sim/slab"
)

// Allocators for the types that each run allocates often, from the world's arena.
var (
	timerSlab      = slab.NewLinkedAllocator[Timer]()
	eventSlab      = slab.NewAllocator[event]()
	linkSlab       = slab.NewAllocator[link]()
	connectionSlab = slab.NewLinkedAllocator[connection]()
)
