package plots

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
)

// isPlottable reports whether v is finite, and positive if the Y axis is logarithmic.
func (p Panel) isPlottable(v float64) bool {
	return !math.IsNaN(v) && !math.IsInf(v, 0) && (v > 0 || p.Y.Scale != Log)
}

// configureValueAxis sets the range and ticks of the axis for Y. It includes 0, unless its scale is Log.
func (p Panel) configureValueAxis(a *plot.Axis) {
	var values []float64
	for _, s := range p.Series {
		for _, point := range s.Points {
			values = append(values, point.Value, point.Low, point.High)
		}
	}
	values = slices.DeleteFunc(values, func(v float64) bool { return !p.isPlottable(v) })
	if len(values) == 0 {
		values = []float64{1}
	}
	var at []float64
	minValue, maxValue := slices.Min(values), slices.Max(values)
	if p.Y.Scale == Log {
		at = computeLogTicks(minValue, max(maxValue*1.2, minValue*2))
		a.Scale, a.Min, a.Max = plot.LogScale{}, at[0], max(maxValue*1.2, minValue*2)
	} else {
		a.Min, a.Max = min(minValue, 0), max(maxValue, 0)*1.04
		if a.Min == a.Max {
			a.Max = 1
		}
		at = computeLinearTicks(a.Min, a.Max)
	}
	ticks := make(plot.ConstantTicks, len(at))
	for i, v := range at {
		ticks[i] = plot.Tick{Value: v, Label: formatNumber(v, 6)}
	}
	a.Tick.Marker = ticks
}

// computeLinearTicks returns the ticks in [from, to]. The step is 1, 2 or 5 times
// a power of ten, whereas gonum's default may step by 3 or 7.
func computeLinearTicks(from, to float64) (ticks []float64) {
	const maxIntervals = 6.5
	step := math.Pow(10, math.Floor(math.Log10((to-from)/maxIntervals)))
	for i := 0; (to-from)/step > maxIntervals; i++ {
		step *= []float64{2, 2.5, 2}[i%3]
	}
	for i := math.Ceil(from / step); i*step <= to; i++ {
		ticks = append(ticks, i*step+0) // adding 0 turns -0 into 0
	}
	return ticks
}

// computeLogTicks returns the ticks of a log axis up to to, starting at the greatest tick that is at most from.
func computeLogTicks(from, to float64) (ticks []float64) {
	multiples := []float64{1}
	if to/from < 300 {
		multiples = []float64{1, 2, 5}
	}
	for power := math.Floor(math.Log10(from)) - 1; math.Pow(10, power) <= to; power++ {
		for _, m := range multiples {
			if v := m * math.Pow(10, power); v <= from {
				ticks = []float64{v}
			} else if v <= to {
				ticks = append(ticks, v)
			}
		}
	}
	return ticks
}

// computeTickPosition returns the X coordinate of Ticks[tick] in a line chart.
func (p Panel) computeTickPosition(tick int) float64 {
	if p.X.Scale.IsNumeric() {
		return p.Ticks[tick].Value
	}
	return float64(tick)
}

// configurePositionAxis adds a tick for each value of X, and omits labels that would overlap.
func (p Panel) configurePositionAxis(a *plot.Axis, maxWidth vg.Length) {
	ticks := make(plot.ConstantTicks, len(p.Ticks))
	for i, t := range p.Ticks {
		ticks[i] = plot.Tick{Value: p.computeTickPosition(i), Label: fitTextToLine(tickStyle, t.Label, maxWidth/4)}
	}
	slices.SortFunc(ticks, func(a, b plot.Tick) int { return cmp.Compare(a.Value, b.Value) })
	if len(ticks) == 0 {
		return
	}
	first, last := ticks[0].Value, ticks[len(ticks)-1].Value
	if p.X.Scale == Log {
		pad := max(math.Pow(last/first, 0.05), 1.01)
		a.Scale, a.Min, a.Max = plot.LogScale{}, first/pad, last*pad
	} else {
		pad := cmp.Or((last-first)*0.05, max(1, math.Abs(last)))
		a.Min, a.Max = first-pad, last+pad
	}
	previousLabelEnd := vg.Length(math.Inf(-1))
	for i, t := range ticks {
		at, half := vg.Length(a.Norm(t.Value))*(maxWidth-60), tickStyle.Width(t.Label)/2+1
		if at-half < previousLabelEnd {
			ticks[i].Label = ""
		} else {
			previousLabelEnd = at + half
		}
	}
	a.Tick.Marker = ticks
}

// configureCategoryAxis puts the first category at the top.
func (p Panel) configureCategoryAxis(a *plot.Axis, size vg.Point) {
	ticks := make(plot.ConstantTicks, len(p.Ticks))
	maxLineCount := int((size.Y - 44) / vg.Length(max(len(ticks), 1)) / 14)
	for i, t := range p.Ticks {
		ticks[i] = plot.Tick{Value: -float64(i), Label: strings.Join(wrapText(tickStyle, t.Label, size.X*0.42, max(maxLineCount, 1)), "\n") + " "}
	}
	a.Min, a.Max, a.Tick.Length = 0.5-float64(len(ticks)), 0.5, 0
	a.Tick.Marker = ticks
}
