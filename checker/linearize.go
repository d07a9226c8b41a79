package checker

import (
	"cmp"
	"slices"
	"time"

	"github.com/anishathalye/porcupine"
)

// call is one operation on a log or a register, as input to porcupine.
type call struct {
	op         opID
	client     ClientID
	start, end time.Duration
	value      int64
	read       bool
	optional   bool // a write that may not have happened
}

// toPorcupineOps converts calls to porcupine's logical time. Porcupine treats equal times as
// concurrent, so events of one client at the same time get distinct times in program order.
func toPorcupineOps(calls []call) []porcupine.Operation {
	type event struct {
		at   time.Duration
		call int
		ret  int // 0 for the invocation, 1 for the return
	}
	events := make([]event, 0, 2*len(calls))
	for i, c := range calls {
		events = append(events, event{c.start, i, 0}, event{c.end, i, 1})
	}
	slices.SortFunc(events, func(a, b event) int {
		return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(calls[a.call].op, calls[b.call].op), a.ret-b.ret, a.call-b.call)
	})
	ops := make([]porcupine.Operation, len(calls))
	for first, n := 0, 0; first < len(events); first += n {
		shared := false
		for n = 0; first+n < len(events) && events[first+n].at == events[first].at; n++ {
			e := events[first+n]
			isOtherClient := calls[e.call].client != calls[events[first].call].client
			isOptionalReturn := calls[e.call].optional && e.ret == 1
			shared = shared || isOtherClient || isOptionalReturn
		}
		for k, e := range events[first : first+n] {
			op := &ops[e.call]
			op.Input = &calls[e.call]
			if e.ret == 0 {
				op.Call = int64(first + selectValue(shared, 0, k))
			} else {
				op.Return = int64(first + selectValue(shared, n-1, k))
			}
		}
	}
	return ops
}

// stepFunc returns the states that can follow a call, or none if the call is illegal.
type stepFunc func(state int64, c *call) []any

// stepBudget is the number of model steps that porcupine may still take. A wall-clock timeout
// would make verdicts depend on the machine.
type stepBudget int64

// maxSteps bounds the steps, and so the memory, of one porcupine check.
const maxSteps = 1_000_000

// checkLinearizability checks whether ops have a linearization under the model next. It returns
// porcupine.Unknown if the budget or maxSteps is exhausted.
func (b *stepBudget) checkLinearizability(initial int64, ops []porcupine.Operation, next stepFunc) porcupine.CheckResult {
	cost := stepBudget(1 + len(ops)/256) // each step copies a bit per call
	floor := max(0, *b-maxSteps)
	model := porcupine.NondeterministicModel{
		Init: func() []any { return []any{initial} },
		Step: func(state, input, _ any) []any {
			*b -= cost
			if *b < floor {
				return nil // with no legal step, the search terminates
			}
			return next(state.(int64), input.(*call))
		},
	}
	switch {
	case porcupine.CheckOperations(model.ToModel(), ops):
		return porcupine.Ok
	case *b < floor:
		*b = floor
		return porcupine.Unknown
	}
	return porcupine.Illegal
}
