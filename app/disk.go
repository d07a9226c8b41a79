package app

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/txnsim/txnsim/internal/apphost"
	"github.com/txnsim/txnsim/model/event"
	"github.com/txnsim/txnsim/sim"
)

// fsyncDuration is the latency of an fsync without a slow-disk fault.
const fsyncDuration = time.Millisecond

// AttachDisks gives each instance of a started application a local disk, for OpenFile. The
// power-loss, wipe and slow-disk faults then apply to them. An instance that joins, or that
// replaces a zombie, is another machine and starts with an empty disk.
func (d *Deployment) AttachDisks(application string) { d.host().AttachDisks(application) }

// File is a sequence of entries on an instance's disk. An entry is written atomically, and
// is stored by value: do not modify what it points to.
type File[T any] struct {
	process *Process
	name    string
	file    *sim.File[T]
}

// OpenFile returns the named file, which is empty if it does not exist. It panics if the
// application has no disks, or if the file was created with another entry type.
func OpenFile[T any](p *Process, name string) *File[T] {
	node := p.node()
	node.Task()
	if node.Role != sim.DiskApplication {
		panic(fmt.Sprintf("OpenFile(name=%q): %s has no disk; call Deployment.AttachDisks(%q)", name, p.Name, p.hostProcess().ApplicationName()))
	}
	files := p.hostProcess().Files()
	if files[name] == nil {
		files[name] = sim.NewFile[T](&node.Disk)
	}
	file, hasEntryType := files[name].(*sim.File[T])
	if !hasEntryType {
		panic(fmt.Sprintf("OpenFile(name=%q): the file is a %T, not a %T", name, files[name], file))
	}
	lostCount := len(file.TakeLost())
	if lostCount > 0 {
		sim.Emit(node, event.FileEntriesLost{File: name, LostCount: lostCount, RemainingCount: file.Len()})
	}
	return &File[T]{process: p, name: name, file: file}
}

// ListFiles returns the sorted names of the instance's files that are not empty.
func (p *Process) ListFiles() []string {
	files := maps.Clone(p.hostProcess().Files())
	maps.DeleteFunc(files, func(_ string, file apphost.File) bool { return file.Len() == 0 })
	return slices.Sorted(maps.Keys(files))
}

// Entries returns the contents, including those that are only in the page cache. Do not modify them.
func (f *File[T]) Entries() []T { return slices.Clip(f.file.Entries()) }

// Append writes entries to the page cache, which survives a crash and is written back every 30 s.
// A power loss keeps a random prefix of the unsynced entries, independently for each file.
func (f *File[T]) Append(entries ...T) {
	f.executeWrite("AppendFile", event.FileAppended, 0, func() { f.appendEntries(entries) })
}

// Sync is fsync: when it returns, the file's entries survive a power loss.
func (f *File[T]) Sync() {
	f.executeWrite("SyncFile", event.FileSynced, fsyncDuration, f.file.Sync)
}

// Replace sets the contents atomically and durably, as by a temporary file, fsync and rename.
// It does not sync any other file.
func (f *File[T]) Replace(entries ...T) {
	f.executeWrite("ReplaceFile", event.FileReplaced, fsyncDuration, func() {
		f.file.Truncate(0)
		f.appendEntries(entries)
		f.file.Sync()
	})
}

// Delete removes the file durably. f remains valid, as an empty file.
func (f *File[T]) Delete() {
	f.executeWrite("DeleteFile", event.FileDeleted, fsyncDuration, func() { f.file.Truncate(0) })
}

func (f *File[T]) appendEntries(entries []T) {
	for _, entry := range entries {
		f.file.Append(entry)
	}
}

// executeWrite applies write after the disk's latency, so that a fault during the call precedes it.
func (f *File[T]) executeWrite(callName string, operation event.FileOperation, latency time.Duration, write func()) {
	node := f.process.node()
	task := node.Call(callName)
	latency += node.Disk.Delay()
	if latency > 0 {
		task.Sleep(latency)
	}
	write()
	sim.Emit(node, event.FileWritten{File: f.name, Operation: operation, EntryCount: f.file.Len()})
}
