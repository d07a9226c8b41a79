package historyfile

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/txnsim/txnsim/checker"
)

// String formats the verdict, each violation with its proof, and the counts of tolerated
// anomalies.
func (r *Report) String() string {
	var b strings.Builder
	s := r.Stats
	fmt.Fprintf(&b, "%s: %s and %s, by %s in %s.\n", verdictHeadings[r.Verdict],
		formatCount(s.Sends, "send"), formatCount(s.Reads, "read"), formatCount(s.Clients, "client"), formatCount(s.Partitions, "partition"))
	for _, row := range [][2]string{{verdictViolated, "violated:"}, {verdictUnknown, "undecided:"}, {verdictOK, "kept:"}, {verdictUnchecked, "unchecked:"}} {
		var names []string
		for _, g := range checker.Guarantees() {
			if r.Guarantees[g] == row[0] {
				names = append(names, string(g))
			}
		}
		if names != nil {
			fmt.Fprintf(&b, "  %-10s %s\n", row[1], strings.Join(names, ", "))
		}
	}
	if r.Incomplete != "" {
		fmt.Fprintf(&b, "\nThe history is incomplete: %s.\n", replaceControlChars(r.Incomplete))
	}
	for _, group := range slices.Sorted(maps.Keys(r.NotOwed)) {
		fmt.Fprintf(&b, "\nGroup %q does not owe %s sent before it started at the latest offset.\n", group, formatCount(r.NotOwed[group], "record"))
	}
	shown := map[checker.Kind]bool{}
	tolerated := map[checker.Kind]int{}
	for _, a := range r.Anomalies {
		// A tolerated unseen record is printed if it is the reason for an undecided verdict.
		explainsVerdict := a.Kind == checker.Unseen && r.Verdict == verdictUnknown
		if a.Tolerated && !explainsVerdict {
			tolerated[a.Kind]++
			continue
		}
		shown[a.Kind] = true
		fmt.Fprintf(&b, "\n%s (%s): %s\n", a.Kind, cmp.Or(a.Guarantee, "undecided"), replaceControlChars(a.Text))
		for _, call := range a.Proof {
			fmt.Fprintf(&b, "  line %d: %s\n", call.Line, replaceControlChars(call.Text))
		}
	}
	omitted := map[checker.Kind]int{}
	for kind, n := range r.Omitted {
		if shown[kind] {
			omitted[kind] = n
		} else {
			tolerated[kind] += n
		}
	}
	writeKindCounts(&b, "\nNot shown: %s.\n", omitted)
	writeKindCounts(&b, "\nTolerated, as Kafka promises no better: %s. See --json for examples.\n", tolerated)
	return b.String()
}

// writeKindCounts writes the nonzero counts with format, or nothing if all are zero.
func writeKindCounts(b *strings.Builder, format string, counts map[checker.Kind]int) {
	var items []string
	for _, kind := range checker.Kinds() {
		if n := counts[kind]; n > 0 {
			items = append(items, fmt.Sprintf("%s %s", humanize.Comma(int64(n)), kind))
		}
	}
	if items != nil {
		fmt.Fprintf(b, format, strings.Join(items, ", "))
	}
}

func formatCount(n int, noun string) string {
	return humanize.Comma(int64(n)) + " " + english.PluralWord(n, noun, "")
}

// replaceControlChars prevents a name in the file from injecting report lines or terminal
// escape sequences.
func replaceControlChars(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}
