// Package slab allocates small values in bulk, for the types that a run allocates
// most often, and lets the next run reuse the memory.
package slab

import (
	"reflect"
	"sync"
	"sync/atomic"
)

// Arena holds one slab for each type. Its zero value allocates on the garbage-collected heap, which a
// long-running world requires.
type Arena struct {
	// RetainChunks enables slab allocation, so that the memory is reused after Reset.
	RetainChunks bool
	slabs        []interface{ resetChunks() }
}

// Reset frees every allocated value for reuse. No pointer to one may be used afterwards.
func (a *Arena) Reset() {
	for _, s := range a.slabs {
		if s != nil {
			s.resetChunks()
		}
	}
}

// Allocator allocates values of type T from any arena.
type Allocator[T any] struct {
	index    int
	isLinked bool
}

var (
	indexes   sync.Map
	typeCount atomic.Int32
)

// NewAllocator returns the allocator for T. It does a map lookup, so callers should cache the result.
func NewAllocator[T any]() Allocator[T] {
	index, ok := indexes.Load(reflect.TypeFor[T]())
	if !ok {
		index, _ = indexes.LoadOrStore(reflect.TypeFor[T](), int(typeCount.Add(1)-1))
	}
	return Allocator[T]{index: index.(int)}
}

// NewLinkedAllocator is NewAllocator for a type whose values point to each other, directly or not.
// Beyond maxLinkedChunks it allocates them one by one, since each chunk would keep the previous one reachable.
func NewLinkedAllocator[T any]() Allocator[T] {
	allocator := NewAllocator[T]()
	allocator.isLinked = true
	return allocator
}

// New returns a pointer to a zero T.
func (o Allocator[T]) New(a *Arena) *T { return &o.Slice(a, 1)[0] }

// Slice returns n zero values, with capacity n.
func (o Allocator[T]) Slice(a *Arena, n int) []T {
	if o.index < len(a.slabs) {
		if s, ok := a.slabs[o.index].(*slab[T]); ok && n <= len(s.chunk)-s.usedItemCount {
			s.usedItemCount += n
			return s.chunk[s.usedItemCount-n : s.usedItemCount : s.usedItemCount]
		}
	}
	return o.allocateChunk(a, n)
}

// Grow returns a copy of s with a capacity of max(2*len(s), minCapacity).
func (o Allocator[T]) Grow(a *Arena, s []T, minCapacity int) []T {
	return append(o.Slice(a, max(2*len(s), minCapacity))[:0], s...)
}

// Resize returns n values to overwrite: those of s if cap(s) >= n, and otherwise new ones.
func (o Allocator[T]) Resize(a *Arena, s []T, n int) []T {
	if n > cap(s) {
		s = o.Slice(a, n+n/2)
	}
	return s[:n]
}

type slab[T any] struct {
	chunk          []T
	usedItemCount  int // of chunk
	chunks         [][]T
	usedChunkCount int // chunks, whether retained or not
	// The chunks from 1 up to dirtyChunkCount have the previous run's values. Each is cleared just before
	// its reuse, so that it is loaded into the CPU's cache only once.
	dirtyChunkCount int
}

// A large run exceeds maxChunks; later chunks are garbage collected.
const chunkBytes, maxChunks = 16 << 10, 128

// maxLinkedChunks is lower than maxChunks, because each such value can keep a whole client reachable.
const maxLinkedChunks = 32

func (o Allocator[T]) allocateChunk(a *Arena, n int) []T {
	chunkLen := chunkBytes / max(int(reflect.TypeFor[T]().Size()), 1)
	if !a.RetainChunks || n > chunkLen {
		return make([]T, n)
	}
	for len(a.slabs) <= o.index {
		a.slabs = append(a.slabs, nil)
	}
	if a.slabs[o.index] == nil {
		a.slabs[o.index] = new(slab[T])
	}
	s := a.slabs[o.index].(*slab[T])
	switch {
	case o.isLinked && s.usedChunkCount >= maxLinkedChunks:
		return make([]T, n)
	case s.usedChunkCount < len(s.chunks):
		s.chunk = s.chunks[s.usedChunkCount]
		if s.usedChunkCount > 0 && s.usedChunkCount < s.dirtyChunkCount {
			clear(s.chunk)
		}
	case s.usedChunkCount < maxChunks:
		s.chunk = make([]T, chunkLen)
		s.chunks = append(s.chunks, s.chunk)
	case n > chunkLen/8: // too much of each chunk would be wasted
		return make([]T, n)
	default:
		s.chunk = make([]T, chunkLen)
	}
	s.usedItemCount = n
	s.usedChunkCount++
	return s.chunk[:n:n]
}

func (s *slab[T]) resetChunks() {
	for i := max(s.usedChunkCount, 1); i < s.dirtyChunkCount; i++ {
		clear(s.chunks[i]) // it was not reused, and would keep an old run reachable
	}
	s.dirtyChunkCount = min(s.usedChunkCount, maxChunks)
	if s.usedChunkCount == 1 {
		clear(s.chunk[:s.usedItemCount])
	} else if s.usedChunkCount > 1 {
		clear(s.chunks[0])
	}
	s.chunk = nil
	s.usedItemCount = 0
	s.usedChunkCount = 0
}
