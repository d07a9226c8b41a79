package checker_test

import (
	"strings"
	"testing"

	"github.com/txnsim/txnsim/checker"
	"github.com/txnsim/txnsim/checker/checkertest"
)

func TestVisualizeRendersEveryLinearizabilityViolation(t *testing.T) {
	kinds := []checker.Kind{checker.PhantomRead, checker.InconsistentOffsets, checker.VanishedRecord, checker.FutureRead, checker.RealtimeOrder, checker.StaleOffset}
	for _, kind := range kinds {
		shown := 0
		for seed := range uint64(10) {
			h := checkertest.Corrupt(checkertest.Generate(seed, 200), kind, seed)
			if h == nil {
				continue
			}
			for i := range h.Clients {
				h.Clients[i].Name += "<img>"
			}
			for _, a := range checker.CheckAll(h).Anomalies {
				var page strings.Builder
				if err := checker.Visualize(&page, h, a); err != nil {
					t.Fatal(err)
				}
				if (page.Len() > 0) != (a.Guarantee == checker.Linearizable) {
					t.Fatalf("%d bytes for %s (%s), seed %d", page.Len(), a.Guarantee, a.Kind, seed)
				}
				// Porcupine writes descriptions as JSON, and then into the page as HTML.
				if strings.Contains(page.String(), `\u003cimg`) {
					t.Fatal("a client name is not HTML-escaped")
				}
				if a.Kind == kind && strings.Contains(page.String(), `\u0026lt;img`) {
					shown++
				}
			}
		}
		if shown == 0 {
			t.Errorf("no %s was shown", kind)
		}
	}
}
