package protocols_test

import (
	"strings"
	"testing"

	"github.com/txnsim/txnsim"
)

// newSimulator returns a simulator of variant with overrides applied, which checks every
// guarantee.
func newSimulator(t testing.TB, variant string, overrides ...string) *txnsim.Simulator {
	t.Helper()
	fields := append(strings.Fields(variant), overrides...)
	settings := txnsim.Settings{}
	for _, field := range fields[1:] {
		key, value, _ := strings.Cut(field, "=")
		settings[key] = value
	}
	scenario := txnsim.Builtin(fields[0]).With(settings)
	scenario.Expect = nil
	s, err := txnsim.New(scenario)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func runSchedule(t testing.TB, s *txnsim.Simulator, schedule txnsim.Schedule) *txnsim.Result {
	t.Helper()
	result, err := s.Run(schedule)
	if err != nil {
		t.Fatal(err)
	}
	for _, a := range result.Anomalies {
		if a.Guarantee == "" {
			t.Fatalf("%s under %+v: %s", a.Kind, schedule, a.Text)
		}
	}
	return result
}
