package plots

import (
	"strings"
	"unicode"

	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// block is a layout element of fixed height, drawn from the top of a canvas.
type block struct {
	height vg.Length
	draw   func(draw.Canvas)
}

func newSpacer(height vg.Length) block { return block{height, func(draw.Canvas) {}} }

func stackBlocks(blocks ...block) (all block) {
	for _, b := range blocks {
		all.height += b.height
	}
	all.draw = func(c draw.Canvas) {
		for _, b := range blocks {
			c.Min.Y = c.Max.Y - b.height
			b.draw(c)
			c.Max.Y = c.Min.Y
		}
	}
	return all
}

// maxLines bounds the height of a paragraph, so that long text cannot displace the charts.
const maxLines = 6

func layOutParagraph(style text.Style, s string, maxWidth vg.Length) block {
	var lines []block
	style.YAlign = text.YTop
	for _, line := range wrapText(style, s, maxWidth, maxLines) {
		lines = append(lines, block{style.Font.Size * 1.25, func(c draw.Canvas) {
			c.FillText(style, vg.Point{X: c.Min.X, Y: c.Max.Y}, line)
		}})
	}
	return stackBlocks(lines...)
}

// wrapText wraps s at spaces into at most maxLineCount lines, and truncates the last if needed.
func wrapText(style text.Style, s string, maxWidth vg.Length, maxLineCount int) (lines []string) {
	for word := range strings.FieldsFuncSeq(s, func(r rune) bool { return r == ' ' || !unicode.IsGraphic(r) }) {
		if last := len(lines) - 1; last >= 0 && style.Width(lines[last]+" "+word) <= maxWidth {
			lines[last] += " " + word
		} else if len(lines) < maxLineCount {
			lines = append(lines, truncateText(style, word, maxWidth))
		} else {
			lines[last] = truncateText(style, lines[last]+" "+word, maxWidth)
			break
		}
	}
	return lines
}

// fitTextToLine removes the characters that XML forbids from s, and truncates it to maxWidth.
func fitTextToLine(style text.Style, s string, maxWidth vg.Length) string {
	return strings.Join(wrapText(style, s, maxWidth, 1), "")
}

func truncateText(style text.Style, s string, maxWidth vg.Length) string {
	runes := []rune(s) // also replaces invalid UTF-8
	if style.Width(s) <= maxWidth {
		return string(runes)
	}
	runeCount := 0
	for runeCount < len(runes) && style.Width(string(runes[:runeCount+1])+"…") <= maxWidth {
		runeCount++
	}
	return string(runes[:runeCount]) + "…"
}

// layOutLegend returns an empty block if the panel's only series has no label.
func (p Panel) layOutLegend(maxWidth vg.Length) block {
	const swatchWidth, gap, height = 26, 18, 18
	type entry struct {
		label string
		at    vg.Point
	}
	var entries []entry
	var at vg.Point
	for _, s := range p.Series {
		label := fitTextToLine(labelStyle, s.Label, maxWidth-swatchWidth-6)
		entryWidth := swatchWidth + 6 + labelStyle.Width(label)
		if at.X > 0 && at.X+entryWidth > maxWidth {
			at = vg.Point{Y: at.Y + height}
		}
		entries = append(entries, entry{label, at})
		at.X += entryWidth + gap
	}
	if len(entries) == 0 || len(entries) == 1 && entries[0].label == "" {
		return newSpacer(0)
	}
	return block{at.Y + height, func(c draw.Canvas) {
		style := labelStyle
		style.YAlign = text.YCenter
		for i, e := range entries {
			left, y := c.Min.X+e.at.X, c.Max.Y-e.at.Y-height/2
			if p.isBarChart() {
				fillBox(c, getSeriesStyle(i).colour, left, left+swatchWidth, y, 10)
			} else {
				c.StrokeLine2(getSeriesStyle(i).buildLineStyle(), left, y, left+swatchWidth, y)
				getSeriesStyle(i).drawMarker(c, vg.Point{X: left + swatchWidth/2, Y: y})
			}
			c.FillText(style, vg.Point{X: left + swatchWidth + 6, Y: y + baselineOffset}, e.label)
		}
	}}
}
