package stack

import "sync"

// HoldBallast makes new goroutines start with 8 kB of stack until release is called. The runtime sets that
// size to the average that the last garbage collection found in use, so the ballast is many idle goroutines
// that each use 5 kB. It is for Kafka clients, which start goroutines for each request and grow every one.
func HoldBallast() (release func()) {
	const goroutineCount = 256
	stopped := make(chan struct{})
	var goroutines sync.WaitGroup
	for range goroutineCount {
		goroutines.Go(func() {
			var frame [5 << 10]byte
			<-stopped
			keepAlive(&frame)
		})
	}
	return func() {
		close(stopped)
		goroutines.Wait()
	}
}
