// Package reporttext formats the fields of text reports.
package reporttext

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/mitchellh/go-wordwrap"

	"github.com/txnsim/txnsim/checker"
	"github.com/txnsim/txnsim/internal/engine"
	"github.com/txnsim/txnsim/internal/printable"
	"github.com/txnsim/txnsim/model/config"
)

// FormatCount returns n with thousands separators, followed by noun, pluralised unless n is 1.
func FormatCount[N int | int64](n N, noun string) string {
	return humanize.Comma(int64(n)) + " " + english.PluralWord(int(min(n, 2)), noun, "")
}

// WriteField writes a labelled line of a report, wrapped with a hanging indent.
func WriteField(b *strings.Builder, label, text string) {
	const labelWidth, textWidth = 10, 108
	indent := "\n" + strings.Repeat(" ", 2+labelWidth)
	wrapped := wordwrap.WrapString(printable.EscapeLine(text), textWidth)
	fmt.Fprintf(b, "  %-*s%s\n", labelWidth, label+":", strings.ReplaceAll(wrapped, "\n", indent))
}

// JoinGuarantees returns the names separated by commas.
func JoinGuarantees(guarantees []checker.Guarantee) string {
	words := make([]string, len(guarantees))
	for i, g := range guarantees {
		words[i] = string(g)
	}
	return strings.Join(words, ", ")
}

// FormatSettings returns "key=value" for each setting, sorted by key.
func FormatSettings(s config.Settings) []string {
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(s)) {
		pairs = append(pairs, key+"="+s[key])
	}
	return pairs
}

// WriteSetup writes the release, the client, the accepted defects and the settings.
func WriteSetup(b *strings.Builder, s engine.Setup) {
	release := s.KafkaVersion
	if s.IsVersionAssumed {
		release += " (not released by " + config.SourceDate + ": assumed to be its branch on that date)"
	}
	if s.Extension != "" {
		release += " modified by the extension " + s.Extension
	}
	WriteField(b, "Kafka", fmt.Sprintf("%s, with the %s client", release, s.Client))
	if len(s.AcceptedDefects) > 0 {
		WriteField(b, "accepted", strings.Join(s.AcceptedDefects, ", ")+" (simulated as fixed)")
	}
	groups := []string{"Kafka's defaults"}
	if len(s.Settings) > 0 {
		groups[0] = strings.Join(FormatSettings(s.Settings), ", ")
	}
	for _, name := range slices.Sorted(maps.Keys(s.ApplicationSettings)) {
		groups = append(groups, name+" sets "+strings.Join(FormatSettings(s.ApplicationSettings[name]), ", "))
	}
	WriteField(b, "settings", strings.Join(groups, "; "))
}
