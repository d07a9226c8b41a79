// Command soak searches safe configurations with random sizes and timeouts. Any
// violation is a bug in the model, in the checker or in Kafka.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"strconv"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/model/config"
	"github.com/txnsim/txnsim/sim"
)

func main() {
	scenarioCount := flag.Int("setups", 250, "the number of configurations to generate")
	firstIndex := flag.Int("first", 0, "the index of the first configuration, which is also its seed")
	runs := flag.Int("runs", 4000, "the number of runs for each configuration")
	outputDirectory := flag.String("out", "txnsim-out", "the directory for counterexamples")
	flag.Parse()
	log.SetFlags(0)

	runCount, failureCount := 0, 0
	for n := *firstIndex; n < *firstIndex+*scenarioCount; n++ {
		simulator, err := txnsim.New(generateScenario(uint64(n)))
		if err != nil {
			log.Fatalf("configuration %d: %v", n, err)
		}
		report := simulator.Explore(context.Background(), txnsim.Options{Seed: uint64(n), Runs: *runs})
		runCount += report.Runs
		if report.Verdict == txnsim.OK {
			continue
		}
		failureCount++
		fmt.Printf("configuration %d: %v\n%v", n, report.Scenario.Settings, report)
		if c := report.Counterexample; c != nil {
			if err := c.Save(*outputDirectory); err != nil {
				log.Fatal(err)
			}
			fmt.Println(c.File)
		}
	}
	fmt.Printf("%d runs of %d configurations, of which %d did not pass\n", runCount, *scenarioCount, failureCount)
	os.Exit(min(failureCount, 1))
}

// generateScenario returns a built-in scenario with randomised timeouts, and leaves the workload to the search. It accepts every
// known Kafka defect, so that any violation has an unknown cause.
func generateScenario(seed uint64) txnsim.Scenario {
	r := sim.NewRand(seed, "soak")
	drawChoice := func(choices ...string) string { return choices[r.Below(len(choices))] }
	drawInt := func(lo, hi int) int { return lo + r.Below(hi-lo+1) }
	drawIntSetting := func(lo, hi int) string { return strconv.Itoa(drawInt(lo, hi)) }
	requestTimeout, brokerSession := drawInt(2_000, 30_000), drawInt(3_000, 18_000)
	settings := txnsim.Settings{
		"kafka.version":       drawChoice("4.2", "4.4"),
		"cluster.brokers":     drawChoice("3", "3", "4", "5"),
		"workload.keys":       drawChoice("0", "1", "5", "100"),
		"producer.linger.ms":  drawChoice("0", "5", "100"),
		"producer.batch.size": drawChoice("0", "100", "16384"),
		"producer.max.in.flight.requests.per.connection": drawIntSetting(1, 5),
		"producer.request.timeout.ms":                    strconv.Itoa(requestTimeout),
		"producer.delivery.timeout.ms":                   drawIntSetting(requestTimeout+100, 4*requestTimeout),
		"producer.max.block.ms":                          drawIntSetting(2_000, 60_000),
		"producer.transaction.timeout.ms":                drawIntSetting(5_000, 60_000),
		"consumer.request.timeout.ms":                    drawIntSetting(6_000, 30_000),
		"consumer.max.poll.records":                      drawChoice("1", "5", "500"),
		"consumer.max.poll.interval.ms":                  drawIntSetting(20_000, 300_000),
		"broker.request.timeout.ms":                      drawIntSetting(5_000, 30_000),
		"broker.replica.lag.time.max.ms":                 drawIntSetting(4_000, 30_000),
		"broker.broker.session.timeout.ms":               strconv.Itoa(brokerSession),
		"broker.broker.heartbeat.interval.ms":            strconv.Itoa(brokerSession / 4),
		"broker.leader.imbalance.check.interval.seconds": drawIntSetting(5, 300),
	}
	if r.OneIn(4) {
		settings["consumer.group.protocol"] = "consumer"
	} else {
		settings["consumer.session.timeout.ms"] = drawIntSetting(10_000, 45_000)
		settings["consumer.partition.assignment.strategy"] = drawChoice("range", "roundrobin", "cooperative-sticky")
	}
	scenario := txnsim.Builtin(drawChoice("produce", "consume", "transactions", "transactions", "consume-transform-produce", "consume-transform-produce")).With(settings)
	for _, defect := range config.Defects() {
		scenario.Accept = append(scenario.Accept, defect.Name)
	}
	return scenario
}
