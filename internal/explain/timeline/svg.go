package timeline

import (
	"encoding/xml"
	"fmt"
	"slices"
	"strings"
)

// layer is the z-order of a shape.
type layer uint8

const (
	backgroundLayer layer = iota
	lines
	bars
	arrows
	foregroundLayer
	layers
)

// canvas holds shapes with their vertical extents, so that it can be split into slices.
type canvas struct{ shapes [layers][]shape }

type shape struct {
	top, bottom int
	svg         string
}

func (c *canvas) addShape(l layer, top, bottom int, format string, args ...any) {
	c.shapes[l] = append(c.shapes[l], shape{top, bottom, fmt.Sprintf(format, args...)})
}

func (c *canvas) drawRect(l layer, x, y, width, height, radius int, class string) {
	c.addShape(l, y-1, y+height+1, `<rect class="%s" x="%d" y="%d" width="%d" height="%d" rx="%d"/>`, class, x, y, width, height, radius)
}

func (c *canvas) drawPath(l layer, top, bottom int, class, commands string) {
	c.addShape(l, top-2, bottom+2, `<path class="%s" d="%s"/>`, class, commands)
}

func (c *canvas) drawDot(x, y int, class string) {
	c.addShape(foregroundLayer, y-6, y+6, `<circle class="dot %s" cx="%d" cy="%d" r="4.5"/>`, class, x, y)
}

func (c *canvas) drawText(x, y int, class, content string) {
	c.drawPrefixedText(x, y, class, "", content, 0)
}

// drawPrefixedText draws the prefix bold followed by content, and escapes both. Unless width is 0 the
// text is scaled to that width, since the browser's font may be wider than Helvetica.
func (c *canvas) drawPrefixedText(x, y int, class, bold, content string, width int) {
	fitted := ""
	if width > 0 && hasKnownWidth(bold+content) {
		fitted = fmt.Sprintf(` textLength="%d" lengthAdjust="spacingAndGlyphs"`, width)
	}
	if bold != "" {
		bold = `<tspan class="b">` + escapeXML(bold) + `</tspan>`
	}
	c.addShape(foregroundLayer, y-16, y+6, `<text class="%s" x="%d" y="%d"%s>%s%s</text>`, class, x, y, fitted, bold, escapeXML(content))
}

func escapeXML(text string) string {
	var b strings.Builder
	_ = xml.EscapeText(&b, []byte(text)) // writes to a strings.Builder cannot fail
	return b.String()
}

// splitShapesByHeight returns the SVG of the shapes that overlap each interval of the given height.
func (c *canvas) splitShapesByHeight(total, height int) []string {
	parts := make([][]string, (total+height-1)/height)
	for _, shapes := range c.shapes {
		for _, s := range shapes {
			for i := max(s.top, 0) / height; i <= s.bottom/height && i < len(parts); i++ {
				parts[i] = append(parts[i], s.svg)
			}
		}
	}
	texts := make([]string, len(parts))
	for i, part := range parts {
		texts[i] = strings.Join(part, "\n")
	}
	return texts
}

func (d *diagram) renderSlices(height int) []string {
	parts := d.splitShapesByHeight(d.height, height)
	for i, part := range parts {
		parts[i] = renderViewport(i*height, d.width, min(height, d.height-i*height), part)
	}
	return parts
}

func renderViewport(top, width, height int, body string) string {
	return fmt.Sprintf(`<svg class="diagram" viewBox="0 %d %d %d">%s</svg>`, top, width, height, body)
}

func (d *diagram) renderHeader() string {
	body, height := d.drawHeader()
	return renderViewport(0, d.width, height, body)
}

// drawHeader draws each lane's name and roles.
func (d *diagram) drawHeader() (body string, height int) {
	var c canvas
	roles := 0
	for _, l := range d.lanes {
		roles = max(roles, len(l.roles))
	}
	height = 40 + 14*roles
	for _, l := range d.lanes {
		availableWidth := (d.width-gutter-margin)/len(d.lanes) - 16
		name := truncateTextToWidth(l.name, 13, availableWidth+6)
		width := measureText(name, 14)
		for _, role := range l.roles {
			width = max(width, measureText(truncateTextToWidth(role, 12, availableWidth), 12))
		}
		box := 28 + 14*len(l.roles)
		top := height - box - 2
		c.drawPath(lines, 0, height, "lane", fmt.Sprintf("M%d %dV%d", l.x, top, height))
		c.drawRect(foregroundLayer, l.x-width/2-6, top, width+12, box, 7, "node")
		c.drawPrefixedText(l.x, top+19, "name", "", name, measureText(name, 14))
		for i, role := range l.roles {
			role = truncateTextToWidth(role, 12, availableWidth)
			c.drawPrefixedText(l.x, top+34+14*i, "duty", "", role, measureText(role, 12))
		}
	}
	return c.splitShapesByHeight(height, height)[0], height
}

// renderSVG renders diagrams side by side on an opaque background, so that they are legible on a page
// of any colour.
func renderSVG(diagrams []*diagram) string {
	var body strings.Builder
	var descriptions []string
	width, height := 0, 0
	for _, d := range diagrams {
		var title canvas
		const titleHeight = 34
		title.drawPrefixedText(margin, 25, "title", truncateTextToWidth(d.run.Scenario, 15, d.width/2), truncateTextToWidth(" "+d.run.Title, 14, d.width/2), 0)
		if width > 0 {
			title.drawPath(lines, 0, 0, "lane", fmt.Sprintf("M0 0V%d", titleHeight+slices.MaxFunc(diagrams, func(a, b *diagram) int { return a.height - b.height }).height+40))
		}
		head, headHeight := d.drawHeader()
		fmt.Fprintf(&body, "<g transform=\"translate(%d)\">%s\n<g transform=\"translate(0 %d)\">%s\n<g transform=\"translate(0 %d)\">%s</g></g></g>\n",
			width, title.splitShapesByHeight(titleHeight, titleHeight)[0], titleHeight, head, headHeight, d.splitShapesByHeight(d.height, d.height)[0])
		width, height = width+d.width, max(height, titleHeight+headHeight+d.height)
		descriptions = append(descriptions, d.run.Verdict+": "+truncateUserText(d.run.Text))
	}
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" class="diagram" role="img" width="%[1]d" height="%[2]d" viewBox="0 0 %[1]d %[2]d">
<title>%[3]s</title>
<style>
%[4]s</style>
<rect class="card" x="0.5" y="0.5" width="%[5]d" height="%[6]d" rx="10"/>
%[7]s</svg>
`, width, height, escapeXML(strings.Join(descriptions, "; ")), readAssets("views/diagram.css"), width-1, height-1, body.String())
}
