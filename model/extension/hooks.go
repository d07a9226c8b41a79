package extension

import "github.com/txnsim/txnsim/model/kafka"

// decisionOverridden explains a changed decision for which the hook has emitted no event of its own.
var decisionOverridden = NewEvent("extension.decision-overridden")

// completeHooks gives each nil hook Kafka's behaviour, so that the model only checks whether an
// extension is selected, and makes the others report the decisions that they change.
func (e *Extension) completeHooks() {
	if e.BeginTransaction == nil {
		e.BeginTransaction = func(*Producer) {}
	}
	if e.PrepareRequest == nil {
		e.PrepareRequest = func(*Producer, Request) {}
	}
	e.HandleResponse = wrapHook(e.Name+"'s HandleResponse", e.HandleResponse, getError)
	e.ValidateAppend = wrapHook(e.Name+"'s ValidateAppend", e.ValidateAppend, getError)
	e.ValidateMarker = wrapHook(e.Name+"'s ValidateMarker", e.ValidateMarker, getError)
	e.ValidateAddPartitions = wrapHook(e.Name+"'s ValidateAddPartitions", e.ValidateAddPartitions, getError)
	e.ValidateEndTxn = wrapHook(e.Name+"'s ValidateEndTxn", e.ValidateEndTxn, EndTxnDecision.String)
	e.ChooseNextState = wrapHook(e.Name+"'s ChooseNextState", e.ChooseNextState, func(r TxnRecord) kafka.TxnState { return r.State })
	e.ValidateOffsetCommit = wrapHook(e.Name+"'s ValidateOffsetCommit", e.ValidateOffsetCommit, getError)
}

func getError(err kafka.Error) kafka.Error { return err }

// wrapHook returns a hook that emits decisionOverridden if hook changes the outcome of a decision.
func wrapHook[R Role, Input, Decision any, Outcome comparable](
	name string, hook func(R, Input, Decision) Decision, getOutcome func(Decision) Outcome,
) func(R, Input, Decision) Decision {
	if hook == nil {
		return func(_ R, _ Input, original Decision) Decision { return original }
	}
	return func(role R, input Input, original Decision) Decision {
		host := role.getHost()
		host.hasEmitted = false
		decision := hook(role, input, original)
		if !host.hasEmitted && getOutcome(decision) != getOutcome(original) {
			decisionOverridden.Emit(role, "calls %s, which changes Kafka's decision from %q to %q", name, getOutcome(original), getOutcome(decision))
		}
		return decision
	}
}
