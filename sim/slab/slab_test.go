package slab

import (
	"slices"
	"testing"
)

func TestValuesAreZeroedAndDisjointAfterReset(t *testing.T) {
	a, ints := &Arena{RetainChunks: true}, NewAllocator[int64]()
	first := ints.New(a)
	// The rounds end in the first chunk, in a later one, and beyond the last retained chunk.
	for _, sliceCount := range []int{3000, 10, 3000, 300, 3000} {
		a.Reset()
		if NewAllocator[int64]().New(a) != first {
			t.Fatal("the memory was not reused")
		}
		for n := range sliceCount {
			s := ints.Slice(a, (sliceCount-n)%2100)
			if slices.ContainsFunc(s, func(v int64) bool { return v != 0 }) {
				t.Fatalf("a value in slice %d of %d is in use, or was not cleared", n, sliceCount)
			}
			for i := range s {
				s[i] = 1
			}
			_ = append(s, -1) // must not overwrite the next allocation
		}
	}
}

func TestSlicesGrowIndependently(t *testing.T) {
	for _, a := range []*Arena{{}, {RetainChunks: true}} {
		var got, expected [3][]int
		for i := range 10_000 {
			got[i%3], expected[i%3] = append(NewAllocator[int]().Grow(a, got[i%3], 2), i), append(expected[i%3], i)
		}
		for i := range got {
			if !slices.Equal(got[i], expected[i]) {
				t.Errorf("with RetainChunks=%v, slice %d was overwritten", a.RetainChunks, i)
			}
		}
	}
}
