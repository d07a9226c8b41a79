// Package stack grows a goroutine's stack in advance, while there are few frames to copy.
package stack

// Reserve gives a new goroutine the 8 kB that a run's calls need. Otherwise
// the runtime doubles the stack when it is full, and has to adjust every frame.
//
//go:noinline
func Reserve() { keepAlive(new([5 << 10]byte)) }

//go:noinline
func keepAlive(*[5 << 10]byte) {}
