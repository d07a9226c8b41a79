package timeline

import (
	"fmt"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/txnsim/txnsim/sim"
)

// The geometry, in pixels. Time increases downwards, with one row for each event, and is not to scale.
const (
	minSingleWidth   = 880
	minComparedWidth = 680 // of each of two runs
	gutter           = 76  // the width of the timestamp column
	margin           = 14
	laneWidth        = 104 // the minimum
	lineHeight       = 17
	sliceHeight      = 3000
)

const (
	minBreakDuration   = time.Second           // a gap of this duration is drawn as a break
	slowMessageLatency = 50 * time.Millisecond // a message with this latency is drawn from its send time
)

// diagram holds the shapes, lanes and steps for the selected rows of a run.
type diagram struct {
	canvas
	run           *Run
	width, height int
	lanes         []*lane
	byName        map[string]*lane
	rows          []row
	steps         []step // one for each row, and one for the verdict
	anchors       []int  // the y coordinate at which each row intersects its lane
}

// step is a position of the page's cursor.
type step struct {
	Entry   int     `json:"entry"`
	At      float64 `json:"at"` // in seconds
	Top     int     `json:"top"`
	Height  int     `json:"height"`
	Left    int     `json:"left"` // of its label
	Width   int     `json:"width"`
	Text    string  `json:"text"`
	Kind    string  `json:"kind"`
	Node    string  `json:"node"`
	Records []int64 `json:"records,omitempty"`

	// Only a message has these fields.
	From    string  `json:"from,omitempty"`
	Message string  `json:"message,omitempty"`
	Sent    float64 `json:"sent,omitempty"` // in seconds
}

// newStep returns the step of r, without its bounds.
func newStep(r row) step {
	s := step{Entry: r.index, At: r.At.Seconds(), Node: r.Node, Kind: classifyRow(r), Records: listRecordIDs(r.Entry)}
	text := r.label
	if r.Level == sim.Delivery {
		text, s.From, s.Message, s.Sent = r.Text, r.From, r.Message, r.Sent.Seconds()
	}
	s.Text = truncateUserText(r.Node + " " + text)
	return s
}

// classifyRow returns the CSS class of r.
func classifyRow(r row) string {
	if r.Reply {
		return "reply"
	}
	return [...]string{sim.Delivery: "request", sim.Step: "step", sim.Notable: "notable", sim.Injected: "fault", sim.Healed: "healed"}[r.Level]
}

type diagramOptions struct {
	mark     int // the index of the entry at which two runs diverge, or noMark
	minWidth int
	hasRoles bool
}

func drawDiagram(r *Run, rows []row, options diagramOptions) *diagram {
	d := &diagram{run: r, rows: rows, lanes: buildLanes(r, rows), byName: map[string]*lane{}, height: 8}
	if options.hasRoles {
		labelRoles(r, d.lanes)
	}
	d.width = max(options.minWidth, gutter+margin+laneWidth*len(d.lanes))
	for i, l := range d.lanes {
		l.x = gutter + (2*i+1)*(d.width-gutter-margin)/(2*len(d.lanes))
		d.byName[l.name] = l
	}
	for k, row := range rows {
		if k > 0 && row.At-rows[k-1].At >= minBreakDuration {
			d.drawBreak(row.At-rows[k-1].At, row.omittedCount)
		}
		if row.index == options.mark {
			d.height += lineHeight
		}
		s := newStep(row)
		s.Top = d.height
		if row.Level == sim.Delivery {
			s.Left, s.Width = d.drawMessage(row)
		} else {
			s.Left, s.Width = d.drawNote(row)
		}
		s.Height = d.height - s.Top
		if y := d.anchors[k]; k == 0 || formatTime(row.At) != formatTime(rows[k-1].At) {
			d.drawText(gutter-margin, y+4, "time", formatTime(row.At))
		}
		if row.index == options.mark {
			d.drawDivergence(s.Top)
		}
		d.steps = append(d.steps, s)
	}
	d.height += 8
	d.drawFaults()
	for _, l := range d.lanes {
		d.drawPath(lines, 0, d.height, "lane", fmt.Sprintf("M%d 0V%d", l.x, d.height))
	}
	if options.mark == len(r.Trace.Entries) {
		d.height += lineHeight + 4
		d.drawDivergence(d.height - 4)
	}
	d.drawVerdict()
	return d
}

