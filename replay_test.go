package txnsim_test

import (
	"compress/gzip"
	"encoding/json"
	"os"
	"testing"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/sim"
)

// A saved counterexample is only a seed and a schedule, so it reproduces only while
// event timing is unchanged. An optimisation must not change these digests. A change to
// Kafka's behaviour may update them, with a line in CHANGELOG.md.
//
// The settings cover every event that reactivates an idle follower or ends its fetch session.
func TestRunsKeepTheirTiming(t *testing.T) {
	schedules := readTimingSchedules(t)
	for caseIndex, c := range []struct {
		scenario, settings string
		digest             uint64
	}{
		{"consume-transform-produce", "", 0x9d03ef70df8e2e63},
		{"consume-transform-produce", "kafka.version=3.9 cluster.brokers=5 workload.partitions=12", 0x6e69a35c536f996a},
		{"consume-transform-produce", "consumer.group.protocol=consumer broker.replica.lag.time.max.ms=700", 0x8010fcd7cd786c39},
		{"transactions", "broker.replica.fetch.min.bytes=300 broker.replica.lag.time.max.ms=2000", 0x939e083f3be6cc68},
		{"consume", "topic.retention.ms=3000 broker.log.retention.check.interval.ms=1000 app.commit=auto", 0x7f869121ee7c541},
		{"consume", "topic.unclean.leader.election.enable=true topic.min.insync.replicas=1", 0xb14283f3eb503aaf},
		{"produce", "kafka.fix.leader-epoch-in-fetch=false producer.acks=1 producer.enable.idempotence=false", 0xbacc80211301c8ea},
	} {
		t.Run(c.scenario+" "+c.settings, func(t *testing.T) {
			t.Parallel()
			// The digests date from format 1, whose built-in scenarios had these settings.
			settings := "kafka.version=4.4.0 faults=harsh"
			if c.scenario != "transactions" {
				settings += " app.producer=careful app.first.write=wait"
			}
			if c.scenario == "transactions" || c.scenario == "consume-transform-produce" {
				settings += " kafka.fix.skip-leaderless-markers=false"
			}
			scenario := loadBuiltin(c.scenario, settings+" "+c.settings, txnsim.Live)
			scenario.Accept = nil
			s := newSimulator(t, scenario)
			var digest uint64
			var firedCount int64
			for _, schedule := range schedules[caseIndex] {
				result, err := s.Run(schedule)
				if err != nil {
					t.Fatal(err)
				}
				digest = sim.HashCombine(digest, result.Digest)
				firedCount += result.Stats.FaultsFired
			}
			if firedCount == 0 {
				t.Error("FaultsFired=0 across 100 runs, expected at least 1")
			}
			if digest != c.digest {
				t.Errorf("got the digest %#x, expected %#x", digest, c.digest)
			}
		})
	}
}

// readTimingSchedules returns 100 schedules for each case of TestRunsKeepTheirTiming. They
// are stored, so that the digests do not depend on the search.
func readTimingSchedules(t *testing.T) [][]txnsim.Schedule {
	t.Helper()
	file, err := os.Open("testdata/timing-schedules.json.gz")
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	reader, err := gzip.NewReader(file)
	if err != nil {
		t.Fatal(err)
	}
	var schedules [][]txnsim.Schedule
	if err := json.NewDecoder(reader).Decode(&schedules); err != nil {
		t.Fatal(err)
	}
	return schedules
}
