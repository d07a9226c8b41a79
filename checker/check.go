// Package checker checks a history of Kafka client calls against delivery guarantees.
package checker

import (
	"cmp"
	"slices"

	"github.com/txnsim/txnsim/subject"
)

// Guarantee is a correctness property that a history satisfies or violates.
type Guarantee string

// The values of Guarantee.
const (
	NoLoss       Guarantee = "no-loss"
	NoDuplicates Guarantee = "no-duplicates"
	Ordered      Guarantee = "ordered"
	Atomic       Guarantee = "atomic"
	Linearizable Guarantee = "linearizable"
	Live         Guarantee = "live"
)

// tolerated is the Guarantee of an anomaly that violates none.
const tolerated Guarantee = ""

// Guarantees returns every guarantee, in report order.
func Guarantees() []Guarantee {
	return []Guarantee{NoLoss, NoDuplicates, Ordered, Atomic, Linearizable, Live}
}

// Anomaly is one violation of a guarantee in a history.
type Anomaly struct {
	Kind      Kind
	Guarantee Guarantee // empty if the anomaly violates no guarantee
	Text      string    // one sentence that names the record
	Ops       []int     // indexes into History.Ops of the calls that prove it
	// Subjects are the entities that the anomaly refers to. They may be empty for a failed invariant.
	Subjects []subject.Subject
}

// MaxPerKind is the maximum number of anomalies of one kind and guarantee in a Result.
const MaxPerKind = 10

// Result is the outcome of checking one history.
type Result struct {
	Anomalies []Anomaly    // root causes first
	Undecided []Guarantee  // neither proven violated nor fully checked
	Omitted   map[Kind]int // count of anomalies beyond MaxPerKind
	// NotOwed counts, for each group, the visible records that it gave no effect
	// because they predate its GroupStart. It is set only if NoLoss is checked.
	NotOwed map[string]int
}

// Violated returns the guarantees that have an anomaly, in report order.
func (r Result) Violated() []Guarantee {
	var violated []Guarantee
	for _, g := range Guarantees() {
		if slices.ContainsFunc(r.Anomalies, func(a Anomaly) bool { return a.Guarantee == g }) {
			violated = append(violated, g)
		}
	}
	return violated
}

// Check checks h against the given guarantees and does no work for the others. Every ID in h
// must be in range.
func Check(h *History, guarantees ...Guarantee) Result {
	c := checkerPool.Get().(*checker)
	defer c.releaseBuffers()
	c.History = h
	c.enabledGuarantees = append(c.enabledGuarantees, guarantees...)
	if c.isEnabled(Live) {
		c.checkLiveness()
	}
	if slices.ContainsFunc(guarantees, func(g Guarantee) bool { return g != Live }) {
		c.buildIndex()
		c.resolveOutcomes()
		c.checkEffects()
	}
	if c.isEnabled(NoLoss) {
		c.checkLoss()
	}
	if c.isEnabled(NoDuplicates) {
		c.checkDuplicates()
	}
	if c.isEnabled(Ordered) {
		c.checkSendOrder()
		c.checkReadOrder()
	}
	if c.isEnabled(Atomic) {
		c.checkDirtyReads()
		c.checkTornTransactions()
		c.checkAtomicSets()
		c.checkZombieCommits()
		c.checkCycles()
	}
	if c.isEnabled(Linearizable) {
		c.checkLogs()
	}
	if c.Truncation != nil {
		// Offsets are not checked: any fetch may have returned a commit that the truncated history omits.
		c.undecided = Guarantees()
	} else if c.isEnabled(Atomic) || c.isEnabled(Linearizable) {
		c.checkOffsets()
	}
	return c.buildResult()
}

// CheckAll checks h against every guarantee, and also lists the anomalies that Kafka's
// contract tolerates. Nearly every history has some, so Check omits them.
func CheckAll(h *History) Result {
	return Check(h, append(Guarantees(), tolerated)...)
}

// checker holds the state of one Check.
type checker struct {
	*History
	index
	scratch
	enabledGuarantees []Guarantee
	undecided         []Guarantee
	anomalyCounts     map[anomalyClass]int
	result            Result
}

// anomalyClass is the unit to which MaxPerKind applies.
type anomalyClass struct {
	kind      Kind
	guarantee Guarantee
}

func (c *checker) isEnabled(g Guarantee) bool { return slices.Contains(c.enabledGuarantees, g) }

// markGuaranteeUndecided records that the history neither proves nor disproves g.
func (c *checker) markGuaranteeUndecided(g Guarantee) {
	if !slices.Contains(c.undecided, g) {
		c.undecided = append(c.undecided, g)
	}
}

// isAtReportLimit reports whether further anomalies of kind and g will only be counted.
func (c *checker) isAtReportLimit(kind Kind, g Guarantee) bool {
	return c.anomalyCounts[anomalyClass{kind, g}] >= MaxPerKind
}

// reportAnomaly adds an anomaly if g is enabled. It calls formatText only for one within
// MaxPerKind, and ignores the elements of ops that are none.
func (c *checker) reportAnomaly(kind Kind, g Guarantee, formatText func() string, ops ...opID) {
	if !c.isEnabled(g) {
		return
	}
	if c.anomalyCounts == nil {
		c.anomalyCounts = map[anomalyClass]int{}
	}
	if c.isAtReportLimit(kind, g) {
		if c.result.Omitted == nil {
			c.result.Omitted = map[Kind]int{}
		}
		c.result.Omitted[kind]++
		return
	}
	c.anomalyCounts[anomalyClass{kind, g}]++
	var proof []int
	for _, op := range ops {
		if op != none {
			proof = append(proof, int(op))
		}
	}
	slices.Sort(proof)
	proof = slices.Compact(proof)
	c.result.Anomalies = append(c.result.Anomalies, Anomaly{Kind: kind, Guarantee: g, Text: formatText(), Ops: proof, Subjects: c.collectSubjects(proof)})
}

// buildResult sorts the anomalies, causes first and tolerated ones last, and lists the enabled
// guarantees that are undecided and not violated.
func (c *checker) buildResult() Result {
	if len(c.result.Anomalies) > 1 {
		kinds := Kinds()
		getRank := func(a Anomaly) int {
			if a.Guarantee == tolerated {
				return len(kinds) + slices.Index(kinds, a.Kind)
			}
			return slices.Index(kinds, a.Kind)
		}
		slices.SortStableFunc(c.result.Anomalies, func(a, b Anomaly) int { return cmp.Compare(getRank(a), getRank(b)) })
	}
	violated := c.result.Violated()
	for _, g := range Guarantees() {
		if c.isEnabled(g) && slices.Contains(c.undecided, g) && !slices.Contains(violated, g) {
			c.result.Undecided = append(c.result.Undecided, g)
		}
	}
	return c.result
}
