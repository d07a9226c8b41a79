package config

import (
	"slices"
	"testing"
)

func TestLibraryDeterminesProtocolAndOffsetFencing(t *testing.T) {
	type fencingFeatures struct{ transactionV2, memberInCommit, requireStable bool }
	const readCommitted = " consumer.isolation.level=read_committed"
	for text, expected := range map[string]fencingFeatures{
		"kafka.client=java":                       {true, true, true},
		"kafka.client=java kafka.version=3.9.1":   {false, true, true},
		"kafka.client=franz-go":                   {true, true, true},
		"kafka.client=librdkafka":                 {false, true, false},
		"kafka.client=librdkafka" + readCommitted: {false, true, true},
		"kafka.client=sarama":                     {false, false, false},
		"kafka.client=sarama" + readCommitted:     {false, false, true},

		"kafka.client=sarama kafka.fix.member-in-txn-offset-commit=true": {false, true, false},
	} {
		cfg := mustParseConfig(t, text)
		consumer, err := cfg.ResolveConsumer(nil)
		if err != nil {
			t.Fatal(err)
		}
		actual := fencingFeatures{cfg.UsesTransactionV2(), cfg.Features.Has(MemberInTxnOffsetCommit), consumer.RequireStable}
		if actual != expected {
			t.Errorf("%s: got %+v, expected %+v", text, actual, expected)
		}
	}
}

func TestLibraryWorkaroundsOverrideDefaults(t *testing.T) {
	for libraryName, workarounds := range libraryWorkarounds {
		library := mustParseConfig(t, "kafka.client="+libraryName).Library
		for defectName := range workarounds {
			defect, err := FindDefect(defectName)
			if err != nil {
				t.Fatal(err)
			}
			if !defect.AffectsRelease(NewestRelease(), library) {
				t.Errorf("libraryWorkarounds[%q] has defect %s, but AffectsRelease is false for that library", libraryName, defectName)
			}
			if defect.SelectWorkaround(library) == defect.workaround {
				t.Errorf("%s, %s: got the general workaround %q", libraryName, defectName, defect.workaround)
			}
			if workaround := defect.SelectWorkaround(libraries[0]); workaround != defect.workaround {
				t.Errorf("java, %s: got %q, expected %q", defectName, workaround, defect.workaround)
			}
		}
	}
}

// resolveClientFeatures visits only clientFeatures, so it would ignore any other feature flag.
func TestEquivalentFeaturesAreClientFeatures(t *testing.T) {
	for _, library := range libraries {
		for feature := range Feature(len(featureTable)) {
			if library.equivalentFeatures.Has(feature) && !slices.Contains(clientFeatures, feature) {
				t.Errorf("%s: clientFeatures lacks %s", library.Name, feature.Key())
			}
		}
	}
}

func TestAffectsReleaseDependsOnLibrary(t *testing.T) {
	for defectName, expected := range map[string][]string{
		"late-end-txn":              {"librdkafka", "sarama"},
		"late-produce-joins-next":   {"librdkafka", "sarama"},
		"late-marker":               {"librdkafka", "sarama"},
		"zombie-offset-commit":      {"sarama"},
		"first-batch-overtaken":     {"java", "librdkafka"},
		"restart-forgets-batches":   {"java", "franz-go"},
		"expiry-renumbers-batches":  {"java", "librdkafka"},
		"deposed-leader-renumbers":  {"java", "franz-go"},
		"rejoin-revives-zombie":     {"java", "librdkafka"},
		"late-heartbeat-orphan":     {"java", "librdkafka", "franz-go"},
		"static-cooperative-orphan": {"java", "librdkafka", "sarama", "franz-go"},
	} {
		defect, err := FindDefect(defectName)
		if err != nil {
			t.Fatal(err)
		}
		var affected []string
		for _, library := range libraries {
			if defect.AffectsRelease(Version{4, 4, 0}, library) {
				affected = append(affected, library.Name)
			}
		}
		if !slices.Equal(affected, expected) {
			t.Errorf("%s on 4.4.0: got %v, expected %v", defectName, affected, expected)
		}
	}
}
