package log

import (
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim"
	"github.com/txnsim/txnsim/sim/slab"
)

// Files is a replica's persistent state.
type Files struct {
	batches   *sim.File[*kafka.Batch]
	deletions *sim.File[deletionState]
	cleaned   *sim.File[*cleanedPrefix] // nil until the first compaction
	disk      *sim.Disk
	arena     *slab.Arena
	// highWatermark and snapshotOffsets are flushed on every write. Recovery tolerates values above the log end offset.
	highWatermark   int64
	snapshotOffsets []int64 // offsets at which producer state was saved
}

// NewFiles creates an empty replica on disk.
func NewFiles(disk *sim.Disk) *Files {
	return &Files{batches: sim.NewFile[*kafka.Batch](disk), deletions: sim.NewFile[deletionState](disk), disk: disk, arena: disk.Arena()}
}

// TakeLostBatches returns and clears the batches that the last fault discarded, for the trace.
func (f *Files) TakeLostBatches() []*kafka.Batch { return f.batches.TakeLost() }

// Batches returns the batches on disk, whether or not the replica is open.
func (f *Files) Batches() []*kafka.Batch { return f.batches.Entries() }
