package sweep

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/txnsim/txnsim/plots"
)

// Estimator selects how a point's samples are reduced to one estimate with a 95% confidence interval.
type Estimator int

// The estimators. Percent and RunsToFirst depend only on whether a sample is 0.
const (
	// Mean has Student's t interval.
	Mean Estimator = iota
	// Percent is the share of runs whose value is not 0, with the interval of Clopper and Pearson.
	Percent
	// RunsToFirst is the mean number of runs per non-zero sample, and is censored if there is none.
	// If all measures of a grid use it, a point finishes after requiredHitCount non-zero samples.
	RunsToFirst
)

const (
	tailProbability  = 0.025 // on each side of the 95% confidence interval
	requiredHitCount = 10
)

// computeEstimate returns the estimate and its confidence interval. hitCount is the number of non-zero
// samples.
func (e Estimator) computeEstimate(samples []float64, hitCount int) plots.Point {
	nan := math.NaN()
	n, k := float64(len(samples)), float64(hitCount)
	switch {
	case n == 0:
		return plots.Point{Value: nan, Low: nan, High: nan}
	case e == Mean && n == 1:
		return plots.Point{Value: samples[0], Low: nan, High: nan}
	case e == Mean:
		mean, deviation := stat.MeanStdDev(samples, nil)
		halfWidth := distuv.StudentsT{Sigma: 1, Nu: n - 1}.Quantile(1-tailProbability) * stat.StdErr(deviation, n)
		// The lower bound is clamped to 0 if no sample is negative.
		return plots.Point{Value: mean, Low: max(mean-halfWidth, min(slices.Min(samples), 0)), High: mean + halfWidth}
	}
	low, high := 0.0, 1.0
	if k > 0 {
		low = distuv.Beta{Alpha: k, Beta: n - k + 1}.Quantile(tailProbability)
	}
	if k < n {
		high = distuv.Beta{Alpha: k + 1, Beta: n - k}.Quantile(1 - tailProbability)
	}
	if e == Percent {
		return plots.Point{Value: 100 * k / n, Low: 100 * low, High: 100 * high}
	}
	return plots.Point{Value: n / k, Low: 1 / high, High: 1 / low}
}
