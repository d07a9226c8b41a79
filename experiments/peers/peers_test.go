//go:build synctests

package main

import (
	"encoding/csv"
	"strings"
	"testing"
)

func TestTxnsimAndKfakeCommitEqualWorkloads(t *testing.T) {
	b := benchmark{t: t, seed: 1}
	for _, w := range []workload{transactions, transform} {
		c, err := b.newCampaign(w.newMinimalScenario())
		if err != nil {
			t.Fatal(err)
		}
		stats, err := c.runSearch(t.Context(), 1, 1)
		if err != nil || stats.Records != int64(w.records*len(w.topics)) {
			t.Fatalf("%s: txnsim wrote %d records: %v", w.name, stats.Records, err)
		}
		peer, err := b.runKfakeWorkload(w) // also verifies the topics
		if err != nil {
			t.Fatal(err)
		}
		// A poll at the end of a partition may return fewer records, which adds transactions.
		minCount := w.records / recordsPerTransaction
		for _, n := range []int{int(stats.CommittedTransactions), peer} {
			if n < minCount || n > minCount+2*partitionCount {
				t.Errorf("%s: txnsim commits %d transactions and kfake %d, expected about %d", w.name, stats.CommittedTransactions, peer, minCount)
			}
		}
	}
}

func TestMarkdownAndCSVContainRatios(t *testing.T) {
	rows := []row{{name: "a", txnsim: 12345, peerName: "p", peer: 1000, kafka: 10, notes: "one, two"}, {name: "b", txnsim: 0.04567}}
	var markdown, text strings.Builder
	if err := writeMarkdown(&markdown, rows); err != nil {
		t.Fatal(err)
	}
	for _, expected := range []string{"| 12,300 |  | p: 1,000 | 12.3x | 10 | 1,230x |\n", "| 0.0457 |  |  |  |  |  |\n"} {
		if !strings.Contains(markdown.String(), expected) {
			t.Errorf("expected %q in\n%s", expected, &markdown)
		}
	}
	if err := writeCSV(&text, rows); err != nil {
		t.Fatal(err)
	}
	records, err := csv.NewReader(strings.NewReader(text.String())).ReadAll()
	if err != nil || len(records) != 3 || records[1][7] != "12.345" {
		t.Errorf("got %q, %v", records, err)
	}
}
