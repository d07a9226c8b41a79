package bank_test

import (
	"regexp"
	"testing"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/examples/bank"
)

func newScenario(holdsLocks bool) txnsim.Scenario {
	scenario := txnsim.Builtin("consume-transform-produce") // for its safe settings
	scenario.Protocol = bank.NewProtocol(holdsLocks)
	scenario.Expect = []txnsim.Guarantee{txnsim.ExactlyOnce, txnsim.Live}
	return scenario
}

func TestBankConservesMoney(t *testing.T) {
	report := exploreScenario(t, newScenario(true))
	if report.Verdict != txnsim.OK {
		t.Error(report)
	}
}

func TestStoryShowsLostUpdate(t *testing.T) {
	story := exploreScenario(t, newScenario(false)).String()
	t.Log(story)
	for _, expected := range []string{
		`"money is conserved" does not hold: the balances sum to -?\d+`,
		`commits row account/\w+ = "-?\d+" for teller-\w+, overwriting "-?\d+", which was written after that client's read`,
	} {
		if !regexp.MustCompile(expected).MatchString(story) {
			t.Errorf("the story does not match %q", expected)
		}
	}
}

func exploreScenario(t *testing.T, scenario txnsim.Scenario) *txnsim.Report {
	t.Helper()
	simulator, err := txnsim.New(scenario)
	if err != nil {
		t.Fatal(err)
	}
	return simulator.Explore(t.Context(), txnsim.Options{Seed: 1, Runs: 300, Workers: 1})
}
