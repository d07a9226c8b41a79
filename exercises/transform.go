package exercises

import (
	"errors"
	"time"

	"github.com/txnsim/txnsim/app"
)

// Transform must copy each record that it polls to the topic "output" exactly
// once. The producer has a transactional.id, and the consumer has subscribed.
// It is the exercise of lesson 7.
func Transform(p *app.Process, consumer *app.Consumer, producer *app.Producer) error {
	if err := retryOnTimeout(producer.InitTransactions); err != nil {
		return err
	}
	for p.Running() {
		records, err := consumer.Poll(time.Second)
		if err != nil {
			return err
		}
		if len(records) == 0 {
			continue
		}
		err = producer.BeginTransaction()
		for _, record := range records {
			if err == nil {
				_, err = producer.Send(record.To("output"))
			}
		}
		if err == nil {
			err = retryOnTimeout(producer.CommitTransaction)
		}
		if err == nil {
			err = consumer.CommitSync(app.OffsetsAfter(records...)...)
		} else if !errors.Is(err, app.ErrFatal) {
			err = retryOnTimeout(producer.AbortTransaction)
		}
		if err != nil {
			return err // a supervisor restarts the process
		}
	}
	return nil
}

// retryOnTimeout repeats a call that has timed out, because the producer rejects every other call after a timeout.
func retryOnTimeout(call func() error) error {
	for {
		if err := call(); !errors.Is(err, app.ErrTimeout) {
			return err
		}
	}
}
