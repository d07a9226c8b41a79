package producer_test

import (
	"slices"
	"testing"
	"time"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/app"
	"github.com/txnsim/txnsim/model/config"
	"github.com/txnsim/txnsim/sim"
)

// Two records that are 900 ms apart share a batch. The leader appends it, and the
// producer receives no response until the first record has expired.
func TestExpiryOfOneRecordDuplicatesTheRestOfItsBatch(t *testing.T) {
	for _, c := range []struct {
		name                string
		settings            txnsim.Settings
		isDuplicateExpected bool
	}{
		{"librdkafka", txnsim.Settings{"kafka.client": "librdkafka"}, true},
		{"librdkafka with the fix", txnsim.Settings{"kafka.client": "librdkafka", config.FailBatchesAfterExpiry.Key(): "true"}, false},
		{"java", nil, false},
	} {
		t.Run(c.name, func(t *testing.T) {
			var firstErr, secondErr error
			scenario := txnsim.Scenario{Settings: txnsim.Settings{
				"cluster.brokers": "1", "workload.partitions": "1", "producer.max.in.flight.requests.per.connection": "1",
				"producer.linger.ms": "1000", "producer.request.timeout.ms": "2000", "producer.delivery.timeout.ms": "3000",
			}}
			scenario.Protocol = app.Protocol{Name: "script", Deploy: func(d *app.Deployment) {
				d.Topics("t")
				d.Start("p", 1, func(p *app.Process) error {
					producer := p.Producer(nil)
					first := sendRecord(t, producer, "a")
					p.Sleep(900 * time.Millisecond)
					second := sendRecord(t, producer, "b")
					_, firstErr = first.Wait()
					_, secondErr = second.Wait()
					return nil
				})
			}}
			simulator, err := txnsim.New(scenario.With(c.settings))
			if err != nil {
				t.Fatal(err)
			}
			delayedResponse := sim.Fault{Kind: sim.Hold, On: &sim.Trigger{Event: "Produce", Reply: true, Nth: 1}, For: 10 * time.Second}
			result, err := simulator.Run(txnsim.Schedule{Faults: []sim.Fault{delayedResponse}})
			if err != nil {
				t.Fatal(err)
			}
			if result.Stats.FaultsFired != 1 {
				t.Fatalf("FaultsFired = %d, expected 1", result.Stats.FaultsFired)
			}
			if firstErr == nil {
				t.Errorf("the first record was acknowledged, expected its expiry")
			}
			hasDuplicate := slices.Contains(result.Violated(), txnsim.NoDuplicates)
			if hasDuplicate != c.isDuplicateExpected || (secondErr == nil) != c.isDuplicateExpected {
				t.Errorf("duplicate = %v and second record's error = %v, expected duplicate = %v", hasDuplicate, secondErr, c.isDuplicateExpected)
			}
		})
	}
}
