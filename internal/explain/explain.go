// Package explain selects the few trace entries that explain an anomaly.
//
// A Focus holds the anomaly's subjects. Entries that refer to them get a relevance
// by kind, relevance propagates along causal links, and the least relevant entries
// are dropped. Selection reads kinds, subjects and payloads; text is rendered last.
package explain

import (
	"fmt"
	"slices"
	"strings"

	"github.com/txnsim/txnsim/checker"
	"github.com/txnsim/txnsim/internal/engine"
	"github.com/txnsim/txnsim/model/event"
	"github.com/txnsim/txnsim/sim"
	"github.com/txnsim/txnsim/subject"
)

// Line is a trace entry in a story. Its Text may include context that the entry's Text omits.
type Line struct {
	sim.Entry
	Index   int // in the trace
	Repeats int // the number of further occurrences that were merged into it
}

// FormatText returns the text that follows the node's name.
func (l Line) FormatText() string {
	if l.Repeats > 0 {
		return fmt.Sprintf("%s (%d times)", l.Text, l.Repeats+1)
	}
	return l.Text
}

// String returns the line with its time, and a mark if it is a fault.
func (l Line) String() string {
	mark := map[sim.Level]string{sim.Injected: "!", sim.Healed: "~"}[l.Level]
	return fmt.Sprintf("%9.3fs %1s %s %s", l.At.Seconds(), mark, l.Node, l.FormatText())
}

// relevance ranks entries. An entry below relevanceLow is never selected.
type relevance int

const (
	relevanceLow      relevance = 40
	relevanceMedium   relevance = 55
	relevanceHigh     relevance = 70
	relevanceRequired relevance = 80
	relevanceCritical relevance = 90
	relevanceFault    relevance = 100
)

// Past softLineLimit only required lines are kept, and past hardLineLimit only faults.
const (
	softLineLimit = 14
	hardLineLimit = 22
)

type selector struct {
	Focus
	trace       *sim.Trace
	entries     []sim.Entry
	candidates  []int // indexes of the entries that may be selected
	scores      map[int]relevance
	annotations map[int]string  // appended to an entry's text
	senders     map[string]bool // nodes that sent a focused record
	skipsInput  map[int]bool    // offset commits and positions that skip an unprocessed input
}

// Explain returns the fault entries of trace, the entries that refer to a's subjects, and their causes.
func Explain(trace *sim.Trace, h *checker.History, a checker.Anomaly) []Line {
	return NewFocus(trace, h, a).Explain(trace)
}

// Explain returns the story of the focus in trace, which may be from another run.
func (f Focus) Explain(trace *sim.Trace) []Line {
	s := &selector{
		Focus: f, trace: trace, entries: trace.Entries,
		scores: map[int]relevance{}, annotations: map[int]string{}, senders: map[string]bool{}, skipsInput: map[int]bool{},
	}
	replications := findReplications(trace)
	for i := range s.entries {
		e := &s.entries[i]
		isDivergentCopy := f.kind == engine.DivergentLog && replications[i] && f.records.intersects(e.Subjects)
		if (e.Level != sim.Delivery || isDivergentCopy) && !strings.HasPrefix(e.Node, engine.FinalReaderName) {
			s.candidates = append(s.candidates, i)
		}
	}
	s.scoreSubjects()
	s.scoreRows()
	s.scoreStores()
	s.scoreCauses()
	s.scoreContext()
	lines, namedRecords := s.introduceRecords(s.truncateLines(s.mergeRepeats()))
	s.renderLines(lines, namedRecords)
	return lines
}

// raiseScore sets the relevance of entry i to at least score. It ignores a negative i.
func (s *selector) raiseScore(i int, score relevance) {
	if i >= 0 && score > s.scores[i] {
		s.scores[i] = score
	}
}

func selectScoreIf(condition bool, score relevance) relevance {
	if condition {
		return score
	}
	return 0
}

// findCandidateBefore returns the last candidate before index i that matches, or -1.
func (s *selector) findCandidateBefore(i int, matches func(*sim.Entry) bool) int {
	end, _ := slices.BinarySearch(s.candidates, i)
	for _, j := range slices.Backward(s.candidates[:end]) {
		if matches(&s.entries[j]) {
			return j
		}
	}
	return -1
}

// findCandidateAfter returns the first candidate after index i that matches, or -1.
func (s *selector) findCandidateAfter(i int, matches func(*sim.Entry) bool) int {
	start, _ := slices.BinarySearch(s.candidates, i+1)
	for _, j := range s.candidates[start:] {
		if matches(&s.entries[j]) {
			return j
		}
	}
	return -1
}

func hasKind(e *sim.Entry, kinds ...*sim.EventKind) bool { return slices.Contains(kinds, e.Kind) }

// findTransactionID returns the number of the transaction that e refers to, or 0.
func findTransactionID(e *sim.Entry) int64 {
	for _, s := range e.Subjects {
		if s.Type == subject.TypeTransaction {
			return s.Number
		}
	}
	return 0
}

// mergeRepeats merges equal events of one node, if they are adjacent or not required.
func (s *selector) mergeRepeats() (lines []Line) {
	lineByEvent := map[string]int{}
	for _, i := range s.candidates {
		e := &s.entries[i]
		if s.scores[i] < relevanceLow {
			continue
		}
		key := fmt.Sprintf("%s %v %v %+v", e.Node, e.Kind, e.Subjects, e.Payload)
		k, isRepeat := lineByEvent[key]
		isMinor := s.scores[i] < relevanceRequired && !hasKind(e, event.KindLeaderElected, event.KindPartitionOffline)
		if isRepeat && e.Level < sim.Injected && (isMinor || k == len(lines)-1) {
			lines[k].Repeats++
			continue
		}
		lineByEvent[key] = len(lines)
		lines = append(lines, Line{Entry: *e, Index: i})
	}
	return lines
}

// truncateLines drops the least relevant lines. Repeated lines of one node and kind get lower scores.
func (s *selector) truncateLines(lines []Line) []Line {
	type nodeKind struct {
		node string
		kind *sim.EventKind
	}
	counts := map[nodeKind]relevance{}
	for _, l := range lines {
		key := nodeKind{l.Node, l.Kind}
		if s.scores[l.Index] < relevanceRequired {
			s.scores[l.Index] -= min(counts[key], 4) * 6
		} else if counts[key] > 3 && s.scores[l.Index] < relevanceCritical {
			s.scores[l.Index] = relevanceRequired - 1
		}
		counts[key]++
	}
	slices.SortStableFunc(lines, func(a, b Line) int { return int(s.scores[b.Index] - s.scores[a.Index]) })
	for i, l := range lines {
		score := s.scores[l.Index]
		isOverLimit := i >= softLineLimit && score < relevanceRequired || i >= hardLineLimit && score < relevanceFault
		if score < relevanceLow || isOverLimit {
			lines = lines[:i]
			break
		}
	}
	slices.SortFunc(lines, func(a, b Line) int { return a.Index - b.Index })
	return lines
}
