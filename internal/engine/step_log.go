package engine

import (
	"slices"
	"sync"
	"time"

	"github.com/txnsim/txnsim/checker"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim"
)

// maxLoggedSteps bounds a StepLog. Later steps are dropped.
const maxLoggedSteps = 30_000

// Step is a signal of a run: a message, a call or a typed event.
type Step struct {
	At    time.Duration
	Event string
	// Class identifies the signal without its nodes, records and offsets.
	Class uint64
	// From and To are indexes in World.Nodes. To is NoNode unless the step is a message.
	From, To int32
	IsReply  bool
	// IsApplication is set if an application takes the step, or receives its message.
	IsApplication bool
	// IsMutation is set for a request that can change its receiver's state.
	IsMutation bool
	// Kind is nil unless the step is a typed event.
	Kind *sim.EventKind
}

// NoNode is the index of no node.
const NoNode = -1

// IsNotable reports whether the step is a typed event that does not occur in the steady state of a fault-free run.
func (s *Step) IsNotable() bool { return s.Kind != nil && s.Kind.Level() >= sim.Notable }

// IsFaultChange reports whether the step is the start or end of a fault.
func (s *Step) IsFaultChange() bool {
	return s.Kind == sim.KindFaultStarted || s.Kind == sim.KindFaultEnded
}

// ReachedCase records a call of sim.World.Reach, after the step at StepIndex.
type ReachedCase struct {
	StepIndex int
	Case      sim.Case
}

// SlowOp is an operation of the history that returned after at least minSlowOpDuration.
type SlowOp struct {
	NodeIndex  int32
	Start, End time.Duration
}

const minSlowOpDuration = time.Second

// StepLog holds the steps, replica states and coverage points of a run, up to its first quiescence. Its memory can be reused.
type StepLog struct {
	// PrefixLength is the number of initial steps that repeat an earlier run. They have no ReplicaStates or Cases.
	PrefixLength int
	// OnStep, if set, is called after a step is appended and before triggers match it, so it can inject faults at that step.
	OnStep func()

	Steps         []Step
	ReplicaStates []ReplicaState
	Cases         []ReachedCase
	// SlowOps are in order of their start.
	SlowOps []SlowOp
	// WorkloadEndTime is when the workload ran out of records, or sim.Never.
	WorkloadEndTime time.Duration
	// LastActivityAt is the virtual time of the last client activity.
	LastActivityAt time.Duration
	// InitialNodeCount is the number of nodes that no fault added.
	InitialNodeCount int

	run         *run
	replicas    replicaSampler
	classifiers classifierCache
}

// listLoggedKinds omits deliveries, because each message is already a step when it is sent.
var listLoggedKinds = sync.OnceValue(func() []*sim.EventKind {
	return slices.DeleteFunc(sim.EventKinds(), func(kind *sim.EventKind) bool { return kind.Level() == sim.Delivery })
})

// IsTruncated reports whether the log is full, so that steps may be missing.
func (l *StepLog) IsTruncated() bool { return len(l.Steps) == maxLoggedSteps }

// World returns the world of the run. Only OnStep may call it.
func (l *StepLog) World() *sim.World { return l.run.world }

// Timeouts returns the timeouts of the cluster and of the clients created so far. Only OnStep may call it.
func (l *StepLog) Timeouts() []time.Duration { return l.run.host.Timeouts }

// BatchCount returns the number of batches that the workload has started. Only OnStep may call it.
func (l *StepLog) BatchCount() int { return l.run.host.ClaimCount }

// LimitRecords ends the workload after batchCount further batches, and returns the workload.records
// that repeats the run. Only OnStep may call it.
func (l *StepLog) LimitRecords(batchCount int) int { return l.run.host.LimitRecords(batchCount) }

// ListTopics returns the names of the application's topics. Only OnStep may call it.
func (l *StepLog) ListTopics() []string { return listUserTopics(l.run.cluster) }

func (l *StepLog) startLogging(r *run) {
	l.Steps = l.Steps[:0]
	l.ReplicaStates = l.ReplicaStates[:0]
	l.Cases = l.Cases[:0]
	l.SlowOps = l.SlowOps[:0]
	l.InitialNodeCount = len(r.world.Nodes())
	l.run = r
	l.replicas = replicaSampler{log: l}
	r.world.SignalEvents(listLoggedKinds()...)
	r.world.ObserveSignals(l.addSignal)
	r.world.ObserveCases(l.addCase)
}

func (l *StepLog) stopLogging() {
	r := l.run
	r.world.ObserveSignals(nil)
	r.world.ObserveCases(nil)
	l.LastActivityAt = r.recorder.LastActivity
	if r.host != nil {
		l.WorkloadEndTime = r.host.WorkloadEndTime
	}
	l.addSlowOps()
	l.run = nil
	l.replicas = replicaSampler{}
}

func (l *StepLog) addSlowOps() {
	history := &l.run.recorder.History
	for i := range history.Ops {
		op := &history.Ops[i]
		if op.End == checker.Never || op.End-op.Start < minSlowOpDuration || op.Kind == checker.Read {
			continue
		}
		if node := l.run.world.Node(history.Clients[op.Client].Name); node != nil {
			l.SlowOps = append(l.SlowOps, SlowOp{NodeIndex: int32(node.Index()), Start: op.Start, End: op.End})
		}
	}
}

func (l *StepLog) addCase(c sim.Case) {
	if len(l.Steps) > l.PrefixLength && !l.IsTruncated() {
		l.Cases = append(l.Cases, ReachedCase{StepIndex: len(l.Steps) - 1, Case: c})
	}
}

func (l *StepLog) addSignal(s sim.Signal) {
	if l.IsTruncated() || !s.CanTrigger() {
		return
	}
	l.Steps = append(l.Steps, Step{At: s.From.Now(), Event: s.Event, From: int32(s.From.Index()), To: NoNode, IsReply: s.Reply})
	step := &l.Steps[len(l.Steps)-1]
	step.IsApplication = s.From.Role.Base() == sim.Application || s.To != nil && s.To.Role.Base() == sim.Application
	if s.To != nil {
		step.To = int32(s.To.Index())
		step.IsMutation = !s.Reply && isMutation(s.Message)
	}
	if s.Payload != nil {
		step.Kind = s.Payload.Kind()
	}
	step.Class = l.classifiers.classifySignal(&s)
	l.replicas.trackCommittedOffset(&s)
	if len(l.Steps) > l.PrefixLength {
		l.replicas.sampleReplicas(&s, step)
	}
	if l.OnStep != nil {
		l.OnStep()
	}
}

// isMutation assumes that every message outside Kafka's protocol, such as a database statement, changes state.
func isMutation(m sim.Message) bool {
	_, isKafkaMutation := m.(kafka.Mutation)
	_, isKafkaRequest := m.(kafka.Request)
	return isKafkaMutation || !isKafkaRequest
}
