package app

import (
	"github.com/txnsim/txnsim/model/event"
	"github.com/txnsim/txnsim/sim"
)

// TaskState is the lifecycle state of a stream task, the unit of work for one input partition.
type TaskState = event.TaskState

// The values of TaskState.
const (
	TaskCreated     = event.TaskCreated
	TaskRestoring   = event.TaskRestoring
	TaskRunning     = event.TaskRunning
	TaskStandby     = event.TaskStandby
	TaskClosed      = event.TaskClosed
	TaskClosedDirty = event.TaskClosedDirty
)

// RecordTaskState emits an event for stories, triggers and coverage: the task that reads input has entered state.
func (p *Process) RecordTaskState(input TopicPartition, state TaskState) {
	if p.node().IsObserved(event.KindTaskStateChanged) {
		sim.Emit(p.node(), event.TaskStateChanged{Task: input.String(), State: state})
	}
}
