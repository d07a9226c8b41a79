package fifo

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestQueueBehavesLikeASlice(t *testing.T) {
	for seed := range uint64(50) {
		r := rand.New(rand.NewPCG(seed, 0))
		var q Queue[int]
		var expected []int
		for i := range 1000 {
			switch n := r.IntN(200); {
			case n == 0:
				q.Clear()
				expected = nil
			case n < 105 || len(expected) == 0:
				q.Push(i)
				expected = append(expected, i)
			default:
				if front, got := *q.Front(), q.Pop(); front != expected[0] || got != expected[0] {
					t.Fatalf("seed %d: front %d and popped %d, expected %d", seed, front, got, expected[0])
				}
				expected = expected[1:]
			}
			if q.Len() != len(expected) || !slices.Equal(q.Items(), expected) {
				t.Fatalf("seed %d: Items() = %v, expected %v", seed, q.Items(), expected)
			}
		}
	}
}

func TestNonEmptyQueueHasBoundedCapacity(t *testing.T) {
	var q Queue[int]
	for i := range 100_000 {
		q.Push(i)
		if i >= 10 {
			q.Pop()
		}
	}
	if cap(q.items) > 64 {
		t.Errorf("capacity is %d for 10 items, expected at most 64", cap(q.items))
	}
}
