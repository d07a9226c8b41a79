package sweep

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/checker"
	"github.com/txnsim/txnsim/internal/suggest"
)

// Measure is a quantity that is computed from each run.
type Measure struct {
	Name  string // the identifier in sweep files and in the CSV
	Title string // the panel's title
	Unit  string // the label of its axis
	// Of returns a run's value, or NaN if it has none. It is called concurrently.
	Of        func(*txnsim.Result) float64
	Estimator Estimator
	// Needs is the guarantee whose anomalies Of counts, if any. It is checked
	// even if the scenario does not expect it.
	Needs txnsim.Guarantee

	usesVerdict bool // Of depends on the verdict for the scenario's expected guarantees
	isSum       bool // Of sums measurements, so a misspelt name yields 0 instead of NaN
}

// isUndecided reports whether the checker left a guarantee that m depends on undecided in r.
func (m Measure) isUndecided(r *txnsim.Result) bool {
	isVerdictUnknown := m.usesVerdict && r.Verdict() == txnsim.Unknown
	return isVerdictUnknown || slices.Contains(r.Undecided, m.Needs)
}

// The built-in measures.
var (
	// Violated is the share of runs that violate a guarantee which the scenario expects.
	Violated = Measure{Name: "violated", Title: "Runs with a violation", Unit: "% of runs", Of: measureViolation, Estimator: Percent, usesVerdict: true}
	// RunsToFind is the mean number of runs that a search needs to find a violation.
	RunsToFind = Measure{Name: "runs-to-find", Title: "Runs needed to find a violation", Unit: "runs, on average", Of: measureViolation, Estimator: RunsToFirst, usesVerdict: true}
	// Lost counts the records that were acknowledged and lost, or never processed.
	Lost = newAnomalyMeasure("lost", "Records lost", "records a run", txnsim.NoLoss)
	// Duplicated counts the records that were written twice, and the repeats of an effect.
	Duplicated = newAnomalyMeasure("duplicated", "Records repeated", "records a run", txnsim.NoDuplicates)
	// Reordered counts the positions at which records are out of order.
	Reordered = newAnomalyMeasure("reordered", "Records out of order", "inversions a run", txnsim.Ordered)
	// Torn counts the violations of atomicity, such as a row whose record is missing.
	Torn = newAnomalyMeasure("torn", "Breaches of atomicity", "breaches a run", txnsim.Atomic)
	// AckLatency is the mean time from a send to its acknowledgement.
	AckLatency = Measure{Name: "ack-latency", Title: "Time to acknowledge a record", Unit: "simulated ms", Of: measureAckLatency}
	// ReadDelay is the mean time from a send to the first poll that returns its record.
	ReadDelay = Measure{Name: "read-delay", Title: "Time from send to read", Unit: "simulated ms", Of: measureReadDelay}
	// EndToEndDelay is the mean time from the send of an input to the commit of each final output that derives from it.
	EndToEndDelay = Measure{Name: "end-to-end-delay", Title: "Time from input to committed output", Unit: "simulated ms", Of: measureEndToEndDelay}
	// Blocked is the maximum time for which a transaction held database locks, or a record
	// of a Kafka transaction remained unread.
	Blocked = Measure{Name: "blocked", Title: "Longest time blocked", Unit: "simulated seconds", Of: measureBlockedTime}
	// WriteRate is the number of records acknowledged per second. Transactional records count only if committed.
	WriteRate = Measure{Name: "write-rate", Title: "Records written", Unit: "records a simulated second", Of: measureWriteRate}
	// ProcessRate is the number of records processed per second, between the first and the last Process call.
	ProcessRate = Measure{Name: "process-rate", Title: "Records processed", Unit: "records a simulated second", Of: measureProcessRate}
	// Pause is the maximum send-to-read delay of the records sent to a
	// partition after the first fault, averaged over partitions.
	Pause = Measure{Name: "pause", Title: "Longest pause of a partition", Unit: "simulated seconds", Of: measurePause}
)

var measures = []Measure{Violated, RunsToFind, Lost, Duplicated, Reordered, Torn, AckLatency, ReadDelay, EndToEndDelay, Blocked, WriteRate, ProcessRate, Pause}

