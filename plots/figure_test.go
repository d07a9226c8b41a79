package plots

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"image/png"
	"io"
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/plot/text"
	"pgregory.net/rapid"
)

// extractSVGTexts returns the text nodes of the SVG of f, which may contain only shapes and text.
func extractSVGTexts(t *testing.T, f Figure) (texts []string) {
	var svg bytes.Buffer
	if err := f.WriteSVG(&svg); err != nil {
		t.Fatal(err)
	}
	for decoder := xml.NewDecoder(&svg); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return texts
		} else if err != nil {
			t.Fatal(err)
		}
		switch token := token.(type) {
		case xml.StartElement:
			if !slices.Contains([]string{"svg", "g", "path", "text"}, token.Name.Local) {
				t.Errorf("unexpected element <%s>", token.Name.Local)
			}
			for _, a := range token.Attr {
				if strings.Contains(a.Value, "NaN") || strings.Contains(a.Value, "Inf") {
					t.Errorf("non-finite attribute %s=%q", a.Name.Local, a.Value)
				}
			}
		case xml.CharData:
			if text := strings.TrimSpace(string(token)); text != "" {
				texts = append(texts, text)
			}
		}
	}
}

func newFigure(text string, x, y Scale, points ...Point) Figure {
	p := Panel{Title: text, Subtitle: text, X: Axis{text, x}, Y: Axis{text, y}, Series: []Series{{text, points}}}
	for i := range points {
		p.Ticks = append(p.Ticks, Tick{text, float64(i + 1)})
	}
	return Figure{Title: text, Note: text, Panels: []Panel{p}}
}

func TestMarkupIsEscaped(t *testing.T) {
	const markup = `</text><b>&"$x^2$`
	for _, scale := range []Scale{Categories, Linear} {
		texts := extractSVGTexts(t, newFigure(markup+"\x00\x1b", scale, Linear, Point{1, 0, 2}))
		if n := strings.Count(strings.Join(texts, "\n"), markup); n != 8 {
			t.Errorf("%s: the markup occurs %d times in %q, expected 8", scale, n, texts)
		}
	}
}

func TestBarsAreCaptionedAndRanked(t *testing.T) {
	inf := math.Inf(1)
	texts := extractSVGTexts(t, newFigure("", Ranked, Log, Point{inf, 2712, inf}, Point{12345, 100, 20000}, Point{Value: math.NaN()}, Point{0.25, 0.2, 0.3}))
	if got, expected := texts[len(texts)-4:], []string{"no data", "0.25", "12,300", "over 2,700"}; !slices.Equal(got, expected) {
		t.Errorf("got %q, expected %q", got, expected)
	}
}

func TestArbitraryEstimatesRenderValidSVG(t *testing.T) {
	value := rapid.OneOf(rapid.Float64Range(-1e15, 1e15), rapid.SampledFrom([]float64{0, 1, math.NaN(), math.Inf(1)}))
	point := rapid.Custom(func(t *rapid.T) Point {
		return Point{value.Draw(t, "value"), value.Draw(t, "low"), value.Draw(t, "high")}
	})
	for seed := range 150 {
		scale := rapid.SampledFrom([]Scale{Categories, Ranked, Ordinal, Linear, Log})
		text := strings.Repeat(rapid.String().Example(seed), 1+seed%2*40)
		extractSVGTexts(t, newFigure(text, scale.Example(seed), scale.Example(seed+1000), rapid.SliceOfN(point, 1, 4).Example(seed)...))
	}
}

func TestEveryTextHasItsMeasuredWidth(t *testing.T) {
	const label = "min.insync.replicas=1"
	var svg strings.Builder
	if err := newFigure(label, Categories, Linear, Point{1, 0, 2}).WriteSVG(&svg); err != nil {
		t.Fatal(err)
	}
	if got, expected := strings.Count(svg.String(), "<text textLength="), strings.Count(svg.String(), "<text "); got != expected {
		t.Errorf("%d text elements have a textLength, expected %d", got, expected)
	}
	// The tick label is drawn with a trailing space, which must not count.
	for _, style := range []text.Style{titleStyle, labelStyle, tickStyle, noteStyle} {
		pattern := fmt.Sprintf(`textLength="%.1f"[^>]*font-size:%gpx[^>]*>%s`, style.Width(label), style.Font.Size, label)
		if !regexp.MustCompile(pattern).MatchString(svg.String()) {
			t.Errorf("pattern %s does not match %s", pattern, &svg)
		}
	}
}

func TestPNGWidthIs1920(t *testing.T) {
	var b bytes.Buffer
	if err := newFigure("a", Linear, Linear, Point{1, 0, 2}).WritePNG(&b); err != nil {
		t.Fatal(err)
	}
	if image, err := png.DecodeConfig(&b); err != nil || image.Width != 1920 {
		t.Errorf("png.DecodeConfig = %+v, %v; expected width 1920", image, err)
	}
}
