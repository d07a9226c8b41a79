// Package plots draws estimates and their confidence intervals as figures the
// width of a slide, in SVG and PNG.
package plots

import (
	"image/color"
	"io"
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
)

// Figure is a grid of panels with a title. Its strings are drawn literally, with no markup.
type Figure struct {
	Title  string
	Panels []Panel
	Note   string // the footnote
}

// Panel is one chart: a quantity Y against X, for each series.
type Panel struct {
	Title, Subtitle string
	X, Y            Axis
	Ticks           []Tick // the values of X
	Series          []Series
}

// Axis is a label, with its unit, and a scale.
type Axis struct {
	Label string
	Scale Scale
}

// Scale maps values to positions on an axis. A Y axis is Linear unless it is Log.
type Scale string

// The scales. An X scale of Categories, Ranked or "" selects a bar chart, and the others select a line chart.
const (
	Categories Scale = "categories"
	Ranked     Scale = "ranked"  // categories, sorted by the first series
	Ordinal    Scale = "ordinal" // evenly spaced values, such as versions
	Linear     Scale = "linear"
	Log        Scale = "log"
)

// IsNumeric reports whether the scale uses Tick.Value.
func (s Scale) IsNumeric() bool { return s == Linear || s == Log }

// Tick is one value of X. On a Log scale its Value must be above 0.
type Tick struct {
	Label string
	Value float64
}

// Series has one point for each tick of its panel.
type Series struct {
	Label  string
	Points []Point
}

// Point is an estimate and its confidence interval. If Value is NaN nothing is
// drawn. If it is +Inf the point is censored: only Low is known.
type Point struct{ Value, Low, High float64 }

// MaxSeries is the number of distinct series styles (colour and marker).
const MaxSeries = len(palette)

const (
	width  vg.Length = 960
	margin vg.Length = 24
	gutter vg.Length = 32
	pngDPI           = 144 // 1920 pixels across
)

// WritePNG writes the figure 1920 pixels wide.
func (f Figure) WritePNG(w io.Writer) error {
	page := f.buildLayout()
	canvas := vgimg.NewWith(vgimg.UseWH(width, page.height), vgimg.UseDPI(pngDPI))
	page.draw(draw.New(canvas))
	_, err := vgimg.PngCanvas{Canvas: canvas}.WriteTo(w)
	return err
}

func (f Figure) buildLayout() block {
	const inner = width - 2*margin
	parts := []block{newSpacer(margin - 6), layOutParagraph(titleStyle, f.Title, inner), newSpacer(6)}
	hasSharedLegend := len(f.Panels) > 1 && !slices.ContainsFunc(f.Panels, func(p Panel) bool {
		return !slices.EqualFunc(p.Series, f.Panels[0].Series, func(a, b Series) bool { return a.Label == b.Label }) ||
			p.isBarChart() != f.Panels[0].isBarChart()
	})
	if hasSharedLegend {
		parts = append(parts, f.Panels[0].layOutLegend(inner))
	}
	columns := 2
	if len(f.Panels)%3 == 0 {
		columns = 3
	}
	var minHeight vg.Length = 340 // fills a 16:9 slide
	if len(f.Panels) > columns {
		minHeight = 200
	}
	for row := range slices.Chunk(f.Panels, columns) {
		parts = append(parts, newSpacer(10), layOutPanelRow(row, inner, minHeight, !hasSharedLegend))
	}
	page := stackBlocks(append(parts, newSpacer(12), layOutParagraph(noteStyle, f.Note, inner), newSpacer(margin-8))...)
	return block{page.height, func(c draw.Canvas) {
		c.SetColor(color.White)
		c.Fill(c.Path())
		page.draw(draw.Crop(c, margin, -margin, 0, 0))
	}}
}

// layOutPanelRow places panels side by side, with their charts vertically aligned.
func layOutPanelRow(panels []Panel, total, minHeight vg.Length, withLegends bool) block {
	panelWidth := (total+gutter)/vg.Length(len(panels)) - gutter
	headers, headerHeight, chartHeight := make([]block, len(panels)), vg.Length(0), vg.Length(0)
	for i, p := range panels {
		headers[i] = stackBlocks(layOutParagraph(headingStyle, p.Title, panelWidth), layOutParagraph(subtitleStyle, p.Subtitle, panelWidth), newSpacer(4))
		if withLegends {
			headers[i] = stackBlocks(headers[i], p.layOutLegend(panelWidth))
		}
		headerHeight, chartHeight = max(headerHeight, headers[i].height+6), max(chartHeight, p.computeChartHeight(minHeight))
	}
	return block{headerHeight + chartHeight, func(c draw.Canvas) {
		for i, p := range panels {
			left := vg.Length(i) * (panelWidth + gutter)
			cell := draw.Crop(c, left, left+panelWidth-total, 0, 0)
			headers[i].draw(cell)
			p.sortCategories().drawChart(draw.Crop(cell, 0, 0, 0, -headerHeight))
		}
	}}
}
