package rapidgen

import (
	"testing"
	"time"

	"pgregory.net/rapid"
)

// The uniformity depends on how rapid selects a Unicode table, which it does not document.
func TestFractionsAreUniform(t *testing.T) {
	const bucketCount, expectedCount = 16, 1000
	fractions := rapid.Custom(func(t *rapid.T) fraction { return drawFraction(t, "fraction") })
	var counts [bucketCount]int
	for seed := range bucketCount * expectedCount {
		counts[fractions.Example(seed).mapToIndex(bucketCount)]++
	}
	for _, count := range counts {
		if count < expectedCount*85/100 || count > expectedCount*115/100 {
			t.Fatalf("bucket counts %v, expected about %d each", counts, expectedCount)
		}
	}
}

func TestLogUniformIsMonotonicAndSpansItsRange(t *testing.T) {
	const low, high = 5 * time.Millisecond, 5 * time.Second
	previous := low
	for f := range fraction(fractionScale) {
		value := f.mapToLogUniform(low, high)
		if value < previous || value > high {
			t.Fatalf("fraction %d maps to %v, expected a value in [%v, %v]", f, value, previous, high)
		}
		previous = value
	}
	if previous < high*99/100 {
		t.Errorf("the maximum is %v, expected about %v", previous, high)
	}
}
