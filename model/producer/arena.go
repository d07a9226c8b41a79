package producer

import (
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim/slab"
)

// Allocators for the types that each run allocates often, from the world's arena.
var (
	batchSlab           = slab.NewAllocator[batch]()
	recordSlab          = slab.NewAllocator[kafka.Record]()
	produceSlab         = slab.NewAllocator[kafka.ProducePartition]()
	offsetCommitSlab    = slab.NewAllocator[offsetCommit]()
	txnOffsetCommitSlab = slab.NewAllocator[kafka.TxnOffsetCommit]()
	endTxnSlab          = slab.NewAllocator[kafka.EndTxn]()
)
