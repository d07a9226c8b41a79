package rpc

import (
	"github.com/txnsim/txnsim/model/event"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim"
)

// changesState reports whether m modifies server state, so that a late delivery can affect the
// outcome.
func changesState(m sim.Message) bool {
	mutation, isMutation := m.(kafka.Mutation)
	return isMutation && len(mutation.ChangedSubjects()) > 0
}

func describeRequest(m sim.Message) event.Request {
	request := event.Request{Name: m.Name()}
	if mutation, isMutation := m.(kafka.Mutation); isMutation {
		request.Subjects = mutation.ChangedSubjects()
	}
	if parameterized, hasArgument := m.(interface{ Argument() string }); hasArgument {
		request.Argument = parameterized.Argument()
	}
	return request
}
