package audit

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"
	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/mitchellh/go-wordwrap"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/audit/internal/clients"
	"github.com/txnsim/txnsim/internal/catalog"
	"github.com/txnsim/txnsim/internal/printable"
	"github.com/txnsim/txnsim/internal/reporttext"
)

const lineWidth = 118

// String returns the text report that the command line prints. It has a replay command instead of each story.
func (r *Report) String() string { return r.formatText(false) }

// FormatWithStories returns the text report with the story of each violation that the settings cause.
func (r *Report) FormatWithStories() string { return r.formatText(true) }

func (r *Report) formatText(hasStories bool) string {
	var b strings.Builder
	parts := r.Parts
	if parts == nil {
		parts = []*Report{r}
	}
	for _, part := range parts {
		writeWrapped(&b, strings.TrimPrefix(part.Name+": ", ": ")+part.Assumptions[0])
		part.writeVerdicts(&b)
		part.writeStoryFiles(&b, hasStories)
		b.WriteString("\n")
	}
	r.writeDefects(&b)
	if len(r.AcceptedDefects) > 0 {
		writeWrapped(&b, "Accepted, and so simulated as fixed: "+strings.Join(r.AcceptedDefects, ", ")+".")
	}
	writeInputs(&b, parts)
	if r.FailedSends > 0 {
		fmt.Fprintf(&b, "Failed sends in the search: %s. no-loss covers only acknowledged records.\n", humanize.Comma(r.FailedSends))
	}
	if r.Runs > 0 {
		fmt.Fprintf(&b, "Kafka %s has other defects that are not modelled: see txnsim's docs/releases.md.\n", r.KafkaVersion)
		fmt.Fprintf(&b, "%s runs in %v (faults=%s, seed %d). A search that finds nothing is evidence, not proof.\n",
			humanize.Comma(int64(r.Runs)), r.Wall.Round(100*time.Millisecond), r.Budget, r.Seed)
	}
	return printable.EscapeText(b.String())
}

// writeInputs writes the assumptions, the settings and the notes of parts. Lines common to all parts are written once, first.
func writeInputs(w io.Writer, parts []*Report) {
	isShared := func(line string) bool {
		return !slices.ContainsFunc(parts, func(part *Report) bool {
			return !slices.Contains(part.Assumptions, line) && !slices.Contains(part.listSettingLines(), line)
		})
	}
	writeLines := func(part *Report, isOmitted func(string) bool) {
		assumptions := slices.DeleteFunc(slices.Clone(part.Assumptions[1:]), isOmitted)
		if len(assumptions) > 0 {
			writeWrapped(w, strings.Join(assumptions, " "))
		}
		for _, line := range slices.DeleteFunc(part.listSettingLines(), isOmitted) {
			writeWrapped(w, line)
		}
	}
	writeLines(parts[0], func(line string) bool { return !isShared(line) })
	if len(parts) == 1 {
		return
	}
	for _, part := range parts {
		fmt.Fprintln(w)
		writeWrapped(w, part.Name+":")
		writeLines(part, isShared)
	}
	fmt.Fprintln(w)
}

// nonBreakingSpace prevents a line break. writeWrapped replaces it with a space.
const nonBreakingSpace = "\u00a0"

// writeWrapped writes text with control characters escaped, wrapped at lineWidth with a hanging indent.
func writeWrapped(w io.Writer, text string) {
	text = strings.ReplaceAll(text, "(--set ", "(--set"+nonBreakingSpace)
	fmt.Fprintln(w, strings.NewReplacer("\n", "\n  ", nonBreakingSpace, " ").Replace(wordwrap.WrapString(printable.EscapeLine(text), lineWidth)))
}

// writeIndented is writeWrapped with every line indented.
func writeIndented(w io.Writer, text string) {
	var wrapped strings.Builder
	writeWrapped(&wrapped, text)
	for line := range strings.Lines(wrapped.String()) {
		fmt.Fprint(w, "  ", line)
	}
}

