package plots

import (
	"image/color"
	"math"
	"strconv"

	"github.com/dustin/go-humanize"
	xfont "golang.org/x/image/font"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

var (
	textColor      = color.Gray{Y: 0x20}
	secondaryColor = color.Gray{Y: 0x5c}
	gridColor      = color.Gray{Y: 0xe4}

	titleStyle    = newSansStyle(22, xfont.WeightBold, textColor)
	headingStyle  = newSansStyle(15, xfont.WeightBold, textColor)
	subtitleStyle = newSansStyle(12, xfont.WeightNormal, secondaryColor)
	labelStyle    = newSansStyle(13, xfont.WeightNormal, textColor)
	tickStyle     = newSansStyle(12, xfont.WeightNormal, textColor)
	valueStyle    = newSansStyle(11, xfont.WeightNormal, textColor)
	noteStyle     = newSansStyle(10, xfont.WeightNormal, secondaryColor)
)

// baselineOffset centres the glyphs of a line, rather than its bounding box, on a marker.
const baselineOffset vg.Length = 1

func newSansStyle(size font.Length, weight xfont.Weight, c color.Color) text.Style {
	return text.Style{Color: c, Handler: plot.DefaultTextHandler, Font: font.Font{Typeface: "Liberation", Variant: "Sans", Size: size, Weight: weight}}
}

// seriesStyle distinguishes a series by colour, marker and dash pattern.
type seriesStyle struct {
	colour   color.Color
	corners  int     // of the marker; 0 for a circle
	rotation float64 // the angle of the first corner, in multiples of pi
	dashes   []vg.Length
}

// The colours are Okabe and Ito's, which stay distinct under colour blindness.
var palette = [...]seriesStyle{
	{color.RGBA{0x00, 0x72, 0xb2, 0xff}, 0, 0, nil},
	{color.RGBA{0xd5, 0x5e, 0x00, 0xff}, 4, 0.25, []vg.Length{7, 3}},
	{color.RGBA{0x00, 0x9e, 0x73, 0xff}, 3, 0.5, []vg.Length{2, 2}},
	{color.RGBA{0xcc, 0x79, 0xa7, 0xff}, 4, 0, []vg.Length{8, 2, 2, 2}},
	{color.RGBA{0xe6, 0x9f, 0x00, 0xff}, 3, 1.5, []vg.Length{4, 4}},
	{color.RGBA{0x56, 0xb4, 0xe9, 0xff}, 3, 0, nil},
	{color.Black, 3, 1, []vg.Length{2, 2}},
}

func getSeriesStyle(series int) seriesStyle { return palette[series%len(palette)] }

func (l seriesStyle) buildLineStyle() draw.LineStyle {
	return draw.LineStyle{Color: l.colour, Width: 1.8, Dashes: l.dashes}
}

func (l seriesStyle) drawMarker(c draw.Canvas, at vg.Point) {
	if l.corners == 0 {
		c.DrawGlyphNoClip(draw.GlyphStyle{Color: l.colour, Radius: 4, Shape: draw.CircleGlyph{}}, at)
		return
	}
	corners := make([]vg.Point, l.corners)
	for i := range corners {
		sin, cos := math.Sincos(math.Pi * (l.rotation + 2*float64(i)/float64(l.corners)))
		corners[i] = at.Add(vg.Point{X: vg.Length(cos), Y: vg.Length(sin)}.Scale(5.2))
	}
	c.FillPolygon(l.colour, corners)
}

func fillBox(c draw.Canvas, fill color.Color, left, right, middle, thickness vg.Length) {
	c.SetColor(fill)
	c.Fill(vg.Rectangle{Min: vg.Point{X: left, Y: middle - thickness/2}, Max: vg.Point{X: right, Y: middle + thickness/2}}.Path())
}

// formatNumber rounds v to digits significant digits. It uses an exponent only outside [1e-6, 1e12).
func formatNumber(v float64, digits int) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(v, 'g', digits, 64), 64)
	if math.Abs(rounded) >= 1e12 || rounded != 0 && math.Abs(rounded) < 1e-6 {
		return strconv.FormatFloat(rounded, 'g', -1, 64)
	}
	return humanize.Commaf(rounded)
}
