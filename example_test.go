package txnsim_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/sim"
)

func ExampleSimulator_Explore() {
	scenario := txnsim.Builtin("produce")
	scenario.Expect = []txnsim.Guarantee{txnsim.NoLoss}
	for _, acks := range []string{"1", "all"} {
		simulator, err := txnsim.New(scenario.With(txnsim.Settings{"producer.acks": acks}))
		if err != nil {
			log.Fatal(err)
		}
		report := simulator.Explore(context.Background(), txnsim.Options{Runs: 300})
		fmt.Printf("acks=%s: %s\n", acks, report.Verdict)
	}
	// Output:
	// acks=1: violated
	// acks=all: ok
}

// A schedule is plain data, so it can also be written as a literal. Here a response is
// delayed until the producer has retried.
func ExampleSimulator_Run() {
	simulator, err := txnsim.New(txnsim.Builtin("produce").With(txnsim.Settings{"producer.enable.idempotence": "false"}))
	if err != nil {
		log.Fatal(err)
	}
	result, err := simulator.Run(txnsim.Schedule{Faults: []sim.Fault{
		{Kind: sim.Hold, On: &sim.Trigger{Event: "Produce", Reply: true}, For: time.Minute},
	}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("fault fired:", result.Firings[0].Fired)
	fmt.Println(result.Keeps(txnsim.NoLoss), result.Keeps(txnsim.NoDuplicates))
	// Output:
	// fault fired: true
	// ok violated
}

func ExampleNew() {
	_, err := txnsim.New(txnsim.Builtin("produce").With(txnsim.Settings{"producer.lingerms": "5"}))
	fmt.Println(err)
	// Output: producer.lingerms: not a setting that txnsim models; the nearest is producer.linger.ms
}