// writeVerdicts writes a row for each guarantee, and then the reasons for any unknown verdict.
func (r *Report) writeVerdicts(w io.Writer) {
	for _, f := range r.Findings {
		verdict := "VIOLATED"
		var lines []string
		switch f.Verdict {
		case txnsim.OK:
			verdict = "ok"
			lines = []string{"none found in " + humanize.Comma(int64(r.RunsEach)) + " runs"}
			if len(r.Defects) > 0 {
				lines[0] += ", with the defects below simulated as fixed"
			}
		case txnsim.Unknown:
			verdict = "UNDECIDED"
			lines = []string{"the search is inconclusive"}
		default:
			if f.IsCausedBySettings() {
				lines = r.formatFixLines(f.Fix)
			}
			if len(f.Defects) > 0 {
				lines = append(lines, wrapVerdictText("by Kafka's "+english.PluralWord(len(f.Defects), "defect", "")+" "+strings.Join(f.Defects, ", "))...)
			}
		}
		fmt.Fprintf(w, "  %-14s %-10s %s\n", f.Guarantee, verdict, strings.Join(lines, "\n"+strings.Repeat(" ", verdictIndent)))
	}
	r.writeExposedDefects(w)
	for _, reason := range r.Doubts {
		writeIndented(w, "In doubt: "+reason)
	}
	if r.Interrupted {
		fmt.Fprintln(w, "  The audit was interrupted.")
	}
}

// writeExposedDefects writes one line for each set of defects that a fix adds.
func (r *Report) writeExposedDefects(w io.Writer) {
	guarantees := map[string][]string{}
	for _, f := range r.Findings {
		if f.Fix != nil && len(f.Fix.ExposedDefects) > 0 {
			defects := strings.Join(f.Fix.ExposedDefects, ", ")
			guarantees[defects] = append(guarantees[defects], string(f.Guarantee))
		}
	}
	for _, defects := range slices.Sorted(maps.Keys(guarantees)) {
		writeIndented(w, "The fix for "+english.WordSeries(guarantees[defects], "and")+" is exposed to Kafka's "+defects+".")
	}
}

// formatFixLines returns the lines beside a violated verdict. fix is nil if none was found.
func (r *Report) formatFixLines(fix *Fix) (lines []string) {
	switch {
	case fix == nil && r.Interrupted:
		return []string{"no fix was found before the interruption"}
	case fix == nil:
		return []string{"no setting or pattern that was tried removes this"}
	case fix.App != "":
		lines = []string{fmt.Sprintf("no setting removes this; the pattern %s does (--app %[1]s)", fix.App)}
	}
	for _, c := range fix.Changes {
		prefix := "fix: "
		if len(lines) > 0 {
			prefix = "and: "
		}
		lines = append(lines, prefix+printable.EscapeLine(c.String()))
	}
	if fix.UndecidedReason != "" {
		lines = append(lines, wrapVerdictText("which leaves it undecided: "+fix.UndecidedReason)...)
	}
	return lines
}

// verdictIndent is the column at which the text beside a verdict starts.
const verdictIndent = 28

func wrapVerdictText(text string) []string {
	return strings.Split(wordwrap.WrapString(text, lineWidth-verdictIndent), "\n")
}

// writeDefects writes each defect's fixed releases, workaround and replay command. Its story is only in the saved file.
func (r *Report) writeDefects(w io.Writer) {
	for _, f := range r.Defects {
		fmt.Fprintf(w, "Kafka's defect %s violates %s", f.Defect.Title(), reporttext.JoinGuarantees(f.Guarantees))
		if brokers := f.Counterexample.Scenario.Settings[brokersKey]; brokers != r.Settings[brokersKey].Value {
			fmt.Fprintf(w, " (with %s brokers)", brokers)
		}
		fmt.Fprintln(w)
		remedies := fmt.Sprintf("fixed in: %s; avoid it: %s", f.Defect.DescribeFixedIn(f.Counterexample.Library()), cmp.Or(f.Workaround, "no workaround is known"))
		writeIndented(w, remedies)
		writeReplayCommand(w, f.Counterexample, "")
	}
	if len(r.Defects) > 0 {
		fmt.Fprintf(w, "To simulate them as fixed: --accept %s\n", strings.Join(r.ListDefectsToAccept(), ","))
	}
	if len(r.UnreachedDefects) > 0 {
		writeWrapped(w, "Defects that apply, and that no probe reached under these settings: "+strings.Join(r.UnreachedDefects, ", ")+".")
	}
}

func writeReplayCommand(w io.Writer, c *txnsim.Counterexample, comment string) {
	if c.File != "" {
		fmt.Fprintln(w, "  txnsim replay", printable.EscapeLine(shellescape.Quote(c.File))+comment)
	}
}

