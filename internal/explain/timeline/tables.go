package timeline

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/txnsim/txnsim/internal/explain"
	"github.com/txnsim/txnsim/model/database"
	"github.com/txnsim/txnsim/model/event"
	"github.com/txnsim/txnsim/sim"
	"github.com/txnsim/txnsim/subject"
)

// table is the history of a database table, a database's keyed rows, a local store, or a process's tasks.
type table struct {
	Node    string      `json:"node"`
	Title   string      `json:"title"`
	Focus   bool        `json:"focus"`
	Columns []string    `json:"columns"` // the first is the key's
	Rows    []*tableRow `json:"rows"`

	rowsByKey map[string]*tableRow
}

type tableRow struct {
	Key      string       `json:"key"`
	Focus    bool         `json:"focus,omitempty"`
	Versions []rowVersion `json:"versions"`
}

// rowVersion is the content of a row from the entry at index Entry. An absent row has no Cells.
type rowVersion struct {
	Entry     int      `json:"entry"`
	Cells     []string `json:"cells,omitempty"`
	IsPending bool     `json:"isPending,omitempty"` // an open transaction has inserted or locked the row
}

func (t *table) getOrAddRow(key string) *tableRow {
	if t.rowsByKey[key] == nil {
		t.rowsByKey[key] = &tableRow{Key: truncateUserText(key)}
		t.Rows = append(t.Rows, t.rowsByKey[key])
	}
	return t.rowsByKey[key]
}

// addVersion sets the cells of r. If they are all empty, the row is absent.
func (r *tableRow) addVersion(entry int, isPending bool, cells ...string) {
	for i := range cells {
		cells[i] = truncateUserText(cells[i])
	}
	if !slices.ContainsFunc(cells, func(cell string) bool { return cell != "" }) {
		cells = nil
	}
	r.Versions = append(r.Versions, rowVersion{entry, cells, isPending})
}

// getLatestCell returns "" if the row is absent.
func (r *tableRow) getLatestCell(column int) string {
	if len(r.Versions) == 0 || r.Versions[len(r.Versions)-1].Cells == nil {
		return ""
	}
	return r.Versions[len(r.Versions)-1].Cells[column]
}

func (t *table) deleteAllRows(entry int) {
	for _, r := range t.Rows {
		r.addVersion(entry, false)
	}
}

// tableBuilder folds a trace's events and snapshots into tables.
type tableBuilder struct {
	run          *Run
	tables       []*table
	byTitle      map[[2]string]*table // by node and title
	rowsByRecord map[int64]*tableRow
}

const (
	keyedRowsTitle = "keyed rows"
	tasksTitle     = "tasks"
	checkpointKey  = "(checkpoint)"
)

func buildTables(r *Run) []*table {
	b := tableBuilder{run: r, tables: []*table{}, byTitle: map[[2]string]*table{}, rowsByRecord: map[int64]*tableRow{}}
	changes := r.Trace.Changes
	for i := range r.Trace.Entries {
		b.applyEvent(i, &r.Trace.Entries[i])
		for ; len(changes) > 0 && changes[0].Entry <= i; changes = changes[1:] {
			b.applyChange(changes[0])
		}
	}
	slices.SortStableFunc(b.tables, func(x, y *table) int { return x.computeRank() - y.computeRank() })
	return b.tables
}

// computeRank orders the tables that have a focused row first, and then the keyed rows.
func (t *table) computeRank() int {
	switch {
	case slices.ContainsFunc(t.Rows, func(r *tableRow) bool { return r.Focus }):
		return 0
	case t.Title == keyedRowsTitle:
		return 1
	default:
		return 2
	}
}

func (b *tableBuilder) getOrAddTable(node, title string, columns ...string) *table {
	key := [2]string{node, title}
	if b.byTitle[key] == nil {
		b.byTitle[key] = &table{Node: node, Title: title, Columns: columns, Rows: []*tableRow{}, rowsByKey: map[string]*tableRow{}}
		b.tables = append(b.tables, b.byTitle[key])
	}
	return b.byTitle[key]
}

// isInStory reports whether a line of the story refers to s.
func (b *tableBuilder) isInStory(s subject.Subject) bool {
	return slices.ContainsFunc(b.run.Story, func(l explain.Line) bool { return slices.Contains(l.Subjects, s) })
}

func (b *tableBuilder) getOrAddKeyedRow(node, key string) *tableRow {
	t := b.getOrAddTable(node, keyedRowsTitle, "key", "committed value", "lock")
	r := t.getOrAddRow(key)
	t.Focus, r.Focus = true, b.isInStory(subject.Row(key))
	return r
}

