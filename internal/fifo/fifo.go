// Package fifo is a first-in, first-out queue that reuses its memory.
package fifo

// Queue is ready to use at its zero value.
type Queue[T any] struct {
	items []T
	head  int
}

// NewWithBuffer returns an empty queue that uses buffer as its initial storage.
func NewWithBuffer[T any](buffer []T) Queue[T] { return Queue[T]{items: buffer[:0]} }

// Len returns the number of items queued.
func (q *Queue[T]) Len() int { return len(q.items) - q.head }

// Push adds v at the back.
func (q *Queue[T]) Push(v T) { q.items = append(q.items, v) }

// PushUninitialized appends an item and returns a pointer to it, which avoids copying a large item.
// The caller must set all of its fields.
func (q *Queue[T]) PushUninitialized() *T {
	n := len(q.items)
	if n == cap(q.items) {
		var zero T
		q.Push(zero)
	}
	q.items = q.items[:n+1]
	return &q.items[n]
}

// Front returns the oldest item, which stays queued.
func (q *Queue[T]) Front() *T { return &q.items[q.head] }

// Pop removes and returns the oldest item.
func (q *Queue[T]) Pop() T {
	v := q.items[q.head]
	q.DropFront()
	return v
}

// DropFront removes the oldest item without copying it.
func (q *Queue[T]) DropFront() {
	const compactionThreshold = 16
	q.head++
	if q.head == len(q.items) {
		q.Clear()
	} else if 2*q.head > len(q.items)+compactionThreshold {
		q.items = q.items[:copy(q.items, q.items[q.head:])]
		q.head = 0
	}
}

// Items returns the queue, oldest first. It is valid until the next change.
func (q *Queue[T]) Items() []T { return q.items[q.head:] }

// Clear empties the queue.
func (q *Queue[T]) Clear() {
	q.items = q.items[:0]
	q.head = 0
}
