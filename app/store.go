package app

import (
	"maps"
	"slices"

	"github.com/txnsim/txnsim/model/event"
	"github.com/txnsim/txnsim/sim"
)

// Store is a key-value store on an instance's disk, which caches one partition of a changelog
// topic. It is not transactional: a write is in the page cache at once, and an abort does not undo it.
type Store struct {
	process    *Process
	name       string
	values     map[string]string
	writes     *File[event.StoreEntry]
	checkpoint *File[int64]
}

// OpenStore loads the instance's store for changelog. It requires Deployment.AttachDisks.
func (p *Process) OpenStore(changelog TopicPartition) *Store {
	name := changelog.String()
	s := &Store{
		process: p, name: name, values: map[string]string{},
		writes: OpenFile[event.StoreEntry](p, name), checkpoint: OpenFile[int64](p, name+".checkpoint"),
	}
	s.applyEntries(s.writes.Entries())
	if p.node().IsObserved(event.KindStoreOpened) {
		opened := event.StoreOpened{Store: name, IsEmpty: s.Len() == 0}
		opened.Offset, opened.HasCheckpoint = s.Checkpoint()
		for _, key := range slices.Sorted(maps.Keys(s.values)) {
			opened.Entries = append(opened.Entries, event.StoreEntry{Key: key, Value: s.values[key]})
		}
		sim.Emit(p.node(), opened)
	}
	return s
}

// Len returns the number of keys.
func (s *Store) Len() int { return len(s.values) }

// Get returns the value of key, or "" if it is absent.
func (s *Store) Get(key string) string { return s.values[key] }

// Put sets record.Key to record.Value, or deletes the key if the value is empty. It sends
// nothing to the changelog. If record is a copy of a polled one, the write is in that record's story.
func (s *Store) Put(record Record) {
	previous := s.values[record.Key]
	s.writeRecords(record)
	sim.Emit(s.process.node(), event.StoreWritten{
		Store: s.name, Key: record.Key, Value: record.Value, Previous: previous, Record: record.Origin.Record.Value,
	})
}

// Restore applies records that were polled from the changelog.
func (s *Store) Restore(records ...Record) {
	if len(records) == 0 {
		return
	}
	entries := s.writeRecords(records...)
	sim.Emit(s.process.node(), event.StoreRestored{Store: s.name, Entries: entries, Offset: records[len(records)-1].Offset + 1})
}

// RecordRestoreTarget emits an event for stories: the store is to be restored up to offset.
func (s *Store) RecordRestoreTarget(offset int64) {
	sim.Emit(s.process.node(), event.RestoreTargetSet{Store: s.name, Offset: offset})
}

// Checkpoint returns the offset of the last WriteCheckpoint, or 0 and false if there is no checkpoint.
func (s *Store) Checkpoint() (offset int64, exists bool) {
	entries := s.checkpoint.Entries()
	if len(entries) == 0 {
		return 0, false
	}
	return entries[0], true
}

// WriteCheckpoint syncs the store, and then durably records offset as the next changelog record to restore.
func (s *Store) WriteCheckpoint(offset int64) {
	s.writes.Sync()
	s.checkpoint.Replace(offset)
	sim.Emit(s.process.node(), event.CheckpointWritten{Store: s.name, Offset: offset})
}

// DeleteCheckpoint durably deletes the checkpoint, if there is one.
func (s *Store) DeleteCheckpoint() {
	if _, exists := s.Checkpoint(); exists {
		s.checkpoint.Delete()
		sim.Emit(s.process.node(), event.CheckpointDeleted{Store: s.name})
	}
}

// Wipe durably deletes the checkpoint and every key.
func (s *Store) Wipe() {
	s.DeleteCheckpoint()
	if s.Len() > 0 {
		s.writes.Delete()
		clear(s.values)
		sim.Emit(s.process.node(), event.StoreWiped{Store: s.name})
	}
}

func (s *Store) writeRecords(records ...Record) []event.StoreEntry {
	entries := make([]event.StoreEntry, len(records))
	for i := range records {
		entries[i] = event.StoreEntry{Key: records[i].Key, Value: records[i].Value}
	}
	s.writes.Append(entries...)
	s.applyEntries(entries)
	return entries
}

func (s *Store) applyEntries(entries []event.StoreEntry) {
	for _, entry := range entries {
		if entry.Value == "" {
			delete(s.values, entry.Key)
		} else {
			s.values[entry.Key] = entry.Value
		}
	}
}
