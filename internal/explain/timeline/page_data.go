package timeline

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"io"
	"strings"
)

// pageData is the input of the views. assets/views/types.js describes it for JavaScript.
type pageData struct {
	Runs       []pageRun   `json:"runs"`
	Divergence *divergence `json:"divergence"`
	SVG        string      `json:"svg"`
}

// pageRun has its large fields compressed, so that the page decompresses only those that it displays.
type pageRun struct {
	Scenario  string    `json:"scenario"`
	Violated  bool      `json:"violated"`
	Verdict   string    `json:"verdict"`
	Text      string    `json:"text"`
	Fix       string    `json:"fix"`
	Opening   int       `json:"opening"` // the entry that is selected initially
	Story     *pageView `json:"story"`
	All       *pageView `json:"all"`
	State     string    `json:"state"`
	Porcupine string    `json:"porcupine,omitempty"`
}

type pageView struct {
	Width  int      `json:"width"`
	Height int      `json:"height"`
	Slice  int      `json:"slice"` // the height of each slice except the last
	Head   string   `json:"head"`
	Slices []string `json:"slices"`
	Steps  string   `json:"steps"`
}

func buildPageData(runs []Run) pageData {
	var p packer
	data := pageData{Divergence: findDivergence(runs)}
	stories := drawStories(runs, data.Divergence)
	for i := range runs {
		r, mark := &runs[i], data.Divergence.getEntryIndex(i)
		run := pageRun{
			Scenario: r.Scenario, Violated: r.Violated, Verdict: r.Verdict, Text: r.Text, Fix: r.Fix,
			Story: p.packDiagram(stories[i]),
			All:   p.packDiagram(drawDiagram(r, selectAllRows(r, mark), diagramOptions{mark: mark, minWidth: stories[i].width})),
			State: packJSON(&p, buildState(r)),
		}
		if len(r.Story) > 0 {
			run.Opening = r.Story[len(r.Story)-1].Index
		}
		if r.Porcupine != "" {
			run.Porcupine = p.packText(r.Porcupine)
		}
		data.Runs = append(data.Runs, run)
	}
	data.SVG = p.packText(renderSVG(stories))
	return data
}

// packer encodes text as base64 of gzip, which browsers decode natively.
type packer struct{ zip *gzip.Writer }

func (p *packer) packText(text string) string {
	var b bytes.Buffer
	if p.zip == nil {
		p.zip, _ = gzip.NewWriterLevel(nil, 3)
	}
	p.zip.Reset(&b)
	_, _ = io.WriteString(p.zip, text) // writes to a bytes.Buffer cannot fail
	_ = p.zip.Close()
	return base64.StdEncoding.EncodeToString(b.Bytes())
}

func packJSON[T state | []step](p *packer, v T) string {
	var b strings.Builder
	_ = json.NewEncoder(&b).Encode(v) // these types always encode
	return p.packText(b.String())
}

func (p *packer) packDiagram(d *diagram) *pageView {
	v := &pageView{Width: d.width, Height: d.height, Slice: sliceHeight, Head: d.renderHeader(), Steps: packJSON(p, d.steps)}
	for _, slice := range d.renderSlices(sliceHeight) {
		v.Slices = append(v.Slices, p.packText(slice))
	}
	return v
}
