package sweep

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/txnsim/txnsim/plots"
	"github.com/txnsim/txnsim/sim"
)

// csvFormat is the version of the CSV, and its first column.
const csvFormat = 1

// Results holds the estimates of a sweep and their figure.
type Results struct {
	Name   string
	Rows   []Row
	Figure plots.Figure
	// Kafka lists the simulated releases, grouped by the defects that the points accept.
	Kafka []KafkaReleases
}

// Row is one measure at one point.
type Row struct {
	Panel     int // 1-based
	Measure   Measure
	Series, X string
	plots.Point
	Runs      int
	Samples   int // the number of runs in which the measure had a value
	Undecided int // the number of runs in which the checker left the measured guarantee undecided
}

// newResults builds one panel for each measure of each grid, and one row for each of its points.
func newResults(s *Sweep, points []*point, samplesByPoint []*pointSamples) (*Results, error) {
	r := &Results{Name: s.Name, Figure: plots.Figure{Title: cmp.Or(s.Title, s.Name)}}
	for i := range s.Grids {
		g := &s.Grids[i]
		ticks, _ := g.X.buildTicks() // validateDefinition has rejected invalid labels
		for k, m := range g.Measures {
			panel := plots.Panel{
				Title: cmp.Or(m.Title, m.Name), Subtitle: g.About, Ticks: ticks,
				X: plots.Axis{Label: g.X.Label, Scale: g.X.Scale}, Y: plots.Axis{Label: m.Unit},
			}
			if g.LogY {
				panel.Y.Scale = plots.Log
			}
			for _, series := range g.listSeries() {
				panel.Series = append(panel.Series, plots.Series{Label: g.Series.formatCaption(series)})
			}
			var pointCount, sampleCount int
			areAllZero := true
			for j, p := range points {
				if p.grid != g {
					continue
				}
				samples := samplesByPoint[j]
				series := &panel.Series[pointCount/len(ticks)]
				series.Points = append(series.Points, samples.Estimates[k])
				pointCount++
				sampleCount += samples.Counted[k]
				areAllZero = areAllZero && samples.Estimates[k].Value == 0
				r.Rows = append(r.Rows, Row{
					Panel: len(r.Figure.Panels) + 1, Measure: m, Series: p.series.Label, X: p.x.Label, Point: samples.Estimates[k],
					Runs: samples.Runs, Samples: samples.Counted[k], Undecided: samples.Undecided[k],
				})
			}
			isEmptySum := m.isSum && areAllZero
			if sampleCount == 0 || isEmptySum {
				return nil, addLocation(g.location, fmt.Errorf("measure %s has no value in any run: check that the protocol records it", m.Name))
			}
			r.Figure.Panels = append(r.Figure.Panels, panel)
		}
	}
	r.Figure.Note = formatFootnote(s, r.Rows)
	r.Kafka = groupReleases(points)
	return r, nil
}

// formatCaption returns the legend entry of v, as label=value if both are set.
func (a Axis) formatCaption(v Value) string {
	if a.Label == "" || v.Label == "" {
		return v.Label
	}
	return a.Label + "=" + v.Label
}

// formatFootnote returns the seed, the run counts and the latency model, for the figure's footnote.
func formatFootnote(s *Sweep, rows []Row) string {
	var runs []string
	for _, g := range s.Grids {
		for range g.Measures {
			runs = append(runs, humanize.Comma(int64(g.resolveRunCount())))
			if g.hasEarlyTermination() {
				runs[len(runs)-1] = "up to " + runs[len(runs)-1]
			}
		}
	}
	if len(slices.Compact(slices.Clone(runs))) == 1 {
		runs = runs[:1]
	}
	text := fmt.Sprintf("txnsim, seed %d. Runs for each point: %s. Whiskers are 95%% confidence intervals. ", s.Seed, english.WordSeries(runs, "and"))
	if slices.ContainsFunc(rows, func(r Row) bool { return math.IsInf(r.Value, 1) }) {
		text += "An arrow means that none was found, and starts at the interval's lower end. "
	}
	if slices.ContainsFunc(rows, func(r Row) bool { return r.Undecided > 0 }) {
		text += "The checker left some runs undecided, and the CSV counts them. "
	}
	toMilliseconds := func(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }
	return text + fmt.Sprintf("Times are simulated: a message takes %g to %g ms one way, and 1 in %d up to %g ms more; "+
		"bandwidth is unlimited, and brokers need no time for CPU or disk.", toMilliseconds(sim.MinLatency), toMilliseconds(sim.MaxLatency), sim.TailLatencyOneIn, toMilliseconds(sim.MaxTailLatency))
}

// Save writes NAME.csv, NAME.svg and NAME.png into dir, each atomically, and returns their paths.
func (r *Results) Save(dir string) (paths []string, err error) {
	for _, file := range []struct {
		extension string
		write     func(io.Writer) error
	}{{".csv", r.WriteCSV}, {".svg", r.Figure.WriteSVG}, {".png", r.Figure.WritePNG}} {
		path := filepath.Join(dir, r.Name+file.extension)
		if err := writeFile(path, file.write); err != nil {
			return paths, err
		}
		paths = append(paths, path)
	}
	return paths, nil
}

// WriteCSV writes the rows with five significant digits. An undefined value is an empty cell.
func (r *Results) WriteCSV(w io.Writer) error {
	records := [][]string{{"format", "panel", "measure", "unit", "series", "x", "value", "low", "high", "runs", "samples", "undecided"}}
	for _, row := range r.Rows {
		records = append(records, []string{
			strconv.Itoa(csvFormat), strconv.Itoa(row.Panel), escapeFormula(row.Measure.Name), escapeFormula(row.Measure.Unit), escapeFormula(row.Series), escapeFormula(row.X),
			formatDecimal(row.Value), formatDecimal(row.Low), formatDecimal(row.High), strconv.Itoa(row.Runs), strconv.Itoa(row.Samples), strconv.Itoa(row.Undecided),
		})
	}
	return csv.NewWriter(w).WriteAll(records)
}

// formatDecimal rounds v to five significant digits, with no exponent. NaN and infinities yield "".
func formatDecimal(v float64) string {
	if math.IsNaN(v) || math.IsInf(v, 0) {
		return ""
	}
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(v, 'g', 5, 64), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}

// A spreadsheet that splits at semicolons or tabs starts a cell after each of those too.
var (
	formulaPattern  = regexp.MustCompile(`(^|[;\t\r\n])([\s"]*[-+=@])`)
	negativePattern = regexp.MustCompile(`^-[0-9.]+$`)
)

// escapeFormula prevents a spreadsheet from evaluating text as a formula.
func escapeFormula(text string) string {
	if negativePattern.MatchString(text) {
		return text
	}
	return formulaPattern.ReplaceAllString(text, "$1'$2")
}
