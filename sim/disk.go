package sim

import (
	"slices"
	"time"

	"github.com/txnsim/txnsim/sim/slab"
)

// writebackInterval is Linux's default limit on the age of a dirty page.
const writebackInterval = 30 * time.Second

// Disk is a node's storage. A write reaches only the page cache, which
// survives a crash of the program but not a loss of power.
type Disk struct {
	// Ephemeral storage survives a Crash, but neither a Restart nor a PowerLoss.
	Ephemeral bool

	delay time.Duration
	node  *Node
	files []file
}

type file interface {
	Sync()
	discardEntriesFrom(keep int)
	getUnsyncedRange() (from, to int)
}

// Delay returns the latency that active SlowDisk faults add to each write.
func (d *Disk) Delay() time.Duration { return d.delay }

// Arena returns the arena of the world.
func (d *Disk) Arena() *slab.Arena { return d.node.world.arena }

// Sync flushes every file.
func (d *Disk) Sync() {
	for _, f := range d.files {
		f.Sync()
	}
}

func (d *Disk) startWriteback() {
	if d.node.Role == Server || d.node.Role == DiskApplication {
		d.node.ScanEvery(writebackInterval, func() (isIdle bool) {
			d.Sync()
			return true
		})
	}
}

// dropPageCache truncates each file at a random index in its unflushed tail.
func (d *Disk) dropPageCache() {
	for _, f := range d.files {
		from, to := f.getUnsyncedRange()
		f.discardEntriesFrom(from + d.node.Rand.Below(to-from+1))
	}
	if d.node.Role == DiskApplication {
		d.Sync() // the surviving entries were written back, so a second power loss keeps them
	}
}

func (d *Disk) eraseFiles() {
	for _, f := range d.files {
		f.discardEntriesFrom(0)
	}
}

// File is an append-only sequence of entries on a disk.
type File[T any] struct {
	entries []T
	synced  int
	lost    []T
	arena   *slab.Arena
	slab    slab.Allocator[T]
}

// NewFile creates an empty file.
func NewFile[T any](d *Disk) *File[T] {
	f := &File[T]{arena: d.Arena(), slab: slab.NewAllocator[T]()}
	d.files = append(d.files, f)
	return f
}

// Entries returns the contents. Later changes never alter the slice, so parts
// of it can be sent in messages without being copied.
func (f *File[T]) Entries() []T { return f.entries }

// Len returns the number of entries.
func (f *File[T]) Len() int { return len(f.entries) }

// Append writes to the page cache.
func (f *File[T]) Append(v T) {
	if len(f.entries) == cap(f.entries) {
		f.entries = f.slab.Grow(f.arena, f.entries, 16)
	}
	f.entries = append(f.entries, v)
}

// Sync flushes the file.
func (f *File[T]) Sync() { f.synced = len(f.entries) }

// SyncPrefix flushes the first entryCount entries.
func (f *File[T]) SyncPrefix(entryCount int) { f.synced = max(f.synced, entryCount) }

// Truncate keeps the first n entries.
func (f *File[T]) Truncate(n int) {
	f.entries = f.entries[:n:n]
	f.synced = min(f.synced, n)
}

// ReplacePrefix durably replaces the first n entries with prefix.
func (f *File[T]) ReplacePrefix(n int, prefix []T) {
	f.entries = slices.Concat(prefix, f.entries[n:])
	f.synced = len(prefix) + max(f.synced-n, 0)
}

// TakeLost returns the entries that faults removed since the last call. A real
// program has no access to them, so only tracing may call it.
func (f *File[T]) TakeLost() (lost []T) {
	lost = f.lost
	f.lost = nil
	return lost
}

func (f *File[T]) discardEntriesFrom(keep int) {
	f.lost = append(f.entries[keep:len(f.entries):len(f.entries)], f.lost...)
	f.Truncate(keep)
}

func (f *File[T]) getUnsyncedRange() (from, to int) { return f.synced, len(f.entries) }
