package txnsim

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/google/renameio/v2/maybe"

	"github.com/txnsim/txnsim/checker"
	"github.com/txnsim/txnsim/checker/historyfile"
	"github.com/txnsim/txnsim/internal/engine"
	"github.com/txnsim/txnsim/internal/explain"
	"github.com/txnsim/txnsim/internal/printable"
	"github.com/txnsim/txnsim/internal/reporttext"
	"github.com/txnsim/txnsim/model/config"
	"github.com/txnsim/txnsim/model/extension"
	"github.com/txnsim/txnsim/sim"
)

// StoryLine is an event that helps to explain an anomaly.
type StoryLine = explain.Line

// Counterexample is a run that violates a guarantee, with its story.
type Counterexample struct {
	Scenario Scenario
	Result   *Result // with its history and trace
	Anomaly  checker.Anomaly
	Story    []StoryLine
	// Defect is the defect of Kafka that causes the anomaly, or nil if the settings or the application do.
	Defect *Defect
	// RequiresExtension is set if the anomaly does not reproduce with kafka.extension=none. Defect is then nil.
	RequiresExtension bool
	// IsShrunk is set if no single fault can be removed.
	IsShrunk bool
	// File is the path of the YAML file that Save wrote, or that was replayed.
	File string
	// Page is the path of the timeline that Save wrote.
	Page string

	library   config.Library
	extension *extension.Extension
}

// Library returns the client library that was simulated.
func (c *Counterexample) Library() config.Library { return c.library }

// Replay runs schedule with tracing enabled, and returns a Report in the same form as Explore's.
func (s *Simulator) Replay(schedule Schedule) (*Report, error) {
	start := time.Now()
	result, err := s.Trace(schedule)
	for n := 1; n < s.engine.AttemptCount() && err == nil && result.Verdict() != Violated; n++ {
		result, err = s.Trace(schedule)
	}
	if err != nil {
		return nil, err
	}
	report := s.newReport()
	report.Replayed, report.Seed = result, schedule.Seed
	report.addResult(0, result)
	if result.Verdict() == Violated {
		report.Counterexample = s.newCounterexample(result)
	}
	report.finalizeVerdict(time.Since(start))
	return report, nil
}

func (s *Simulator) newCounterexample(result *Result) *Counterexample {
	first := result.Anomalies[0]
	return &Counterexample{
		Scenario: s.scenario, Result: result, Anomaly: first, Story: explain.Explain(result.Trace, result.History, first),
		Defect: s.FindDefect(result), RequiresExtension: s.attributor.RequiresExtension(result),
		library: s.engine.Config.Library, extension: s.engine.Config.Extension,
	}
}

func (c *Counterexample) formatHeadline() string {
	if c.Anomaly.Guarantee == "" {
		return fmt.Sprintf("VIOLATED (%s)", c.Anomaly.Kind)
	}
	return fmt.Sprintf("VIOLATED %s (%s)", c.Anomaly.Guarantee, c.Anomaly.Kind)
}

// String formats the violated guarantee, the record and the story.
func (c *Counterexample) String() string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s: %s\n", c.formatHeadline(), c.Anomaly.Text)
	if len(c.Story) > 0 {
		b.WriteString("\n")
	}
	for _, line := range c.Story {
		fmt.Fprintln(&b, line)
	}
	if c.RequiresExtension && c.extension != nil {
		fmt.Fprintf(&b, "\nThis schedule has no such anomaly without the extension %s.\n", c.extension.Name)
	}
	if c.Defect != nil {
		title := c.Defect.Title()
		if c.extension != nil {
			title += ", which the extension " + c.extension.Name + " does not prevent"
		}
		fmt.Fprintf(&b, "\nThis is Kafka's defect %s.\n", title)
		reporttext.WriteField(&b, "cause", c.Defect.Summary)
		reporttext.WriteField(&b, "fixed in", c.Defect.DescribeFixedIn(c.library))
		reporttext.WriteField(&b, "avoid it", cmp.Or(c.Defect.SelectWorkaround(c.library), "no workaround is known"))
		reporttext.WriteField(&b, "accept", "--accept "+c.Defect.Name+" simulates it as fixed")
	}
	if _, isRealTime := c.Scenario.Driver.(engine.RealTimeDriver); isRealTime {
		b.WriteString("\nReplay is not exact here: it injects the same faults, but the timing of child processes varies.\n")
	} else if c.Scenario.Driver != nil && !c.Scenario.Driver.IsDeterministic() {
		b.WriteString("\nReplay is not exact here: it plays the same schedule, but goroutines may run in another order.\n")
	}
	return printable.EscapeText(b.String())
}

var unsafeFileNameChars = regexp.MustCompile(`[^A-Za-z0-9_-]+`)

// Save writes the counterexample into dir, with its history and timeline, and sets File and Page. The
// file name is derived from the contents, so no other counterexample is overwritten.
func (c *Counterexample) Save(dir string) error {
	text := c.encodeFile()
	var history bytes.Buffer
	if err := historyfile.Write(&history, c.Result.History); err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	name := strings.Trim(unsafeFileNameChars.ReplaceAllString(c.Scenario.Name, "-"), "-")
	stem := filepath.Join(dir, fmt.Sprintf("%.60s-%08x", name, sim.HashString(0, string(text))>>32))
	// An existing file with different contents was edited by the user, so it must not be overwritten.
	for {
		existing, err := os.ReadFile(stem + ".yaml")
		if err != nil || bytes.Equal(existing, text) {
			break
		}
		stem += "x"
	}
	if err := maybe.WriteFile(stem+".history.jsonl", history.Bytes(), 0o666); err != nil {
		return err
	}
	if err := maybe.WriteFile(stem+".yaml", text, 0o666); err != nil {
		return err
	}
	if strings.HasPrefix(stem, "-") { // otherwise the command line would parse the path as a flag
		stem = "." + string(filepath.Separator) + stem
	}
	c.File = stem + ".yaml"
	return c.saveTimeline(stem + ".html")
}

func (c *Counterexample) saveTimeline(path string) error {
	t, err := c.Timeline()
	if err != nil {
		return err
	}
	var page bytes.Buffer
	if err := t.WriteHTML(&page); err != nil {
		return err
	}
	if err := maybe.WriteFile(path, page.Bytes(), 0o666); err != nil {
		return err
	}
	c.Page = path
	return nil
}

// encodeFile returns the story as a YAML comment, followed by the scenario and the schedule.
func (c *Counterexample) encodeFile() []byte {
	var b bytes.Buffer
	for line := range strings.Lines(c.String()) {
		b.WriteString(strings.TrimRight("# "+strings.Map(replaceUnprintable, line), " ") + "\n")
	}
	b.WriteString(encodeScenario(c.Scenario, &c.Result.Schedule))
	return b.Bytes()
}

func replaceUnprintable(r rune) rune {
	if strconv.IsPrint(r) {
		return r
	}
	return ' '
}