// drawDivergence highlights the diagram from top to its current end, under a label.
func (d *diagram) drawDivergence(top int) {
	d.drawRect(backgroundLayer, 0, top-lineHeight, d.width, d.height-top+lineHeight, 0, "differs")
	d.drawText(margin, top-3, "differs-label", "the outcomes diverge")
}

func formatTime(t time.Duration) string { return fmt.Sprintf("%.3fs", t.Seconds()) }

func (d *diagram) drawBreak(gap time.Duration, omittedCount int) {
	content, y := sim.FormatDuration(gap)+" later", d.height+16
	if omittedCount > 0 {
		content += ", after " + humanize.Comma(int64(omittedCount)) + " heartbeats and empty fetches"
	}
	d.drawPath(lines, y, y, "break", fmt.Sprintf("M%d %dH%d", margin, y, d.width-margin))
	d.drawRect(foregroundLayer, margin-2, y-9, measureText(content, 12)+12, 18, 0, "paper")
	d.drawPrefixedText(margin, y+4, "later", "", content, measureText(content, 12))
	d.height += 32
}

// chooseNoteSide returns the side of l for a note, 1 for right or -1 for left, and the width that is
// available there.
func (d *diagram) chooseNoteSide(l *lane, requiredWidth int) (side, availableWidth int) {
	const gap = 14
	right, left := d.width-margin-l.x-gap, l.x-d.lanes[0].x-2*gap // avoids the first lane's slow messages
	if right >= requiredWidth || right >= left {
		return 1, right
	}
	return -1, left
}

// drawNote returns the horizontal bounds of the note.
func (d *diagram) drawNote(r row) (left, width int) {
	const size, padding, gap = 13, 9, 14
	l := d.byName[r.Node]
	class := classifyRow(r)
	text, bold := truncateUserText(r.Node+" "+r.label), measureText(r.Node, size)/12
	side, availableWidth := d.chooseNoteSide(l, measureText(text, size)+bold+2*padding)
	texts, width := wrapText(text, size, availableWidth-2*padding-bold)
	width, height := width+bold+2*padding, len(texts)*lineHeight+7
	top, x := d.height+3, l.x+gap
	if side < 0 {
		x = l.x - gap - width
	}
	y := top + 12
	d.drawPath(arrows, y, y, "stem "+class, fmt.Sprintf("M%d %dh%d", l.x, y, side*gap))
	d.drawRect(foregroundLayer, x, top, width, height, 6, "note "+class)
	d.drawDot(l.x, y, class)
	for i, line := range texts {
		name := ""
		if rest, ok := strings.CutPrefix(line, r.Node); ok && i == 0 {
			name, line = r.Node, rest
		}
		d.drawPrefixedText(x+padding, y+4+i*lineHeight, "words", name, line, measureText(name+line, size)+measureText(name, size)/12)
	}
	d.anchors, d.height = append(d.anchors, y), d.height+height+6
	return x, width
}

// drawMessage returns the horizontal bounds of the label.
func (d *diagram) drawMessage(r row) (left, width int) {
	const size = 12
	from, to, y := d.byName[r.From], d.byName[r.Node], d.height+23
	name, class := r.Message, classifyRow(r)
	if r.Reply {
		name += " reply"
	}
	content, direction, start := r.label, 1, fmt.Sprintf("M%d %d", from.x, y)
	if to.x <= from.x {
		direction = -1
	}
	top := y
	if latency := r.At - r.Sent; latency >= slowMessageLatency || r.Fault != 0 {
		// The path is vertical next to the sender's lane, opposite the notes, and then horizontal.
		side, _ := d.chooseNoteSide(from, d.width)
		top, class = d.findDepartureY(r, y), "late"
		start = fmt.Sprintf("M%d %dq%d 0 %[3]d 8V%dq0 8 %d 8", from.x, top, -side*(13+7*from.allocateTrack(top, y)), y-8, direction*8)
		content = strings.TrimSpace(content + " (sent " + sim.FormatDuration(latency) + " ago)")
	}
	if from == to {
		start = fmt.Sprintf("M%d %dh16q6 0 6 6t-6 6", from.x, y-12)
	}
	d.drawPath(arrows, min(top, y-12), y+5, "arrow "+class, fmt.Sprintf("%sH%d", start, to.x-direction*7))
	d.drawPath(arrows, y-5, y+5, "tip "+class, fmt.Sprintf("M%d %dl%d -4.5v9z", to.x, y, -direction*9))

	if content != "" {
		content = " " + truncateTextToWidth(content, size, d.width-gutter-margin-measureText(name, size+1)-12)
	}
	width = measureText(name, size+1) + measureText(content, size)
	x := (from.x + to.x - width) / 2
	if from == to {
		x = from.x + 28
	}
	if class == "late" && direction > 0 {
		x = max(x, from.x+8)
	}
	x = max(gutter, min(x, d.width-margin-width))
	d.drawRect(foregroundLayer, x-3, y-19, width+6, 15, 3, "paper")
	d.drawPrefixedText(x, y-7, "label "+class, name, content, width)
	d.anchors, d.height = append(d.anchors, y), d.height+31
	return x, width
}

