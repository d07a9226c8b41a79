package app

import (
	"fmt"
	"time"

	"github.com/txnsim/txnsim/internal/fifo"
	"github.com/txnsim/txnsim/sim"
)

// Channel is a Go channel for the tasks of one process. Its contents are lost in a crash.
type Channel[T any] struct {
	process  *Process
	capacity int
	// queue holds the buffered values, followed by those of blocked senders.
	queue         fifo.Queue[T]
	receivedCount int
	isClosed      bool
	changed       sim.Cond
}

// NewChannel returns a channel that buffers capacity values.
func NewChannel[T any](p *Process, capacity int) *Channel[T] {
	if capacity < 0 {
		panic(fmt.Sprintf("NewChannel: capacity=%d must not be negative", capacity))
	}
	return &Channel[T]{process: p, capacity: capacity}
}

// Send blocks until value is buffered or received. It panics if the channel is closed before that.
func (c *Channel[T]) Send(value T) {
	task := c.process.node().Call("SendToChannel")
	task.Idle = false
	index := c.receivedCount + c.queue.Len()
	isAccepted := func() bool { return index-c.receivedCount < c.capacity }
	if !c.isClosed {
		c.queue.Push(value)
		c.changed.Broadcast()
		c.changed.WaitUntil(task, sim.Never, func() bool { return isAccepted() || c.isClosed })
		if isAccepted() {
			return
		}
	}
	panic("Channel.Send: the channel is closed")
}

// Receive returns the next value, or false if the channel is closed and empty. The task is idle while it waits.
func (c *Channel[T]) Receive() (value T, ok bool) { return c.ReceiveWithin(sim.Never) }

// ReceiveWithin is Receive, but also returns false after timeout. A timeout of 0 does not block.
func (c *Channel[T]) ReceiveWithin(timeout time.Duration) (value T, ok bool) {
	node := c.process.node()
	task := node.Call("ReceiveFromChannel")
	task.Idle = task.Idle || timeout > 0
	isReady := c.changed.WaitUntil(task, node.World().Deadline(timeout), func() bool { return c.queue.Len() > 0 || c.isClosed })
	task.Idle = task.Idle && !isReady
	if c.queue.Len() == 0 {
		return value, false
	}
	c.receivedCount++
	c.changed.Broadcast()
	return c.queue.Pop(), true
}

// Close makes Receive return false once the channel is empty. It panics if the channel is already closed.
func (c *Channel[T]) Close() {
	c.process.node().Task()
	if c.isClosed {
		panic("Channel.Close: the channel is already closed")
	}
	c.isClosed = true
	c.changed.Broadcast()
}

// WaitGroup waits for tasks of one process.
type WaitGroup struct {
	process      *Process
	runningCount int
	changed      sim.Cond
}

// NewWaitGroup returns a group with no tasks.
func NewWaitGroup(p *Process) *WaitGroup { return &WaitGroup{process: p} }

// Go is Process.Go for a task that Wait waits for.
func (g *WaitGroup) Go(task func() error) {
	g.runningCount++
	g.process.Go(func() error {
		err := task()
		g.runningCount--
		g.changed.Broadcast()
		return err
	})
}

// Wait blocks until every task of the group has returned. The caller is idle
// while it waits, so those tasks determine whether the process has pending work.
func (g *WaitGroup) Wait() {
	task := g.process.node().Call("WaitForTasks")
	task.Idle = true
	g.changed.WaitUntil(task, sim.Never, func() bool { return g.runningCount == 0 })
	task.Idle = false
}
