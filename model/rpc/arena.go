package rpc

import (
	"github.com/txnsim/txnsim/sim/slab"
)

// Allocators for the types that each run allocates often, from the world's arena.
var (
	channelSlab = slab.NewLinkedAllocator[Channel]()
	sessionSlab = slab.NewLinkedAllocator[Session]()
)
