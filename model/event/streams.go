package event

import (
	"strings"

	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim"
	"github.com/txnsim/txnsim/subject"
)

// The event kinds of local state stores, and of the tasks that own them.
var (
	KindStoreOpened       = sim.NewEventKind("store.opened", sim.Step)
	KindStoreWritten      = sim.NewEventKind("store.written", sim.Step)
	KindRestoreTargetSet  = sim.NewEventKind("store.restore-target-set", sim.Step)
	KindStoreRestored     = sim.NewEventKind("store.restored", sim.Step)
	KindStoreWiped        = sim.NewEventKind("store.wiped", sim.Notable)
	KindCheckpointWritten = sim.NewEventKind("store.checkpoint-written", sim.Step)
	KindCheckpointDeleted = sim.NewEventKind("store.checkpoint-deleted", sim.Step)
	KindTaskStateChanged  = sim.NewEventKind("task.state-changed", sim.Step)
)

// StoreEntry is a key of a state store and its value. An empty Value is a deletion.
type StoreEntry struct {
	Key, Value string
}

// StoreEntries is a list of entries in write order.
type StoreEntries []StoreEntry

// String returns the latest entries as a list such as "a=1, b=2".
func (entries StoreEntries) String() string {
	const maxListed = 4
	var parts []string
	if len(entries) > maxListed {
		parts = append(parts, "...")
	}
	for _, entry := range entries[max(0, len(entries)-maxListed):] {
		parts = append(parts, entry.Key+"="+entry.Value)
	}
	return strings.Join(parts, ", ")
}

// listStoreSubjects returns the changelog partition, after which a store is named.
func listStoreSubjects(store string) subjectList { return subjectList{subject.Partition(store)} }

// StoreOpened is emitted when a process loads a store from its disk.
type StoreOpened struct {
	Store                  string
	Entries                StoreEntries // sorted by key
	IsEmpty, HasCheckpoint bool
	Offset                 int64 // of the checkpoint
}

// Kind implements sim.Event.
func (StoreOpened) Kind() *sim.EventKind { return KindStoreOpened }

// Subjects implements sim.Event.
func (e StoreOpened) Subjects() []subject.Subject { return listStoreSubjects(e.Store) }

// Describe implements sim.Event.
func (e StoreOpened) Describe() sim.Text {
	switch {
	case e.IsEmpty:
		return sim.Textf("opens the store of %s, which is empty", e.Store)
	case e.HasCheckpoint:
		return sim.Textf("opens the store of %s, with %v and a checkpoint at offset %d", e.Store, e.Entries, e.Offset)
	default:
		return sim.Textf("opens the store of %s, with %v and no checkpoint", e.Store, e.Entries)
	}
}

// StoreWritten is emitted when a process writes to its local store.
type StoreWritten struct {
	Store                string
	Key, Value, Previous string
	Record               int64 // the input that caused the write, or 0
}

// Kind implements sim.Event.
func (StoreWritten) Kind() *sim.EventKind { return KindStoreWritten }

// Subjects implements sim.Event.
func (e StoreWritten) Subjects() []subject.Subject {
	return collectSubjects(listStoreSubjects(e.Store), listSubjectIf(e.Record != 0, subject.Record(e.Record)))
}

// Describe implements sim.Event.
func (e StoreWritten) Describe() sim.Text {
	if e.Record == 0 {
		return sim.Textf("writes %s=%s to the store of %s", e.Key, e.Value, e.Store)
	}
	return sim.Textf("writes %s=%s to the store of %s, for %v", e.Key, e.Value, e.Store, kafka.RecordIDs{e.Record})
}

// RestoreTargetSet is emitted when a process has chosen the changelog offset at which restoration ends.
type RestoreTargetSet struct {
	Store  string
	Offset int64
}

// Kind implements sim.Event.
func (RestoreTargetSet) Kind() *sim.EventKind { return KindRestoreTargetSet }

// Subjects implements sim.Event.
func (e RestoreTargetSet) Subjects() []subject.Subject { return listStoreSubjects(e.Store) }

// Describe implements sim.Event.
func (e RestoreTargetSet) Describe() sim.Text {
	return sim.Textf("takes offset %d as the end of %s, for its restoration", e.Offset, e.Store)
}

// StoreRestored is emitted when a process applies changelog records to its local store.
type StoreRestored struct {
	Store   string
	Entries StoreEntries
	Offset  int64 // of the next changelog record
}

// Kind implements sim.Event.
func (StoreRestored) Kind() *sim.EventKind { return KindStoreRestored }

// Subjects implements sim.Event.
func (e StoreRestored) Subjects() []subject.Subject { return listStoreSubjects(e.Store) }

// Describe implements sim.Event.
func (e StoreRestored) Describe() sim.Text {
	return sim.Textf("restores %v from %s, up to offset %d", e.Entries, e.Store, e.Offset)
}

// StoreWiped is emitted when a process deletes the contents of its local store.
type StoreWiped struct {
	Store string
}

// Kind implements sim.Event.
func (StoreWiped) Kind() *sim.EventKind { return KindStoreWiped }

// Subjects implements sim.Event.
func (e StoreWiped) Subjects() []subject.Subject { return listStoreSubjects(e.Store) }

// Describe implements sim.Event.
func (e StoreWiped) Describe() sim.Text { return sim.Textf("wipes the store of %s", e.Store) }

// CheckpointWritten is emitted when a process records the changelog offset that its store has reached.
type CheckpointWritten struct {
	Store  string
	Offset int64
}

// Kind implements sim.Event.
func (CheckpointWritten) Kind() *sim.EventKind { return KindCheckpointWritten }

// Subjects implements sim.Event.
func (e CheckpointWritten) Subjects() []subject.Subject { return listStoreSubjects(e.Store) }

// Describe implements sim.Event.
func (e CheckpointWritten) Describe() sim.Text {
	return sim.Textf("checkpoints the store of %s at offset %d", e.Store, e.Offset)
}

// CheckpointDeleted is emitted when a process deletes the checkpoint of its store.
type CheckpointDeleted struct {
	Store string
}

// Kind implements sim.Event.
func (CheckpointDeleted) Kind() *sim.EventKind { return KindCheckpointDeleted }

// Subjects implements sim.Event.
func (e CheckpointDeleted) Subjects() []subject.Subject { return listStoreSubjects(e.Store) }

// Describe implements sim.Event.
func (e CheckpointDeleted) Describe() sim.Text {
	return sim.Textf("deletes the checkpoint of the store of %s", e.Store)
}

// TaskState is the lifecycle state of a task, the unit of work for one input partition.
type TaskState uint8

// The states of a task.
const (
	TaskCreated TaskState = iota
	TaskRestoring
	TaskRunning
	TaskStandby
	TaskClosed
	TaskClosedDirty
)

// String returns the state as an adjective.
func (s TaskState) String() string {
	return [...]string{"created", "restoring", "running", "standby", "closed", "closed dirty"}[s]
}

// TaskStateChanged is emitted when a task of a process enters a state.
type TaskStateChanged struct {
	Task  string // the name of its input partition
	State TaskState
}

// Kind implements sim.Event.
func (TaskStateChanged) Kind() *sim.EventKind { return KindTaskStateChanged }

// Subjects implements sim.Event.
func (e TaskStateChanged) Subjects() []subject.Subject {
	return []subject.Subject{subject.Partition(e.Task)}
}

// Describe implements sim.Event.
func (e TaskStateChanged) Describe() sim.Text {
	return sim.Textf("changes the task of %s to %v", e.Task, e.State)
}
