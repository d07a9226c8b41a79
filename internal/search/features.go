package search

import (
	"slices"
	"time"

	"github.com/txnsim/txnsim/internal/engine"
	modelevent "github.com/txnsim/txnsim/model/event"
	"github.com/txnsim/txnsim/sim"
)

// family is an abstraction of the state of a run. The corpus selects a family first,
// so that a family's probability does not depend on its feature count.
type family uint8

const (
	stepFamily            family = iota // the class of a step, or a reached case
	holdFamily                          // the class of a step, with a held request whose sender has timed out
	lateEffectFamily                    // the class of a typed event, with the late request that causes it
	staleNodeFamily                     // the class of a step, at a node that has been partitioned or suspended for longer than a timeout
	replicaFamily                       // the state of a replica of the application's topics
	internalReplicaFamily               // the state of a replica of a coordinator's topic
	deadlineFamily                      // the class of a request, with a timeout that an operation of its sender is about to reach
	familyCount
)

// feature is an abstract state, and the step at which a run first reached it.
type feature struct {
	hash      uint64
	stepIndex int
	// class is that of the step, in the families that have one.
	class uint64
	// nodeIndex is the node that the state belongs to, and peerIndex its partition's leader or engine.NoNode.
	nodeIndex, peerIndex int32
	family               family
	isApplication        bool // of the step
}

// featureExtractor lists the distinct features of a run. Its memory can be reused.
type featureExtractor struct {
	features []feature
	isListed map[uint64]bool
	// recentHashes is a direct-mapped cache of isListed, since nearly every step repeats a feature.
	recentHashes [256]uint64
}

func (x *featureExtractor) addFeature(f feature, a, b uint64) {
	f.hash = sim.HashCombine(sim.HashCombine(uint64(f.family), a), b)
	recentHash := &x.recentHashes[f.hash%uint64(len(x.recentHashes))]
	if *recentHash != f.hash && !x.isListed[f.hash] {
		x.isListed[f.hash] = true
		x.features = append(x.features, f)
	}
	*recentHash = f.hash
}

func (x *featureExtractor) addStepFeature(f family, log *engine.StepLog, stepIndex int, context uint64) {
	step := &log.Steps[stepIndex]
	added := feature{family: f, class: step.Class, isApplication: step.IsApplication, stepIndex: stepIndex, nodeIndex: step.From, peerIndex: engine.NoNode}
	x.addFeature(added, step.Class, context)
}

// extractFeatures lists the features of the steps after the log's prefix.
func (x *featureExtractor) extractFeatures(log *engine.StepLog, faults []policyFault, firings []sim.Firing) {
	x.features = x.features[:0]
	if x.isListed == nil {
		x.isListed = map[uint64]bool{}
	}
	clear(x.isListed)
	clear(x.recentHashes[:])
	for i := log.PrefixLength; i < len(log.Steps); i++ {
		step := &log.Steps[i]
		if step.IsFaultChange() {
			continue
		}
		x.addStepFeature(stepFamily, log, i, 0)
		if step.Kind == nil || step.Kind == modelevent.KindRequestTimedOut {
			continue
		}
		for j := range faults {
			x.addFaultFeatures(log, i, &faults[j], &firings[j])
		}
	}
	for _, reached := range log.Cases {
		f := feature{family: stepFamily, stepIndex: reached.StepIndex, nodeIndex: log.Steps[reached.StepIndex].From, peerIndex: engine.NoNode}
		x.addFeature(f, sim.HashString(0, string(reached.Case)), 0)
	}
}

// isLateEffect reports whether a step belongs to the handling of the late request that a Hold released.
func isLateEffect(log *engine.StepLog, stepIndex int, hold *sim.Firing) bool {
	step := &log.Steps[stepIndex]
	if step.At < hold.End || step.At > hold.End+busyPeriod {
		return false
	}
	for i := stepIndex - 1; i >= 0 && log.Steps[i].At == step.At; i-- {
		if log.Steps[i].Kind == modelevent.KindLateRequestHandled && log.Steps[i].From == step.From {
			return true
		}
	}
	return false
}

// staleGracePeriod is how long a node counts as stale after the end of its fault.
const staleGracePeriod = time.Second

// addFaultFeatures combines a step with a fault whose duration has exceeded a timeout.
func (x *featureExtractor) addFaultFeatures(log *engine.StepLog, stepIndex int, f *policyFault, firing *sim.Firing) {
	step := &log.Steps[stepIndex]
	if stage := f.findHoldStage(stepIndex); stage != requestPending && step.At < firing.End && step.From == f.heldRequest.To {
		x.addStepFeature(holdFamily, log, stepIndex, f.heldRequest.Class+uint64(stage))
	}
	if f.heldRequest.IsMutation && step.From == f.heldRequest.To && isLateEffect(log, stepIndex, firing) {
		x.addStepFeature(lateEffectFamily, log, stepIndex, f.heldRequest.Class+uint64(f.findHoldStage(stepIndex)))
	}
	isStale := f.staleAfter > 0 && min(step.At, firing.End) > firing.At+f.staleAfter && step.At < firing.End+staleGracePeriod
	if isStale && f.nodeIndex == step.From {
		x.addStepFeature(staleNodeFamily, log, stepIndex, 0)
	}
}

// addDeadlineFeatures combines a mutation with each timeout that the oldest pending
// operation of its sender would exceed if the mutation were delayed for requestTimeout.
func (x *featureExtractor) addDeadlineFeatures(log *engine.StepLog, timeouts []time.Duration, requestTimeout time.Duration) {
	for i := log.PrefixLength; i < len(log.Steps) && len(log.SlowOps) > 0; i++ {
		step := &log.Steps[i]
		if !step.IsMutation {
			continue
		}
		oldest := slices.IndexFunc(log.SlowOps, func(op engine.SlowOp) bool {
			return op.NodeIndex == step.From && op.Start <= step.At && step.At < op.End
		})
		if oldest < 0 {
			continue
		}
		age := step.At - log.SlowOps[oldest].Start
		for _, timeout := range timeouts {
			if timeout > requestTimeout && age < timeout && age+requestTimeout >= timeout {
				x.addStepFeature(deadlineFamily, log, i, uint64(timeout))
			}
		}
	}
}

func (x *featureExtractor) addReplicaFeatures(log *engine.StepLog) {
	for _, replica := range log.ReplicaStates {
		f := feature{family: replicaFamily, stepIndex: replica.StepIndex, nodeIndex: replica.NodeIndex, peerIndex: replica.LeaderIndex}
		if replica.IsInternal {
			f.family = internalReplicaFamily
		}
		var context uint64
		if replica.IsLasting {
			context = 1
		}
		x.addFeature(f, context, uint64(replica.State))
	}
}
