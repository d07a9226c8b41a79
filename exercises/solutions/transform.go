package solutions

import (
	"errors"
	"time"

	"github.com/txnsim/txnsim/app"
)

// Transform commits the input's offsets in the transaction, and rewinds to
// them after an abort.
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
		member := consumer.GroupMetadata() // as of this poll, so that the group can reject a zombie
		err = producer.BeginTransaction()
		for _, record := range records {
			if err == nil {
				_, err = producer.Send(record.To("output"))
			}
		}
		if err == nil {
			err = producer.SendOffsetsToTransaction(app.OffsetsAfter(records...), member)
		}
		if err == nil {
			err = retryOnTimeout(producer.CommitTransaction)
		}
		if err != nil && !errors.Is(err, app.ErrFatal) {
			err = retryOnTimeout(producer.AbortTransaction)
			if err == nil {
				err = consumer.Seek(app.OffsetsOf(records...)...)
			}
		}
		if err != nil {
			return err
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