func (b *tableBuilder) getOrAddStore(node, name string) *table {
	t := b.getOrAddTable(node, "store of "+name, "key", "value")
	t.Focus = b.isInStory(subject.Partition(name))
	return t
}

func (b *tableBuilder) writeStore(entry int, node, name string, entries ...event.StoreEntry) {
	t := b.getOrAddStore(node, name)
	for _, e := range entries {
		t.getOrAddRow(e.Key).addVersion(entry, false, e.Value)
	}
}

func newCheckpointEntry(offset int64) event.StoreEntry {
	return event.StoreEntry{Key: checkpointKey, Value: fmt.Sprint("offset ", offset)}
}

// The states of a row of a database table.
const (
	rowUncommitted = "uncommitted"
	rowPrepared    = "prepared"
	rowCommitted   = "committed"
	rowMarked      = "committed, marked"
	rowRolledBack  = "rolled back"
)

var rowStatesByOutcome = map[event.DatabaseOutcome]string{
	event.DatabasePrepared: rowPrepared, event.DatabaseCommitted: rowCommitted, event.DatabaseRolledBack: rowRolledBack,
}

func (b *tableBuilder) setRowStates(entry int, state string, records ...int64) {
	for _, record := range records {
		if r := b.rowsByRecord[record]; r != nil {
			r.addVersion(entry, state == rowUncommitted || state == rowPrepared, strconv.FormatInt(record, 10), state)
		}
	}
}

func (b *tableBuilder) applyEvent(i int, e *sim.Entry) {
	switch p := e.Payload.(type) {
	case event.DatabaseTxnEnded: // it precedes the rows' snapshots
		b.setRowStates(i, rowStatesByOutcome[p.Outcome], p.Records...)
	case event.DatabaseTxnAborted:
		b.setRowStates(i, rowRolledBack, p.Records...)
	case event.RecordMarked:
		b.setRowStates(i, rowMarked, p.Record)
	case event.RowWritten:
		b.getOrAddKeyedRow(e.Node, p.Key).addVersion(i, false, p.Value, "")
	case event.StoreOpened:
		b.getOrAddStore(e.Node, p.Store).deleteAllRows(i)
		b.writeStore(i, e.Node, p.Store, p.Entries...)
		if p.HasCheckpoint {
			b.writeStore(i, e.Node, p.Store, newCheckpointEntry(p.Offset))
		}
	case event.StoreWritten:
		b.writeStore(i, e.Node, p.Store, event.StoreEntry{Key: p.Key, Value: p.Value})
		r := b.getOrAddStore(e.Node, p.Store).getOrAddRow(p.Key)
		r.Focus = r.Focus || b.run.Focus.HasRecord(p.Record)
	case event.StoreRestored:
		b.writeStore(i, e.Node, p.Store, p.Entries...)
	case event.StoreWiped:
		b.getOrAddStore(e.Node, p.Store).deleteAllRows(i)
	case event.CheckpointWritten:
		b.writeStore(i, e.Node, p.Store, newCheckpointEntry(p.Offset))
	case event.CheckpointDeleted:
		b.writeStore(i, e.Node, p.Store, event.StoreEntry{Key: checkpointKey})
	case event.TaskStateChanged:
		b.getOrAddTable(e.Node, tasksTitle, "input", "state").getOrAddRow(p.Task).addVersion(i, false, p.State.String())
	}
}

func (b *tableBuilder) applyChange(c sim.Change) {
	switch s := c.Snapshot.(type) {
	case database.TableRow:
		t := b.getOrAddTable(c.Node, s.Key(), "row", "record", "state")
		r := t.getOrAddRow(strconv.FormatInt(s.ID, 10))
		t.Focus, r.Focus, b.rowsByRecord[s.Record] = true, b.run.Focus.HasRecord(s.Record), r
		if r.getLatestCell(1) != rowMarked {
			b.setRowStates(c.Entry, formatRowState(s), s.Record)
		}
	case database.RowLock:
		r := b.getOrAddKeyedRow(c.Node, s.RowKey)
		r.addVersion(c.Entry, s.Holder != "", r.getLatestCell(0), formatRowLock(s))
	case sim.Running:
		if tasks := b.byTitle[[2]string{c.Node, tasksTitle}]; tasks != nil && !s {
			tasks.deleteAllRows(c.Entry)
		}
	}
}

func formatRowState(r database.TableRow) string {
	switch {
	case r.IsCommitted:
		return rowCommitted
	case r.IsRolledBack:
		return rowRolledBack
	default:
		return rowUncommitted
	}
}

func formatRowLock(l database.RowLock) string {
	text := l.Holder
	if l.PreparedName != "" {
		text += ", prepared as " + l.PreparedName
	}
	if l.IsDirty {
		text += fmt.Sprintf(", writing %q", l.PendingValue)
	}
	return text
}
