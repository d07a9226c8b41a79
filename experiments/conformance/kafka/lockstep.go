package kafka

import (
	"sync"

	"github.com/txnsim/txnsim/experiments/conformance"
)

// RunInLockstep runs n scripts concurrently that all have the same faults in the same order. Each fault
// happens once, when every unfinished script has requested it, so the scripts share the latency of
// one JVM restart.
func (c *Cluster) RunInLockstep(n int, script func(i int, c conformance.Cluster)) {
	shared := &lockstep{Cluster: c, runningCount: n}
	var group sync.WaitGroup
	for i := range n {
		group.Go(func() {
			defer shared.leaveBarrier()
			script(i, shared)
		})
	}
	group.Wait()
}

type lockstep struct {
	*Cluster
	mu           sync.Mutex
	runningCount int
	fault        func() error
	waiting      []chan error
}

func (l *lockstep) Stop(id int32) error  { return l.waitAtBarrier(l.Cluster.Stop, id) }
func (l *lockstep) Kill(id int32) error  { return l.waitAtBarrier(l.Cluster.Kill, id) }
func (l *lockstep) Start(id int32) error { return l.waitAtBarrier(l.Cluster.Start, id) }

func (l *lockstep) waitAtBarrier(fault func(int32) error, id int32) error {
	done := make(chan error, 1)
	l.mu.Lock()
	l.fault = func() error { return fault(id) }
	l.waiting = append(l.waiting, done)
	l.runFaultIfAllWaiting()
	l.mu.Unlock()
	return <-done
}

func (l *lockstep) leaveBarrier() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.runningCount--
	l.runFaultIfAllWaiting()
}

func (l *lockstep) runFaultIfAllWaiting() {
	if l.runningCount == 0 || len(l.waiting) < l.runningCount {
		return
	}
	err := l.fault()
	for _, done := range l.waiting {
		done <- err
	}
	l.waiting = nil
}
