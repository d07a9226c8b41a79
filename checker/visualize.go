package checker

import (
	"fmt"
	"html"
	"io"
	"slices"
	"time"

	"github.com/anishathalye/porcupine"
)

// nonlinearizableCalls is a subhistory with no linearization, and the model that it violates.
type nonlinearizableCalls struct {
	calls       []call
	initial     int64
	next        stepFunc
	formatState func(int64) string
}

// opVerbs labels the calls in a visualization.
var opVerbs = map[OpKind]string{Send: "sends", Read: "reads", CommitOffset: "commits", FetchOffset: "fetches"}

// Visualize writes porcupine's HTML visualization of an anomaly that Check found in h. It
// writes nothing unless the anomaly violates linearizability.
func Visualize(w io.Writer, h *History, a Anomaly) error {
	if a.Guarantee != Linearizable || len(a.Ops) == 0 {
		return nil
	}
	c := checkerPool.Get().(*checker)
	defer c.releaseBuffers()
	c.History = h
	c.buildIndex()
	c.resolveOutcomes()
	e := c.extractNonlinearizableCalls(a)
	ops := toPorcupineOps(e.calls)
	var clients []ClientID // porcupine draws a row for each number up to the highest
	for i, x := range e.calls {
		if !slices.Contains(clients, x.client) {
			clients = append(clients, x.client)
		}
		ops[i].ClientId = slices.Index(clients, x.client)
	}
	model := (&porcupine.NondeterministicModel{
		Init:              func() []any { return []any{e.initial} },
		Step:              func(state, input, _ any) []any { return e.next(state.(int64), input.(*call)) },
		DescribeOperation: func(input, _ any) string { return html.EscapeString(c.describeCall(input.(*call))) },
		DescribeState:     func(state any) string { return e.formatState(state.(int64)) },
	}).ToModel()
	// A wall-clock timeout is safe here, because Check has already decided the verdict.
	result, info := porcupine.CheckOperationsVerbose(model, ops, 10*time.Second)
	if result != porcupine.Illegal {
		return nil
	}
	return porcupine.Visualize(model, info, w)
}

// extractNonlinearizableCalls selects the calls and the model that demonstrate a.
func (c *checker) extractNonlinearizableCalls(a Anomaly) nonlinearizableCalls {
	var calls []call
	for _, i := range a.Ops {
		op := &c.Ops[i]
		calls = append(calls, call{op: opID(i), client: op.Client, start: op.Start, end: op.End, value: op.Record.Value, read: true})
	}
	newStateFormatter := func(format string, empty int64) func(int64) string {
		return func(n int64) string { return selectValue(n == empty, "nothing yet", fmt.Sprintf(format, n)) }
	}
	switch a.Kind {
	case StaleOffset:
		return nonlinearizableCalls{c.listRegisterCallsUpTo(a), NoOffset, stepRegister, newStateFormatter("offset %d", NoOffset)}
	case FutureRead, RealtimeOrder:
		// The later call appends, at or below an offset that the earlier call observed.
		slices.SortFunc(calls, func(x, y call) int { return c.compareInvocations(x.op, y.op) })
		calls[0].value = 0
		calls[len(calls)-1].value = 0
		calls[len(calls)-1].read = false
		return nonlinearizableCalls{calls, 0, stepLog, newStateFormatter("%d appended", 0)}
	case VanishedRecord:
		final := ClientID(slices.IndexFunc(c.Clients, func(c Client) bool { return c.Final }))
		calls = append(calls, call{op: none, client: final, start: Never - 1, end: Never, value: -1})
	case PhantomRead:
		return nonlinearizableCalls{calls, 0, stepRegister, newStateFormatter("record %d", 0)}
	}
	return nonlinearizableCalls{calls, 0, stepWriteOnce, newStateFormatter("the offset holds record %d", 0)}
}

// stepWriteOnce is the model of one offset of a log: every observation must return the same
// record.
func stepWriteOnce(held int64, c *call) []any {
	if held == 0 || held == c.value {
		return []any{c.value}
	}
	return nil
}

// listRegisterCallsUpTo returns the calls on a committed offset, up to the last one in a.Ops.
func (c *checker) listRegisterCallsUpTo(a Anomaly) []call {
	isInAnomaly := func(op opID) bool { return slices.Contains(a.Ops, int(op)) }
	for _, r := range c.buildRegisters() {
		if slices.ContainsFunc(r.fetches, isInAnomaly) {
			calls := c.listRegisterCalls(r)
			for len(calls) > 0 && !isInAnomaly(calls[len(calls)-1].op) {
				calls = calls[:len(calls)-1]
			}
			return calls
		}
	}
	return nil
}

func (c *checker) describeCall(x *call) string {
	if x.op == none {
		return "the final reader finds nothing at that offset"
	}
	op := &c.Ops[x.op]
	action := opVerbs[op.Kind]
	if op.Kind == Send || op.Kind == Read {
		action += fmt.Sprintf(" record %d at", op.Record.Value)
	}
	return fmt.Sprintf("%s %s offset %d of %v", c.Clients[op.Client].Name, action, op.Offset, c.Partitions[op.Record.Partition])
}
