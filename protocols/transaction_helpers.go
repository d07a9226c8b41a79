package protocols

import (
	"errors"

	"github.com/txnsim/txnsim/app"
)

// runTransaction commits the writes of body, or aborts them if it or the commit fails. After
// an error the outcome is unknown, and the producer must be replaced.
func runTransaction(producer *app.Producer, body func() error) (committed bool, err error) {
	err = producer.BeginTransaction()
	if err == nil {
		err = body()
	}
	if err == nil {
		err = retryOnTimeout(producer.CommitTransaction)
	}
	if err == nil || errors.Is(err, app.ErrFatal) {
		return err == nil, err
	}
	return false, retryOnTimeout(producer.AbortTransaction)
}

// retryOnTimeout repeats call until it does not time out, because the producer rejects every
// other call after a timeout.
func retryOnTimeout(call func() error) error {
	for {
		err := call()
		if !errors.Is(err, app.ErrTimeout) {
			return err
		}
	}
}
