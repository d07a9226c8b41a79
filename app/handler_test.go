package app_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/txnsim/txnsim/app"
	"github.com/txnsim/txnsim/checker"
	"github.com/txnsim/txnsim/sim"
)

func TestErrorPolicyDeterminesVerdict(t *testing.T) {
	errTransient := errors.New("unavailable")
	errInvalid := fmt.Errorf("%w: bad JSON", app.ErrInvalidRecord)
	deadLetter := app.ErrorPolicy{MaxAttempts: 3, DeadLetterTopic: "dead"}
	// The record fails first in its batch, so the commit that follows its skip or dead letter is the first.
	crashBeforeCommit := []sim.Fault{{Kind: sim.Crash, Target: "a-1", On: &sim.Trigger{Event: "CommitSync"}, For: second}}
	const always = 1000
	for name, c := range map[string]struct {
		policy       app.ErrorPolicy
		err          error
		failureCount int
		faults       []sim.Fault

		attemptCount int
		deadLetters  string
		expected     []checker.Kind
	}{
		"a retry succeeds":                       {app.ErrorPolicy{}, errTransient, 9, nil, 10, "", nil},
		"retries are unlimited":                  {app.ErrorPolicy{MaxAttempts: -1, Backoff: time.Second}, errTransient, 20, nil, 21, "", nil},
		"skipping a valid record loses it":       {app.ErrorPolicy{}, errTransient, always, nil, 10, "", []checker.Kind{checker.Unprocessed}},
		"an invalid record is skipped":           {app.ErrorPolicy{}, errInvalid, always, nil, 1, "", nil},
		"a repeated skip is no duplicate":        {app.ErrorPolicy{}, errInvalid, always, crashBeforeCommit, 2, "", nil},
		"a dead letter is the effect":            {deadLetter, errTransient, always, nil, 3, "1", nil},
		"a second dead letter is a duplicate":    {deadLetter, errInvalid, always, crashBeforeCommit, 2, "1 1", []checker.Kind{checker.DuplicateEffect}},
		"a processed dead letter is a duplicate": {deadLetter, errTransient, 3, crashBeforeCommit, 4, "1", []checker.Kind{checker.DuplicateEffect}},
	} {
		t.Run(name, func(t *testing.T) {
			var attemptCount int
			var deadLetters string
			result := runPipeline(t, func(d *app.Deployment) {
				attemptCount = 0
				startHandler(d, c.policy, func(p *app.Process, _ *app.DB, r app.Record) error {
					if r.Value == "1" {
						attemptCount++
						if attemptCount <= c.failureCount {
							return c.err
						}
					}
					p.Process(r)
					return nil
				})
				d.FinalInvariant("dead letters", func(s *app.FinalState) error {
					deadLetters = formatValues(s.ListRecords("dead"))
					return nil
				})
			}, c.faults...)
			requireAnomalyKinds(t, result, c.expected...)
			if attemptCount != c.attemptCount || deadLetters != c.deadLetters {
				t.Errorf("%d attempts and dead letters %q, expected %d and %q", attemptCount, deadLetters, c.attemptCount, c.deadLetters)
			}
		})
	}
}
