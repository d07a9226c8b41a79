//go:build kafka

package kafka

import (
	"errors"
	"flag"
	"fmt"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/txnsim/txnsim/experiments/conformance"
)

func TestModelMatchesKafkaOnRandomSequences(t *testing.T) {
	for _, target := range conformance.ListTargets()[:2] {
		t.Run(target.Name, func(t *testing.T) {
			cfg, err := target.BuildConfig()
			if err != nil {
				t.Fatal(err)
			}
			cluster, err := LaunchCluster(t.Context(), target)
			if err != nil {
				t.Fatal(err)
			}
			defer cluster.Close()
			conformance.Compare(t, target, func() conformance.Cluster { return cluster }, func() conformance.Cluster { return conformance.NewModel(cfg, 0) })
		})
	}
}

func TestSuiteRunsOnRealKafka(t *testing.T) {
	target := conformance.ListTargets()[0]
	cluster, err := LaunchCluster(t.Context(), target)
	if err != nil {
		t.Fatal(err)
	}
	defer cluster.Close()
	kafka := func() conformance.Cluster { return cluster }

	t.Run("the Java client verifies what it reads", func(t *testing.T) {
		if err := Verify(t.Context(), target.Release, cluster.Bootstrap(), 300); err != nil {
			t.Error(err)
		}
	})
	t.Run("Kafka's responses are reproducible", func(t *testing.T) {
		conformance.Compare(t, target, kafka, kafka)
	})
	t.Run("a difference is found and shrunk", func(t *testing.T) {
		// On a busy machine rapid's default of 30 s would interrupt shrinking.
		if err := errors.Join(flag.Set("rapid.nofailfile", "true"), flag.Set("rapid.shrinktime", "10m")); err != nil {
			t.Fatal(err)
		}
		capture := &failureCapture{T: t}
		conformance.Compare(capture, target, kafka, func() conformance.Cluster { return ignoresRequireStable{cluster} })
		t.Log(capture.difference)
		if !strings.Contains(capture.difference, "expected: UNSTABLE_OFFSET_COMMIT") || strings.Count(capture.difference, "\n") > 25 {
			t.Error("expected a short transcript that ends in an unstable offset")
		}
	})
}

// ignoresRequireStable is a Cluster with an injected bug: it clears RequireStable in OffsetFetch.
type ignoresRequireStable struct{ conformance.Cluster }

func (f ignoresRequireStable) Send(broker int32, req kmsg.Request) conformance.Reply {
	if fetch, ok := req.(*kmsg.OffsetFetchRequest); ok {
		fetch.RequireStable = false
	}
	return f.Cluster.Send(broker, req)
}

// failureCapture keeps the difference that rapid reports, instead of failing the test.
type failureCapture struct {
	*testing.T
	difference string
}

func (c *failureCapture) Logf(format string, args ...any) { c.Log(fmt.Sprintf(format, args...)) }
func (c *failureCapture) Errorf(string, ...any)           {}
func (c *failureCapture) Fail()                           {}
func (c *failureCapture) FailNow()                        {}

func (c *failureCapture) Log(args ...any) {
	if text := fmt.Sprint(args...); strings.Contains(text, "differs") {
		c.difference = text
	}
}
