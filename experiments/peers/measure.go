package main

import (
	"context"
	"runtime"
	"slices"
	"time"
)

// A clock returns the elapsed time.
type clock func() time.Duration

var startTime = time.Now()

func getWallTime() time.Duration { return time.Since(startTime) }

// A stepFunc performs one batch of work, and returns the number of completed units.
type stepFunc func(context.Context) (units int, err error)

// measureRates returns the median units per second of each step, after one warm-up round. The steps are
// interleaved, so that background load affects them equally.
func (b benchmark) measureRates(ctx context.Context, now clock, steps ...stepFunc) ([]float64, error) {
	samples := make([][]float64, len(steps))
	for range 1 + b.roundCount {
		for i, step := range steps {
			runtime.GC() // excludes the previous step's garbage from this measurement
			units := 0
			start := now()
			for units == 0 || now()-start < b.roundDuration {
				n, err := step(ctx)
				if err != nil {
					return nil, err
				}
				units += n
			}
			samples[i] = append(samples[i], float64(units)/(now()-start).Seconds())
		}
	}
	medians := make([]float64, len(steps))
	for i := range samples {
		medians[i] = computeMedian(samples[i][1:])
	}
	return medians, nil
}

func computeMedian(values []float64) float64 {
	values = slices.Sorted(slices.Values(values))
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}