// findDepartureY returns the y coordinate of a slow message's send time.
func (d *diagram) findDepartureY(r row, arrival int) int {
	drawn := d.rows[:len(d.anchors)]
	k := sort.Search(len(drawn), func(k int) bool { return drawn[k].At > r.Sent })
	for j := k - 1; j >= 0 && drawn[j].At == r.Sent && r.Fault != 0; j-- {
		if drawn[j].Level == sim.Injected && drawn[j].Fault == r.Fault {
			return d.anchors[j]
		}
	}
	if k == 0 {
		return 2
	}
	return min(d.steps[k-1].Top+d.steps[k-1].Height, arrival-16)
}

// drawFaults draws a bar on a node's lane for the duration of each fault.
func (d *diagram) drawFaults() {
	entries := d.run.Trace.Entries
	for k, r := range d.rows {
		if r.Level != sim.Injected || r.Fault < 1 || r.Fault > len(d.run.Faults) {
			continue
		}
		kind, bottom := d.run.Faults[r.Fault-1].Kind, d.height
		if !kind.HasDuration() || kind == sim.Hold && slices.ContainsFunc(d.rows[k:], func(m row) bool { return m.Level == sim.Delivery && m.Fault == r.Fault }) {
			continue // the held message's arrow represents the fault
		}
		if end := slices.IndexFunc(entries, func(e sim.Entry) bool { return e.Level == sim.Healed && e.Fault == r.Fault }); end >= 0 {
			switch next, drawn := slices.BinarySearchFunc(d.rows, end, func(r row, i int) int { return r.index - i }); {
			case drawn:
				bottom = d.anchors[next]
			case next < len(d.rows):
				bottom = (d.steps[next-1].Top + d.steps[next-1].Height + d.steps[next].Top) / 2
			}
		}
		class := "hurt"
		if descriptor := kind.Descriptor(); descriptor.StopsProgram || descriptor.SuspendsProgram {
			class = "down"
		}
		d.drawRect(bars, d.byName[r.Node].x-5, d.anchors[k], 10, bottom-d.anchors[k], 5, class)
	}
}

// drawVerdict appends the checker's verdict to the diagram.
func (d *diagram) drawVerdict() {
	const size, padding = 14, 14
	r, top, class := d.run, d.height, "kept"
	if r.Violated {
		class = "broken"
	}
	texts, _ := wrapText(truncateUserText(r.Text), size, d.width-2*margin-2*padding)
	height := 38 + 20*len(texts)
	d.drawRect(foregroundLayer, margin, top, d.width-2*margin, height, 8, "verdict "+class)
	d.drawText(margin+padding, top+23, "headline "+class, r.Verdict)
	for i, line := range texts {
		d.drawPrefixedText(margin+padding, top+44+20*i, "sentence", "", line, measureText(line, size))
	}
	d.height += height + margin
	end := step{Entry: len(r.Trace.Entries), Top: top - 4, Height: height + 8, Kind: "verdict", Text: "The run has ended: " + r.Verdict}
	if end.Entry > 0 {
		end.At = r.Trace.Entries[end.Entry-1].At.Seconds()
	}
	d.steps = append(d.steps, end)
}
