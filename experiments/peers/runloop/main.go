// Runloop is the child process with which the benchmark times a build of txnsim. It is compiled against
// both the checkout and an earlier commit, so it may use only the API of the first release.
//
//	runloop draw SEED         prints the qualifying schedules as JSON
//	runloop faults DURATION   repeats the schedules on standard input, and prints the number of runs
//	runloop idle DURATION     repeats a mostly idle day, and prints the number of simulated hours
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"runtime"
	"strconv"
	"time"

	"github.com/txnsim/txnsim"
)

var (
	faultySettings = txnsim.Settings{"workload.records": "200", "workload.interval.ms": "0"}
	idleSettings   = txnsim.Settings{"workload.records": "32", "workload.interval.ms": "21600000"}
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 3 {
		log.Fatalf("expected a command and one argument, got %q", os.Args[1:])
	}
	runtime.GOMAXPROCS(1)
	ballast := make([]byte, 64<<20) // as in the parent
	output, err := runCommand(os.Args[1], os.Args[2])
	runtime.KeepAlive(ballast)
	if err == nil {
		err = json.NewEncoder(os.Stdout).Encode(output)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func runCommand(command, argument string) (output any, err error) {
	switch command {
	case "draw":
		return drawSchedules(argument)
	case "faults":
		var schedules []txnsim.Schedule
		if err := json.NewDecoder(os.Stdin).Decode(&schedules); err != nil {
			return nil, fmt.Errorf("reading schedules from standard input: %w", err)
		}
		runCount, _, err := repeatSchedules(faultySettings, schedules, argument)
		return runCount, err
	case "idle":
		_, simulated, err := repeatSchedules(idleSettings, []txnsim.Schedule{{Seed: 1}}, argument)
		return int(simulated.Hours()), err
	default:
		return nil, fmt.Errorf("command %q is not draw, faults or idle", command)
	}
}

func newSimulator(settings txnsim.Settings) (*txnsim.Simulator, error) {
	return txnsim.New(txnsim.Builtin("consume-transform-produce").With(settings))
}

// drawSchedules returns the first schedules in which at least 3 faults fire and at least 60 s pass.
func drawSchedules(seedText string) (schedules []txnsim.Schedule, err error) {
	const scheduleCount = 300
	seed, seedErr := strconv.ParseUint(seedText, 10, 64)
	s, err := newSimulator(faultySettings)
	if err != nil || seedErr != nil {
		return nil, errors.Join(err, seedErr)
	}
	for i := 0; len(schedules) < scheduleCount; i++ {
		result, err := s.Run(s.Schedule(seed, i))
		if err != nil {
			return nil, err
		}
		if result.Stats.FaultsFired >= 3 && result.Stats.Simulated() >= time.Minute {
			schedules = append(schedules, result.Schedule)
		}
	}
	return schedules, nil
}

// repeatSchedules runs and checks all of schedules, repeatedly, until the wall-clock duration has passed.
func repeatSchedules(settings txnsim.Settings, schedules []txnsim.Schedule, durationText string) (runCount int, simulated time.Duration, err error) {
	duration, durationErr := time.ParseDuration(durationText)
	s, err := newSimulator(settings)
	if err != nil || durationErr != nil {
		return 0, 0, errors.Join(err, durationErr)
	}
	for i := range schedules {
		// An assignment would not compile against a commit that has no such field.
		if err := json.Unmarshal([]byte(`{"FastForward": true}`), &schedules[i]); err != nil {
			return 0, 0, err
		}
	}
	for start := time.Now(); runCount == 0 || time.Since(start) < duration; {
		for i, schedule := range schedules {
			result, err := s.Run(schedule)
			if err != nil || result.Verdict() != txnsim.OK {
				return 0, 0, errors.Join(err, fmt.Errorf("schedule %d: expected the verdict ok", i))
			}
			runCount++
			simulated += result.Stats.Simulated()
		}
	}
	return runCount, simulated, nil
}
