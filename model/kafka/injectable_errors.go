package kafka

import (
	"fmt"
	"maps"
	"slices"

	"github.com/txnsim/txnsim/sim"
)

// ErrorCodeFault makes a broker respond to a client's request with an InjectableError. A broker
// fires it on the next request that qualifies, and on each further one for the fault's duration.
var ErrorCodeFault = sim.RegisterFault(sim.FaultDescriptor{
	Kind: "error-code", Weight: 4, Roles: []sim.Role{sim.Server}, HasDuration: true,
	IsOptIn: true, IsExcludedFromHarsh: true, IsFiredByTarget: true, ValidateError: validateInjectedError,
})

// InjectableError is an error that Kafka can return for a request because of a transient condition.
type InjectableError struct {
	Code Error
	// IsAfterEffect is set if the request takes effect, and Code replaces its successful response.
	// Otherwise the request has no effect.
	IsAfterEffect bool
	// Precondition is the state in which Kafka can return the error.
	Precondition Precondition
}

// Precondition is a predicate on a broker and a request.
type Precondition uint8

// The values of Precondition.
const (
	// AnyBroker always holds.
	AnyBroker Precondition = iota
	// HasCoordinatorKey holds for any request but the InitProducerId of a producer with no transactional id.
	HasCoordinatorKey
	// IsCoordinator holds if the broker coordinates the request's key.
	IsCoordinator
	// IsCoordinatorOrHasNoKey adds to IsCoordinator the broker that waits for a block of producer ids.
	IsCoordinatorOrHasNoKey
	// HasCompletedTxn holds if the key's last transaction is complete, so that its markers could still be in flight.
	HasCompletedTxn
	// LeadsReplicated holds if acks is not 0, and the broker leads each partition, which has other replicas.
	LeadsReplicated
	// AwaitsFollowers adds acks=all to LeadsReplicated.
	AwaitsFollowers
	// RequiresFollowers adds min.insync.replicas > 1 to AwaitsFollowers.
	RequiresFollowers
)

// The sources are Kafka 4.4's Partition, DelayedProduce, TransactionStateManager, TransactionCoordinator,
// RPCProducerIdManager, GroupCoordinatorService and CoordinatorOperationExceptionHelper.
var (
	notCoordinator           = InjectableError{Code: NotCoordinator, Precondition: HasCoordinatorKey}
	notCoordinatorAfterWrite = InjectableError{Code: NotCoordinator, Precondition: IsCoordinator, IsAfterEffect: true}
	coordinatorNotAvailable  = InjectableError{Code: CoordinatorNotAvailable, Precondition: IsCoordinator}
	coordinatorLoading       = InjectableError{Code: CoordinatorLoadInProgress, Precondition: IsCoordinatorOrHasNoKey}

	// A loading coordinator returns other codes for Heartbeat and SyncGroup.
	membershipErrors  = []InjectableError{notCoordinator, coordinatorNotAvailable}
	coordinatorErrors = []InjectableError{notCoordinator, coordinatorNotAvailable, coordinatorLoading}
	stateWriteErrors  = append(slices.Clip(coordinatorErrors), notCoordinatorAfterWrite)
	txnStartErrors    = append(slices.Clip(stateWriteErrors), InjectableError{Code: ConcurrentTransactions, Precondition: HasCompletedTxn})
)

// injectableErrors is keyed by the name of the request.
var injectableErrors = map[string][]InjectableError{
	"Produce": {
		{Code: NotLeaderOrFollower, Precondition: LeadsReplicated},
		{Code: NotEnoughReplicas, Precondition: RequiresFollowers},
		{Code: NotLeaderOrFollower, Precondition: AwaitsFollowers, IsAfterEffect: true},
		{Code: RequestTimedOut, Precondition: AwaitsFollowers, IsAfterEffect: true},
		{Code: NotEnoughReplicasAfterAppend, Precondition: RequiresFollowers, IsAfterEffect: true},
	},
	"FindCoordinator":        {{Code: CoordinatorNotAvailable, Precondition: AnyBroker}},
	"InitProducerId":         txnStartErrors,
	"AddPartitionsToTxn":     txnStartErrors,
	"AddOffsetsToTxn":        txnStartErrors,
	"EndTxn":                 stateWriteErrors,
	"OffsetCommit":           stateWriteErrors,
	"TxnOffsetCommit":        stateWriteErrors,
	"OffsetFetch":            coordinatorErrors,
	"JoinGroup":              coordinatorErrors,
	"LeaveGroup":             coordinatorErrors,
	"ConsumerGroupHeartbeat": coordinatorErrors,
	"SyncGroup":              membershipErrors,
	"Heartbeat":              membershipErrors,
}

// findTriggerRequest returns the name of the request that triggers f, or "" if that is not one with injectable errors.
func findTriggerRequest(f *sim.Fault) string {
	if f.On == nil || f.On.Reply || injectableErrors[f.On.Event] == nil {
		return ""
	}
	return f.On.Event
}

// ListInjectableErrors returns the errors that the ErrorCodeFault f permits for the named request. If a request
// with injectable errors triggers f, only that type of request qualifies.
func ListInjectableErrors(f *sim.Fault, requestName string) []InjectableError {
	if trigger := findTriggerRequest(f); trigger != "" && trigger != requestName {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(injectableErrors[requestName]), func(e InjectableError) bool {
		return f.Error != "" && f.Error != e.Code.Error()
	})
}

func validateInjectedError(f sim.Fault) error {
	name := f.Error
	f.Error = ""
	names := map[string]bool{}
	for requestName := range injectableErrors {
		for _, e := range ListInjectableErrors(&f, requestName) {
			names[e.Code.Error()] = true
		}
	}
	if names[name] {
		return nil
	}
	scope := "any request"
	if trigger := findTriggerRequest(&f); trigger != "" {
		scope = trigger
	}
	return fmt.Errorf("error=%q cannot be injected into %s: expected one of %v", name, scope, slices.Sorted(maps.Keys(names)))
}
