package timeline

import (
	"slices"

	"github.com/txnsim/txnsim/sim"
)

// row is an entry of the trace that is drawn.
type row struct {
	*sim.Entry
	index        int
	label        string // a message's detail, or the text after the node's name
	omittedCount int    // the number of entries omitted before this row
}

// noMark is the entry index that means that there is no divergence to mark.
const noMark = -1

func newRow(r *Run, i int) row {
	e := &r.Trace.Entries[i]
	if e.Level == sim.Delivery {
		return row{Entry: e, index: i, label: e.Detail}
	}
	return row{Entry: e, index: i, label: e.Text}
}

// selectStoryRows returns the rows of the story, of the messages that caused its entries, and of the
// entry at index mark.
func selectStoryRows(r *Run, mark int) (rows []row) {
	for _, l := range r.Story {
		storyRow := newRow(r, l.Index)
		if l.Level != sim.Delivery {
			storyRow.label = l.FormatText()
		}
		rows = append(rows, storyRow)
	}
	for _, i := range r.Focus.SelectMessages(r.Trace, r.Story) {
		m := newRow(r, i)
		m.label = r.Focus.Render(m.Payload.(sim.MessageDelivered).Summary.Detail)
		rows = append(rows, m)
	}
	if mark != noMark && mark < len(r.Trace.Entries) {
		marked := newRow(r, mark)
		marked.label = r.Focus.Render(marked.Payload.Describe())
		rows = append(rows, marked)
	}
	slices.SortStableFunc(rows, func(a, b row) int { return a.index - b.index })
	return slices.CompactFunc(rows, func(a, b row) bool { return a.index == b.index })
}

// maxRows keeps a diagram within the height that browsers can scroll.
const maxRows = 250_000

// selectAllRows returns a row for every entry, except idle messages that changed no state.
func selectAllRows(r *Run, mark int) (rows []row) {
	changes, omittedCount := r.Trace.Changes, 0
	for i := range r.Trace.Entries {
		changed := false
		for ; len(changes) > 0 && changes[0].Entry <= i; changes = changes[1:] {
			changed = true
		}
		if e := &r.Trace.Entries[i]; e.Idle && e.Fault == 0 && !changed && i != mark {
			omittedCount++
			continue
		}
		next := newRow(r, i)
		next.omittedCount, omittedCount = omittedCount, 0
		rows = append(rows, next)
	}
	if len(rows) <= maxRows {
		return rows
	}
	end := maxRows
	if len(r.Story) > 0 {
		last, _ := slices.BinarySearchFunc(rows, r.Story[len(r.Story)-1].Index, func(r row, i int) int { return r.index - i })
		end = min(max(end, last+maxRows/10), len(rows))
	}
	return rows[end-maxRows : end]
}
