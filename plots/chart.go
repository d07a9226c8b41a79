package plots

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

func (p Panel) isBarChart() bool {
	return p.X.Scale == Categories || p.X.Scale == Ranked || p.X.Scale == ""
}

// sortCategories returns the panel with its categories in the order in which they are drawn.
func (p Panel) sortCategories() Panel {
	if p.X.Scale != Ranked || len(p.Series) == 0 {
		return p
	}
	order := make([]int, len(p.Ticks))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(p.Series[0].Points[a].Value, p.Series[0].Points[b].Value) })
	p.Ticks, p.Series = permuteSlice(p.Ticks, order), slices.Clone(p.Series)
	for i, s := range p.Series {
		p.Series[i].Points = permuteSlice(s.Points, order)
	}
	return p
}

func permuteSlice[T any](from []T, order []int) (permuted []T) {
	for _, i := range order {
		permuted = append(permuted, from[i])
	}
	return permuted
}

// computeChartHeight returns the height of the chart: minHeight for lines, and enough for every row of bars.
func (p Panel) computeChartHeight(minHeight vg.Length) vg.Length {
	if p.isBarChart() {
		return max(minHeight*0.7, 44+vg.Length(len(p.Ticks))*(barThickness*vg.Length(len(p.Series))+5))
	}
	return minHeight
}

// drawChart draws the axis labels itself, because gonum leaves a gap beside
// a label on a log scale.
func (p Panel) drawChart(c draw.Canvas) {
	const axisLabelHeight = 22
	size := c.Size()
	chart, grid := plot.New(), &plotter.Grid{}
	chart.BackgroundColor = nil
	for _, a := range []*plot.Axis{&chart.X, &chart.Y} {
		a.Tick.Label.Font, a.Tick.Label.Color = tickStyle.Font, textColor
		a.Color, a.Tick.Color, a.Tick.Length, a.Padding = secondaryColor, secondaryColor, 4, 0
	}
	xLabel, yLabel := p.X.Label, p.Y.Label
	if p.isBarChart() {
		xLabel, yLabel = yLabel, xLabel
		grid.Vertical = draw.LineStyle{Color: gridColor, Width: 0.7}
		chart.Add(grid, barPlotter(p))
		p.configureValueAxis(&chart.X)
		p.configureCategoryAxis(&chart.Y, size)
	} else {
		grid.Horizontal, chart.X.Padding = draw.LineStyle{Color: gridColor, Width: 0.7}, 7
		chart.Add(grid, linePlotter(p))
		p.configureValueAxis(&chart.Y)
		p.configurePositionAxis(&chart.X, size.X)
	}
	inner := draw.Crop(c, 0, 0, axisLabelHeight, 0)
	if yLabel != "" {
		inner.Min.X += axisLabelHeight
	}
	chart.Draw(inner)

	data, style := chart.DataCanvas(inner), labelStyle
	style.XAlign = text.XCenter
	c.FillText(style, vg.Point{X: data.Center().X, Y: c.Min.Y + 3}, fitTextToLine(style, xLabel, data.Size().X))
	style.Rotation, style.YAlign = math.Pi/2, text.YTop
	c.FillText(style, vg.Point{X: c.Min.X, Y: data.Center().Y}, fitTextToLine(style, yLabel, size.Y))
}
