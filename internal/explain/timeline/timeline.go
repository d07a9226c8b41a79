// Package timeline draws a traced run as a space-time diagram: as a standalone SVG, or in a
// self-contained HTML page that steps through the state of the cluster.
package timeline

import (
	"encoding/json"
	"html/template"
	"io"
	"maps"
	"slices"

	"github.com/txnsim/txnsim/internal/explain"
	"github.com/txnsim/txnsim/sim"
)

// Run is a traced run with its verdict and its story.
type Run struct {
	Scenario string
	About    string
	Title    string   // distinguishes it from the run that it is compared with
	Settings []string // each KEY=VALUE
	Violated bool
	Verdict  string // such as "VIOLATED atomic (g1a)"
	Text     string // the anomaly in a sentence, or what was checked
	Details  string // such as the stack of a panic
	Fix      string // how to remove the anomaly, in sentences
	Note     string // how its records correspond to those of the run that it is compared with

	Trace  *sim.Trace
	Faults []sim.Fault
	Focus  explain.Focus
	Story  []explain.Line
	// Porcupine is porcupine's HTML visualization of the anomaly, or empty.
	Porcupine string
}

// WriteHTML writes the page of one run, or of two side by side.
func WriteHTML(w io.Writer, runs ...Run) error {
	page, err := template.New("").Parse(readAssets("page/page.html"))
	if err != nil {
		return err
	}
	data := buildPageData(runs)
	var fullViews []*pageView // placed last, so that the page can render before they load
	roles := map[string]sim.Role{}
	for i := range runs {
		fullViews = append(fullViews, data.Runs[i].All)
		data.Runs[i].All = nil
		maps.Copy(roles, runs[i].Trace.Roles)
	}
	return page.Execute(w, map[string]any{
		"Runs": runs, "Data": data, "FullViews": fullViews, "Nodes": slices.Sorted(maps.Keys(roles)),
		"Style":  template.CSS(ViewStyle() + readAssets("page/*.css")),
		"Script": template.JS(ViewScript() + readAssets("page/*.js")),
	})
}

// WriteJSON writes the data that the page embeds, which is the input of ViewScript's views.
func WriteJSON(w io.Writer, runs ...Run) error { return json.NewEncoder(w).Encode(buildPageData(runs)) }

// WriteSVG writes the diagram of the story of one run, or of two side by side.
func WriteSVG(w io.Writer, runs ...Run) error {
	_, err := io.WriteString(w, renderSVG(drawStories(runs, findDivergence(runs))))
	return err
}

func drawStories(runs []Run, d *divergence) (stories []*diagram) {
	minWidth := minSingleWidth
	if len(runs) > 1 {
		minWidth = minComparedWidth
	}
	for i := range runs {
		mark := d.getEntryIndex(i)
		stories = append(stories, drawDiagram(&runs[i], selectStoryRows(&runs[i], mark), diagramOptions{mark: mark, minWidth: minWidth, hasRoles: true}))
	}
	return stories
}
