package main

import (
	"encoding/csv"
	"fmt"
	"io"
	"path"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/klauspost/cpuid/v2"
)

// csvFormat is the version of the CSV.
const csvFormat = "1"

// writeMarkdown writes the table and its notes. The Kafka columns appear only if Kafka was measured.
func writeMarkdown(w io.Writer, rows []row) error {
	header := []string{"Work", "Unit", "txnsim", "Built-in scenario", "Peer", "Ratio"}
	if slices.ContainsFunc(rows, func(r row) bool { return r.kafka > 0 }) {
		header = append(header, "Real Kafka, per second", "Ratio")
	}
	var table, notes strings.Builder
	writeLine := func(cells ...string) { fmt.Fprintf(&table, "| %s |\n", strings.Join(cells[:len(header)], " | ")) }
	writeLine(header...)
	writeLine("---", "---", "--:", "--:", "--:", "--:", "--:", "--:")
	formatRatio := func(ratio float64) string {
		if ratio == 0 {
			return ""
		}
		return formatNumber(ratio) + "x"
	}
	for _, r := range rows {
		peer := ""
		if r.peer > 0 {
			peer = r.peerName + ": " + formatNumber(r.peer)
		}
		writeLine("**"+r.name+"**, "+r.description, r.unit, formatNumber(r.txnsim), formatNumber(r.builtin), peer, formatRatio(r.computeRatio(r.peer)), formatNumber(r.kafka), formatRatio(r.computeRatio(r.kafka)))
		fmt.Fprintf(&notes, "- **%s.** %s\n", r.name, r.notes)
	}
	_, err := fmt.Fprintf(w, "%s\n%s\nMeasured on %s.\n", &table, &notes, describeMachine())
	return err
}

// writeCSV writes one record per row, with six significant digits.
func writeCSV(w io.Writer, rows []row) error {
	records := [][]string{{"format", "work", "unit", "txnsim", "builtin", "peer_name", "peer", "ratio", "kafka_per_second", "kafka_ratio", "notes", "machine"}}
	formatCell := func(x float64) string {
		if x == 0 {
			return ""
		}
		return strconv.FormatFloat(x, 'g', 6, 64)
	}
	for _, r := range rows {
		records = append(records, []string{
			csvFormat, r.name, r.unit, formatCell(r.txnsim), formatCell(r.builtin), r.peerName, formatCell(r.peer), formatCell(r.computeRatio(r.peer)),
			formatCell(r.kafka), formatCell(r.computeRatio(r.kafka)), r.notes, describeMachine(),
		})
	}
	return csv.NewWriter(w).WriteAll(records)
}

// computeRatio returns txnsim's rate divided by peer, or 0 if peer was not measured.
func (r row) computeRatio(peer float64) float64 {
	if peer == 0 {
		return 0
	}
	return r.txnsim / peer
}

// formatNumber rounds x to three significant digits, and returns "" for 0.
func formatNumber(x float64) string {
	if x == 0 {
		return ""
	}
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'g', 3, 64), 64)
	return humanize.Commaf(rounded)
}

// describeMachine returns the CPU, the platform and the versions of Go, franz-go and kfake.
func describeMachine() string {
	parts := []string{cpuid.CPU.BrandName, fmt.Sprint(runtime.NumCPU(), " cores"), runtime.GOOS + "/" + runtime.GOARCH, runtime.Version()}
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, module := range info.Deps {
			if name := path.Base(module.Path); name == "franz-go" || name == "kfake" {
				parts = append(parts, name+" "+module.Version)
			}
		}
	}
	return strings.Join(parts, ", ")
}

// getBuildSetting returns the value of the build setting key, or "" if it is unset.
func getBuildSetting(key string) string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, s := range info.Settings {
			if s.Key == key {
				return s.Value
			}
		}
	}
	return ""
}