// ParseMeasure returns a built-in measure by its name. The names sum:NAME,
// mean:NAME and max:NAME reduce the values recorded with Process.Measure, and
// any:NAME is the share of runs in which the measure NAME is not 0.
func ParseMeasure(name string) (Measure, error) {
	prefix, argument, _ := strings.Cut(strings.TrimSpace(name), ":")
	prefix = strings.ToLower(prefix)
	argument = strings.TrimSpace(argument)
	if reduce, ok := reductions[prefix]; ok && argument != "" {
		return newReducingMeasure(prefix, argument, reduce), nil
	}
	if prefix == "any" && argument != "" {
		m, err := ParseMeasure(argument)
		m.Name = "any:" + m.Name
		m.Unit = "% of runs"
		m.Estimator = Percent
		return m, err
	}
	names := make([]string, len(measures))
	for i, m := range measures {
		names[i] = m.Name
		if m.Name == prefix && argument == "" {
			return m, nil
		}
	}
	return Measure{}, fmt.Errorf("unknown measure %q: %s", name, suggest.FormatChoices(prefix, append(names, "sum:NAME", "mean:NAME", "max:NAME", "any:MEASURE")))
}

var reductions = map[string]func([]float64) float64{"sum": floats.Sum, "mean": computeMean, "max": computeMax}

func computeMean(values []float64) float64 { return stat.Mean(values, nil) }

// computeMax returns NaN if values is empty, which excludes the run from the estimate.
func computeMax(values []float64) float64 {
	if len(values) == 0 {
		return math.NaN()
	}
	return floats.Max(values)
}

// newReducingMeasure returns the measure prefix:name, which applies reduce to a run's measurements called
// name.
func newReducingMeasure(prefix, name string, reduce func([]float64) float64) Measure {
	m := Measure{Name: prefix + ":" + name, Title: name + " (" + prefix + " of a run)", Unit: name, isSum: prefix == "sum"}
	if strings.HasSuffix(name, ".seconds") {
		m.Unit = "simulated seconds"
	}
	m.Of = func(r *txnsim.Result) float64 { return reduce(listMeasurements(r, name)) }
	return m
}

// listMeasurements returns the values that r recorded under name, ignoring case.
func listMeasurements(r *txnsim.Result, name string) (values []float64) {
	for _, measurement := range r.Measurements {
		if strings.EqualFold(measurement.Name, name) {
			values = append(values, measurement.Value)
		}
	}
	return values
}

// measureViolation returns 1 if r violates an expected guarantee, and 0 otherwise.
func measureViolation(r *txnsim.Result) float64 {
	if r.Verdict() == txnsim.Violated {
		return 1
	}
	return 0
}

// newAnomalyMeasure counts the anomalies of g, including those that the checker omitted from its list.
func newAnomalyMeasure(name, title, unit string, g txnsim.Guarantee) Measure {
	return Measure{Name: name, Title: title, Unit: unit, Needs: g, Of: func(r *txnsim.Result) float64 {
		var kinds []checker.Kind
		count := 0
		for _, a := range r.Anomalies {
			if a.Guarantee != g {
				continue
			}
			count++
			if !slices.Contains(kinds, a.Kind) {
				kinds = append(kinds, a.Kind)
				count += r.Omitted[a.Kind]
			}
		}
		return float64(count)
	}}
}

// listRequiredGuarantees returns the guarantees to check for measures. If no measure uses the verdict, the
// list starts with Live, which is cheap to check, because an empty list would enable every guarantee.
func listRequiredGuarantees(expected []txnsim.Guarantee, measures []Measure) (guarantees []txnsim.Guarantee, err error) {
	verdictIndex := slices.IndexFunc(measures, func(m Measure) bool { return m.usesVerdict })
	guarantees = []txnsim.Guarantee{txnsim.Live}
	if verdictIndex >= 0 {
		if len(expected) == 0 {
			return nil, nil
		}
		guarantees, err = txnsim.ParseGuarantees(expected...)
		if err != nil {
			return nil, err
		}
	}
	for _, m := range measures {
		if m.Needs == "" || slices.Contains(guarantees, m.Needs) {
			continue
		}
		if verdictIndex >= 0 {
			return nil, fmt.Errorf("measure %s requires %s, which the scenario does not expect, and checking it would change measure %s: use separate grids",
				m.Name, m.Needs, measures[verdictIndex].Name)
		}
		guarantees = append(guarantees, m.Needs)
	}
	return guarantees, nil
}
