package client

import "errors"

// The error classes that client calls return. Match them with errors.Is, which also
// matches the wrapped kafka.Error.
var (
	// ErrFatal means that the producer is unusable and must be closed. If a commit returned it,
	// the transaction may still have committed.
	ErrFatal = errors.New("the producer has failed")
	// ErrAbortable fails every send and commit until the transaction is aborted.
	ErrAbortable = errors.New("the transaction must be aborted")
	// ErrTimeout leaves the outcome unknown. After InitTransactions,
	// CommitTransaction or AbortTransaction, only the same call or Close may follow.
	ErrTimeout = errors.New("timed out")
	// ErrExpired means that a record exceeded delivery.timeout.ms. It may be in the log.
	ErrExpired = errors.New("delivery.timeout.ms has passed")
	// ErrIllegalState means that the call is invalid in the client's current state.
	ErrIllegalState = errors.New("illegal state")
	// ErrCommitFailed means that the consumer's membership is stale, or that the group is
	// rebalancing.
	ErrCommitFailed = errors.New("the offset commit was rejected")
	// ErrNoOffset means that there is no valid position and auto.offset.reset is none.
	ErrNoOffset = errors.New("no valid offset")
)
