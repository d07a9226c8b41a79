package conformance

import (
	"errors"
	"flag"
	"slices"
	"testing"

	"github.com/txnsim/txnsim/model/config"
)

var seeds = flag.Uint64("seeds", 1, "multiplies the number of seeds under which each recording is replayed")

// Kafka's responses do not depend on timing or placement, so the model's may not
// depend on its seed.
func TestModelMatchesRecordings(t *testing.T) {
	for _, target := range ListTargets() {
		cfg, err := target.BuildConfig()
		if err != nil {
			t.Fatal(err)
		}
		recordings, err := LoadRecordings(target)
		if err != nil {
			t.Fatal(err)
		}
		for suite, transcripts := range recordings {
			t.Run(target.Name+"/"+suite, func(t *testing.T) {
				t.Parallel()
				runs := *seeds
				if suite != Generated {
					runs *= 5 // only scripts have faults and timeouts
				}
				for i, expected := range transcripts {
					for run := range runs {
						seed := uint64(i)*runs + run
						if err := Replay(NewModel(cfg, seed), target, expected); err != nil {
							t.Errorf("seed %d: %v", seed, err)
							break
						}
					}
				}
			})
		}
	}
}

// The replay must fail when the model has the behaviour of another release.
func TestRecordingsDistinguishReleases(t *testing.T) {
	for _, fix := range []config.Feature{
		config.KeepLeaderEpochOnShrink, config.TransactionVerification, config.HoldHighWatermarkUnderMinISR, config.TransactionV2,
		config.EligibleLeaderReplicas, config.FirstSequenceIsZero, config.StrictMarkerEpoch, config.EpochInVerification,
		config.PendingBeforeIdentity, config.GroupCoordinatorRuntime, config.SkipLeaderlessMarkers,
		config.RetainLastCleanedBatch, config.RetainBatchAtHighWatermark,
	} {
		if !detectsFeatureToggle(t, v2, fix) && !detectsFeatureToggle(t, v1, fix) {
			t.Errorf("no script fails when %s is toggled", config.FeatureTable()[fix].Name)
		}
	}
}

func detectsFeatureToggle(t *testing.T, target Target, fix config.Feature) bool {
	cfg, err := target.BuildConfig()
	suites, suitesErr := LoadSuites(target)
	if err := errors.Join(err, suitesErr); err != nil {
		t.Fatal(err)
	}
	cfg.Features ^= 1 << fix
	cfg.Broker.TxnVerification = cfg.Features.Has(config.TransactionVerification)
	return slices.ContainsFunc(suites, func(s Suite) bool {
		transcripts, err := LoadRecording(target, s.Name)
		if err != nil {
			t.Fatal(err)
		}
		return s.Name != "overflow" && slices.ContainsFunc(transcripts, func(expected Transcript) bool { return Replay(NewModel(cfg, 0), target, expected) != nil })
	})
}

// A release line such as 3.9 would select its latest patch, which is not the recorded one.
func TestModelRunsTheRecordedRelease(t *testing.T) {
	for _, target := range ListTargets() {
		cfg, err := target.BuildConfig()
		if err != nil {
			t.Fatal(err)
		}
		if cfg.Version.String() != target.Release || len(cfg.FeatureOverrides()) > 0 {
			t.Errorf("%s: got release %v with the overrides %v, expected %s with none", target.Name, cfg.Version, cfg.FeatureOverrides(), target.Release)
		}
	}
}
