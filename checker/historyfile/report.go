package historyfile

import (
	"cmp"
	"slices"

	"github.com/txnsim/txnsim/checker"
)

// reportFormat is the version of a Report's JSON.
const reportFormat = 1

// The verdicts, with the same values as in a search report.
const (
	verdictOK       = "ok"
	verdictViolated = "violated"
	verdictUnknown  = "unknown"
	// verdictUnchecked is for a guarantee that the file cannot violate. It does not affect Report.Verdict.
	verdictUnchecked = "unchecked"
)

var verdictHeadings = map[string]string{verdictOK: "OK", verdictViolated: "VIOLATED", verdictUnknown: "UNDECIDED"}

// Report is the result of checking a file, as txnsim check prints it.
type Report struct {
	Format int `json:"format"`
	// Valid is true if every checked guarantee holds, and false if one is violated or undecided.
	Valid      bool                         `json:"valid"`
	Verdict    string                       `json:"verdict"` // "ok", "violated" or "unknown"
	Guarantees map[checker.Guarantee]string `json:"guarantees"`
	Anomalies  []Anomaly                    `json:"anomalies"`
	Omitted    map[checker.Kind]int         `json:"omitted,omitempty"` // in excess of checker.MaxPerKind
	Stats      Stats                        `json:"stats"`
	// Incomplete is the reason why the history cannot prove that any guarantee holds, or empty.
	Incomplete string `json:"incomplete,omitempty"`
	// NotOwed is checker.Result.NotOwed.
	NotOwed map[string]int `json:"not_owed,omitempty"`
}

// Anomaly is a checker.Anomaly whose proof is lines of the file.
type Anomaly struct {
	Kind      checker.Kind      `json:"kind"`
	Guarantee checker.Guarantee `json:"guarantee,omitempty"`
	Tolerated bool              `json:"tolerated,omitempty"`
	Text      string            `json:"text"`
	Proof     []Call            `json:"proof"`
}

// Call is the line and description of one call of a history.
type Call struct {
	Line int    `json:"line"`
	Text string `json:"text"`
}

// Stats holds the operation, partition and client counts of a history, as a measure of coverage.
type Stats struct {
	Sends      int `json:"sends"`
	Reads      int `json:"reads"`
	Partitions int `json:"partitions"`
	Clients    int `json:"clients"`
}

// Check checks the file against every guarantee.
func (f *File) Check() *Report {
	h := f.History
	result := checker.CheckAll(h)
	r := &Report{
		Format: reportFormat, Verdict: verdictOK, Guarantees: map[checker.Guarantee]string{}, Anomalies: []Anomaly{}, Omitted: result.Omitted,
		Stats:      Stats{Partitions: len(h.Partitions), Clients: len(h.Clients)},
		Incomplete: describeIncompleteHistory(h), NotOwed: result.NotOwed,
	}
	if r.Incomplete != "" {
		result.Undecided = checker.Guarantees()
	}
	for _, g := range checker.Guarantees() {
		r.Guarantees[g] = verdictOK
	}
	if len(h.Ends) == 0 {
		r.Guarantees[checker.Live] = verdictUnchecked
	}
	for _, g := range result.Undecided {
		r.Guarantees[g] = verdictUnknown
		r.Verdict = verdictUnknown
	}
	for _, g := range result.Violated() {
		r.Guarantees[g] = verdictViolated
		r.Verdict = verdictViolated
	}
	r.Valid = r.Verdict == verdictOK
	for _, a := range result.Anomalies {
		proof := make([]Call, len(a.Ops))
		for i, op := range a.Ops {
			proof[i] = Call{int(f.Lines[op]), h.Describe(op)}
		}
		slices.SortStableFunc(proof, func(a, b Call) int { return cmp.Compare(a.Line, b.Line) })
		r.Anomalies = append(r.Anomalies, Anomaly{a.Kind, a.Guarantee, a.Guarantee == "", a.Text, proof})
	}
	for i := range h.Ops {
		switch h.Ops[i].Kind {
		case checker.Send:
			r.Stats.Sends++
		case checker.Read:
			r.Stats.Reads++
		}
	}
	return r
}
