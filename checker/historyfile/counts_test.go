package historyfile

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/txnsim/txnsim/checker"
	"github.com/txnsim/txnsim/checker/checkertest"
)

func TestCountsRoundTrip(t *testing.T) {
	h := checkertest.Corrupt(checkertest.Generate(1, 20), checker.Overcount, 1)
	var text bytes.Buffer
	if err := Write(&text, h); err != nil {
		t.Fatal(err)
	}
	f, err := readJSONLines(text.String())
	if err != nil || !slices.Equal(f.History.Counts, h.Counts) {
		t.Fatalf("got %v and error %v, expected Counts=%v", f, err, h.Counts)
	}
	anomalies := checker.Check(f.History, checker.NoDuplicates).Anomalies
	if len(anomalies) != 1 || anomalies[0].Kind != checker.Overcount {
		t.Errorf("got %v, expected one overcount", anomalies)
	}
	for valid, invalid := range map[string]string{`"count":`: `"count":-`, `"type":"read",`: `"type":"read","count":1,`} {
		_, err := readJSONLines(strings.Replace(text.String(), valid, invalid, 1))
		if err == nil || !strings.Contains(err.Error(), `"count"`) {
			t.Errorf("%s: got error %v, expected one that names the field", invalid, err)
		}
	}
}
