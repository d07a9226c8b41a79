package plots

import (
	"fmt"
	"io"
	"strings"

	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"
)

// WriteSVG writes the figure as SVG, with strings as text elements. Each has its measured width as its
// textLength, so the layout does not depend on the fonts that the viewer has installed.
func (f Figure) WriteSVG(w io.Writer) error {
	page := f.buildLayout()
	canvas := &measuringCanvas{Canvas: vgsvg.New(width, page.height)}
	page.draw(draw.New(canvas))
	var svg strings.Builder
	if _, err := canvas.WriteTo(&svg); err != nil {
		return err
	}
	// The content of a text element is escaped, so only a start tag matches.
	parts := strings.Split(svg.String(), "<text ")
	parts[0] = strings.Replace(parts[0], "<svg ", `<svg font-family="Liberation Sans,Arial,Helvetica,sans-serif" `, 1)
	for i, textWidth := range canvas.textWidths {
		attributes, content, _ := strings.Cut(parts[i+1], ">")
		parts[i+1] = fmt.Sprintf(`textLength="%.1f" lengthAdjust="spacingAndGlyphs" %s>%s`, textWidth, inheritedStyleRemover.Replace(attributes), content)
	}
	_, err := io.WriteString(w, strings.Join(parts, "<text "))
	return err
}

// inheritedStyleRemover removes the declarations that a text element inherits from the root element.
var inheritedStyleRemover = strings.NewReplacer(
	"font-family:Liberation Sans;", "", "font-variant:normal;", "", "font-weight:normal;", "", "font-style:normal;", "",
)

// measuringCanvas records the width of each string that it draws.
type measuringCanvas struct {
	*vgsvg.Canvas
	textWidths []vg.Length
}

// FillString implements vg.Canvas. It excludes trailing spaces from the width, because SVG does not render them.
func (c *measuringCanvas) FillString(face font.Face, at vg.Point, text string) {
	c.textWidths = append(c.textWidths, face.Width(strings.TrimRight(text, " ")))
	c.Canvas.FillString(face, at, text)
}
