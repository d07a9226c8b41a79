package broker

import (
	"maps"
	"slices"

	"github.com/txnsim/txnsim/model/group"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/model/txn"
	"github.com/txnsim/txnsim/sim"
)

// Replica is a snapshot of one replica's local state, for the trace.
type Replica struct {
	*kafka.PartitionState
	IsLeader                        bool
	HighWatermark, LastStableOffset int64
	// The log consists of the first RetainedBatchCount batches of the previous snapshot, followed by AddedBatches.
	RetainedBatchCount int
	AddedBatches       []*kafka.Batch
}

// Key implements sim.StateSnapshot.
func (r Replica) Key() string { return "partition " + r.String() }

// Resigned records in the trace that the broker no longer coordinates the entity with this
// key.
type Resigned string

// Key implements sim.StateSnapshot.
func (r Resigned) Key() string { return string(r) }

// WatchState implements sim.Inspector.
func (h *Host) WatchState(emit func(sim.StateSnapshot)) func() {
	var replicas kafka.PartitionMap[*replicaTracker]
	txns, groups := statusTracker[txn.Status]{}, statusTracker[group.Status]{}
	return func() {
		if !h.Node.Up() {
			txns.emitChanges(func(func(txn.Status) bool) {}, emit)
			groups.emitChanges(func(func(group.Status) bool) {}, emit)
			return
		}
		for _, r := range h.running.replicaList {
			if replicas.Get(r.tp) == nil {
				replicas.Set(r.tp, &replicaTracker{})
			}
			replicas.Get(r.tp).emitChanges(r, emit)
		}
		txns.emitChanges(h.running.txnCoordinator.Statuses, emit)
		groups.emitChanges(h.running.groupCoordinator.YieldStatuses, emit)
	}
}

// replicaTracker holds the last emitted snapshot of a replica, and its batches.
type replicaTracker struct {
	Replica
	batches []*kafka.Batch
}

// emitChanges emits a snapshot of r if it differs from the previous one.
func (s *replicaTracker) emitChanges(r *replica, emit func(sim.StateSnapshot)) {
	batches := r.log.Batches()
	commonPrefix := min(len(batches), len(s.batches))
	for commonPrefix > 0 && batches[commonPrefix-1] != s.batches[commonPrefix-1] {
		commonPrefix--
	}
	current := Replica{r.state, r.isLeader, r.log.HighWatermark(), r.log.LastStableOffset(), commonPrefix, batches[commonPrefix:]}
	isLogUnchanged := commonPrefix == len(s.batches) && len(current.AddedBatches) == 0
	isRoleUnchanged := current.PartitionState == s.PartitionState && current.IsLeader == s.IsLeader
	areOffsetsUnchanged := current.HighWatermark == s.HighWatermark && current.LastStableOffset == s.LastStableOffset
	if r.state == nil || isLogUnchanged && isRoleUnchanged && areOffsetsUnchanged {
		return
	}
	current.AddedBatches = slices.Clone(current.AddedBatches)
	s.Replica = current
	s.batches = append(s.batches[:commonPrefix], current.AddedBatches...)
	emit(current)
}

type status[S any] interface {
	sim.StateSnapshot
	Equal(S) bool
}

// statusTracker holds the last emitted status of each transactional id or group, by key.
type statusTracker[S status[S]] map[string]S

// emitChanges emits each new or changed status, and Resigned for each key that is no longer
// present.
func (tracker statusTracker[S]) emitChanges(statuses func(func(S) bool), emit func(sim.StateSnapshot)) {
	var keys []string
	for s := range statuses {
		key := s.Key()
		if old, ok := tracker[key]; !ok || !old.Equal(s) {
			tracker[key] = s
			emit(s)
		}
		keys = append(keys, key)
	}
	if len(keys) == len(tracker) {
		return
	}
	for _, key := range slices.Sorted(maps.Keys(tracker)) {
		if !slices.Contains(keys, key) {
			delete(tracker, key)
			emit(Resigned(key))
		}
	}
}
