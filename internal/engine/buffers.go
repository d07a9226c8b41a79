package engine

import (
	"github.com/txnsim/txnsim/internal/history"
	"github.com/txnsim/txnsim/sim"
	"github.com/txnsim/txnsim/sim/slab"
)

// runBuffers is the memory that consecutive runs reuse.
type runBuffers struct {
	recorder     history.Recorder
	arena        slab.Arena
	traceEntries []sim.Entry
}

func newRunBuffers() *runBuffers { return &runBuffers{arena: slab.Arena{RetainChunks: true}} }

// newWorld invalidates the previous world that was created from b.
func (b *runBuffers) newWorld(seed uint64) *sim.World {
	b.arena.Reset()
	return sim.NewWithArena(&b.arena, seed)
}
