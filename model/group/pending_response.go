package group

import (
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/model/log"
)

// pendingResponse is a response that waits for a write to be replicated. Instances are
// pooled, with their methods bound once, because every heartbeat and commit needs one.
type pendingResponse struct {
	c          *Coordinator
	errorField *kafka.Error
	reply      func()
	txnCommit  *kafka.TxnOffsetCommit

	// done sends the response, with the write's error if any. Call it exactly once.
	done       func(kafka.Error)
	onVerified func(log.VerificationGuard, kafka.Error)
}

// newPendingResponse returns a response that stores a write error in errorField and then
// calls reply.
func (c *Coordinator) newPendingResponse(errorField *kafka.Error, reply func()) (a *pendingResponse) {
	if n := len(c.freeResponses) - 1; n >= 0 {
		a = c.freeResponses[n]
		c.freeResponses = c.freeResponses[:n]
	} else {
		a = &pendingResponse{c: c}
		a.done = a.sendResponse
		a.onVerified = a.handleVerification
	}
	a.errorField = errorField
	a.reply = reply
	return a
}

func (a *pendingResponse) sendResponse(err kafka.Error) {
	if err != kafka.None {
		*a.errorField = err
	}
	a.reply()
	a.c.freeResponses = append(a.c.freeResponses, a)
}