// String returns the new assignment and its location.
func (c Change) String() string {
	location := c.File
	text := cmp.Or(c.Text, c.Key+"="+c.Value)
	if c.Line > 0 {
		location = fmt.Sprintf("%s:%d", c.File, c.Line)
	} else if location != "" {
		location = "add to " + location
	}
	if c.IsOnController {
		location += ", on the controller"
	}
	switch c.Key {
	case versionKey:
		text = cmp.Or(c.Text, "run Kafka "+c.Value)
	case brokersKey:
		text = cmp.Or(c.Text, "run "+c.Value+" brokers")
	case clients.AutoStore:
		text += ", and store each offset after processing"
	}
	locations := slices.DeleteFunc([]string{location, c.InCode}, func(s string) bool { return s == "" })
	if len(locations) > 0 {
		text += "  (" + strings.Join(locations, "; ") + ")"
	}
	return text
}

// writeStoryFiles writes the replay command of each violation that the settings cause and, if hasStories is set, its story.
func (r *Report) writeStoryFiles(w io.Writer, hasStories bool) {
	hasLostWrite := false
	for _, f := range r.Findings {
		c := f.Counterexample
		if !f.IsCausedBySettings() {
			continue
		}
		title := fmt.Sprintf("%s (%s)", f.Guarantee, c.Anomaly.Kind)
		if !hasStories {
			writeReplayCommand(w, c, fmt.Sprintf("  # the story of %s, in %s", title, english.Plural(len(c.Story), "line", "")))
			continue
		}
		fmt.Fprintln(w)
		writeWrapped(w, title+": "+strings.ReplaceAll(c.Anomaly.Text, "\n", " "))
		// A log that loses a record is not linearizable either, and the story is the same.
		hasLostWrite = hasLostWrite || f.Guarantee == txnsim.NoLoss && c.Anomaly.Kind != "unprocessed"
		if !hasLostWrite || f.Guarantee != txnsim.Linearizable {
			for _, line := range c.Story {
				fmt.Fprintln(w, line)
			}
		}
		writeReplayCommand(w, c, "")
	}
}

// listSettingLines returns a line of settings for each source (each file, the defaults, the assumptions and the pattern's code), and the notes.
func (r *Report) listSettingLines() (lines []string) {
	keys := slices.SortedFunc(maps.Keys(r.Settings), func(a, b string) int {
		x, y := r.Settings[a].location, r.Settings[b].location
		return cmp.Or(cmp.Compare(x.File, y.File), x.Line-y.Line, cmp.Compare(catalog.RoleOf(a), catalog.RoleOf(b)), cmp.Compare(a, b))
	})
	var headings []string
	items := map[string][]string{}
	for _, key := range keys {
		s := r.Settings[key]
		if !s.isShown {
			continue
		}
		heading := string(s.Status)
		item := key + "=" + s.Value
		switch {
		case s.location.Line > 0:
			heading = "Set in " + s.location.File
			item = fmt.Sprintf("%s%s(line%[2]s%d)", item, nonBreakingSpace, s.location.Line)
		case s.location.File == "--set":
			heading = "Set by --set"
		case s.Status == Set:
			heading = "Reported by " + s.location.File
		}
		if items[heading] == nil && s.Status == Set {
			headings = append(headings, heading)
		}
		items[heading] = append(items[heading], item)
	}
	items["By default"] = items[string(Default)]
	items["Assumed"] = items[string(Assumed)]
	items["Not modelled"] = r.NotModelled
	const inCode = "Set in the pattern's code"
	for _, name := range slices.Sorted(maps.Keys(r.ApplicationSettings)) {
		for _, key := range slices.Sorted(maps.Keys(r.ApplicationSettings[name])) {
			items[inCode] = append(items[inCode], fmt.Sprintf("%s=%s%s(%s)", key, r.ApplicationSettings[name][key], nonBreakingSpace, name))
		}
	}
	for _, heading := range append(headings, "By default", "Assumed", inCode, "Not modelled") {
		if len(items[heading]) > 0 {
			lines = append(lines, heading+": "+strings.Join(items[heading], ", "))
		}
	}
	for _, note := range r.Notes {
		lines = append(lines, "Note: "+note)
	}
	return lines
}
