package plots

import (
	"image/color"
	"math"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

func (p Point) isCensored() bool { return math.IsInf(p.Value, 1) }

// selectPlottedValue returns Value, or Low for a censored point.
func (p Point) selectPlottedValue() float64 {
	if p.isCensored() {
		return p.Low
	}
	return p.Value
}

// drawWhisker draws an interval, with a cap across each end.
func drawWhisker(c draw.Canvas, colour color.Color, from, to, halfCap vg.Point) {
	if d := to.Sub(from); d.Dot(d) > 4 {
		c.StrokeLines(draw.LineStyle{Color: colour, Width: 0.9},
			[]vg.Point{from, to}, []vg.Point{from.Sub(halfCap), from.Add(halfCap)}, []vg.Point{to.Sub(halfCap), to.Add(halfCap)})
	}
}

// drawArrow draws a censored point as an arrow from its lower bound.
func drawArrow(c draw.Canvas, colour color.Color, from, direction vg.Point) {
	tip, halfCap := from.Add(direction), vg.Point{X: direction.Y, Y: direction.X}.Scale(0.22)
	headBase := from.Add(direction.Scale(0.6))
	c.StrokeLines(draw.LineStyle{Color: colour, Width: 1.5},
		[]vg.Point{from.Sub(halfCap), from.Add(halfCap)}, []vg.Point{from, tip}, []vg.Point{headBase.Sub(halfCap), tip, headBase.Add(halfCap)})
}

const arrowLength vg.Length = 18

// clampValueToAxis clamps v to the range of a, since a log scale may exclude an end of an interval.
func clampValueToAxis(a plot.Axis, v float64) float64 { return min(max(v, a.Min), a.Max) }

// linePlotter draws a panel's series against a numeric or ordinal X.
type linePlotter Panel

func (l linePlotter) Plot(c draw.Canvas, chart *plot.Plot) {
	p := Panel(l)
	x, y := chart.Transforms(&c)
	for i, s := range p.Series {
		// Offset each series horizontally, so that equal points do not overlap.
		style, xOffset := getSeriesStyle(i), 3*(vg.Length(i)-vg.Length(len(p.Series)-1)/2)
		paths := [][]vg.Point{nil}
		for tick, point := range s.Points {
			toCanvasPoint := func(v float64) vg.Point {
				return vg.Point{X: x(p.computeTickPosition(tick)) + xOffset, Y: y(clampValueToAxis(chart.Y, v))}
			}
			if !p.isPlottable(point.Value) {
				paths = append(paths, nil)
				if p.isPlottable(point.selectPlottedValue()) {
					drawArrow(c, style.colour, toCanvasPoint(point.Low), vg.Point{Y: arrowLength})
				}
				continue
			}
			if !math.IsNaN(point.Low + point.High) {
				drawWhisker(c, style.colour, toCanvasPoint(point.Low), toCanvasPoint(point.High), vg.Point{X: 3})
			}
			style.drawMarker(c, toCanvasPoint(point.Value))
			paths[len(paths)-1] = append(paths[len(paths)-1], toCanvasPoint(point.Value))
		}
		c.StrokeLines(style.buildLineStyle(), paths...)
	}
}

// barPlotter draws a row for each category, with a value label. On a log scale
// a bar has no origin, so it draws a marker instead.
type barPlotter Panel

const barThickness vg.Length = 13

func (b barPlotter) Plot(c draw.Canvas, chart *plot.Plot) {
	p := Panel(b)
	x, y := chart.Transforms(&c)
	thickness := min((y(1)-y(0))*0.8/vg.Length(len(p.Series)), 26)
	style := valueStyle
	style.YAlign = text.YCenter
	for i, s := range p.Series {
		for tick, point := range s.Points {
			middle := y(-float64(tick)) - thickness*(vg.Length(i)-vg.Length(len(p.Series)-1)/2)
			toCanvasPoint := func(v float64) vg.Point { return vg.Point{X: x(clampValueToAxis(chart.X, v)), Y: middle} }
			end := c.Min.X
			switch {
			case point.isCensored() && p.isPlottable(point.Low):
				drawArrow(c, getSeriesStyle(i).colour, toCanvasPoint(point.Low), vg.Point{X: arrowLength})
				end = toCanvasPoint(point.Low).X + arrowLength
			case p.isPlottable(point.Value):
				end = toCanvasPoint(point.Value).X + 2
				if p.Y.Scale == Log {
					getSeriesStyle(i).drawMarker(c, toCanvasPoint(point.Value))
				} else {
					fillBox(c, getSeriesStyle(i).colour, x(0), toCanvasPoint(point.Value).X, middle, thickness-1.5)
				}
				if !math.IsNaN(point.Low + point.High) {
					drawWhisker(c, textColor, toCanvasPoint(point.Low), toCanvasPoint(point.High), vg.Point{Y: 2.5})
					end = max(end, toCanvasPoint(point.High).X)
				}
			}
			c.FillText(style, vg.Point{X: end + 4, Y: middle + baselineOffset}, point.formatValue())
		}
	}
}

func (p Point) formatValue() string {
	switch {
	case math.IsNaN(p.Value):
		return "no data"
	case p.isCensored():
		return "over " + formatNumber(p.Low, 2)
	default:
		return formatNumber(p.Value, 3)
	}
}

// GlyphBoxes reserves space for the value labels.
func (b barPlotter) GlyphBoxes(chart *plot.Plot) (boxes []plot.GlyphBox) {
	for _, s := range b.Series {
		for _, point := range s.Points {
			end, labelWidth := point.selectPlottedValue(), valueStyle.Width(point.formatValue())+6
			if point.isCensored() {
				labelWidth += arrowLength
			} else if point.High > end {
				end = point.High
			}
			if Panel(b).isPlottable(end) {
				boxes = append(boxes, plot.GlyphBox{X: chart.X.Norm(clampValueToAxis(chart.X, end)), Y: 0.5, Rectangle: vg.Rectangle{Max: vg.Point{X: labelWidth}}})
			}
		}
	}
	return boxes
}
