package event

import (
	"github.com/txnsim/txnsim/sim"
	"github.com/txnsim/txnsim/subject"
)

// The event kinds of an application's files.
var (
	KindFileWritten     = sim.NewEventKind("app.file-written", sim.Step)
	KindFileEntriesLost = sim.NewEventKind("app.file-entries-lost", sim.Notable)
)

// FileOperation is the type of a write to a file, as the verb that describes it.
type FileOperation string

// The values of FileOperation.
const (
	FileAppended FileOperation = "appends to"
	FileSynced   FileOperation = "syncs"
	FileReplaced FileOperation = "replaces"
	FileDeleted  FileOperation = "deletes"
)

// FileWritten is emitted when an application's write to a file completes.
type FileWritten struct {
	File       string
	Operation  FileOperation
	EntryCount int // after the write
}

// Kind implements sim.Event.
func (FileWritten) Kind() *sim.EventKind { return KindFileWritten }

// Subjects implements sim.Event.
func (FileWritten) Subjects() []subject.Subject { return nil }

// Describe implements sim.Event.
func (e FileWritten) Describe() sim.Text {
	return sim.Textf("%s file %s (length %d)", e.Operation, e.File, e.EntryCount)
}

// FileEntriesLost is emitted when an application opens a file that a power loss or a wipe has truncated.
type FileEntriesLost struct {
	File                      string
	LostCount, RemainingCount int
}

// Kind implements sim.Event.
func (FileEntriesLost) Kind() *sim.EventKind { return KindFileEntriesLost }

// Subjects implements sim.Event.
func (FileEntriesLost) Subjects() []subject.Subject { return nil }

// Describe implements sim.Event.
func (e FileEntriesLost) Describe() sim.Text {
	return sim.Textf("opens file %s, which is truncated from length %d to %d", e.File, e.LostCount+e.RemainingCount, e.RemainingCount)
}
