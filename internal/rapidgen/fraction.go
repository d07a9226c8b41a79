package rapidgen

import (
	"sync"
	"time"
	"unicode"

	"pgregory.net/rapid"
)

// fractionScale is the number of values of a fraction.
const fractionScale = 4096

// fraction is a uniform draw from [0, 1), in units of 1/fractionScale. It shrinks toward 0.
type fraction int

// uniformRunes is the source of fractions. rapid's integers are biased toward small values, and
// hashing them would prevent shrinking. Its choice among Unicode tables is uniform and shrinks
// toward the first, so each value is a table of one rune. A power of two avoids rejection
// sampling, so every draw consumes the same number of words.
var uniformRunes = sync.OnceValue(func() *rapid.Generator[rune] {
	tables := make([]*unicode.RangeTable, fractionScale)
	for value := range uint16(fractionScale) {
		tables[value] = &unicode.RangeTable{R16: []unicode.Range16{{Lo: value, Hi: value, Stride: 1}}}
	}
	return rapid.RuneFrom(nil, tables...)
})

func drawFraction(t *rapid.T, label string) fraction { return fraction(uniformRunes().Draw(t, label)) }

// mapToIndex maps f monotonically to [0, count).
func (f fraction) mapToIndex(count int) int { return int(f) * count / fractionScale }

// splitInterval returns mapToIndex(count), and the position of f within that index's interval.
func (f fraction) splitInterval(count int) (index int, remainder fraction) {
	return f.mapToIndex(count), f * fraction(count) % fractionScale
}

// scaleDuration maps f to [0, limit).
func (f fraction) scaleDuration(limit time.Duration) time.Duration {
	return limit / fractionScale * time.Duration(f)
}

// mapToLogUniform maps f to [low, high], with the same probability for each doubling. It uses
// integers, so that a draw has the same value on every platform.
func (f fraction) mapToLogUniform(low, high time.Duration) time.Duration {
	doublingCount := 1
	for low<<doublingCount < high {
		doublingCount++
	}
	exponent, remainder := f.splitInterval(doublingCount)
	start := low << exponent
	return (start + remainder.scaleDuration(min(start, high-start))).Round(min(low, time.Millisecond))
}

// selectElement returns the element at f, or the zero value if choices is empty.
func selectElement[T any](f fraction, choices []T) T {
	if len(choices) == 0 {
		var zero T
		return zero
	}
	return choices[f.mapToIndex(len(choices))]
}

// selectGroupedElement selects a group and then an element, so a group's probability does not depend on its size.
func selectGroupedElement[T any](f fraction, groups [][]T) T {
	_, remainder := f.splitInterval(len(groups))
	return selectElement(remainder, selectElement(f, groups))
}

// appendGroup appends group weight times, unless it is empty.
func appendGroup[T any](groups [][]T, group []T, weight int) [][]T {
	if len(group) == 0 {
		return groups
	}
	for range weight {
		groups = append(groups, group)
	}
	return groups
}

func filterSlice[T any](elements []T, accept func(T) bool) []T {
	var accepted []T
	for _, element := range elements {
		if accept(element) {
			accepted = append(accepted, element)
		}
	}
	return accepted
}
