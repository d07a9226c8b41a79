package solutions

import (
	"errors"
	"iter"

	"github.com/txnsim/txnsim/app"
)

// Publish relies on the producer's retries, which reuse a record's sequence number. A
// second Send gets a new sequence number, so the broker appends it again.
func Publish(p *app.Process, orders iter.Seq[app.Record]) error {
	producer := p.Producer(app.Settings{
		"enable.idempotence":  "true",
		"request.timeout.ms":  "2000",
		"delivery.timeout.ms": "2147483647",
	})
	defer producer.Close()
	for order := range orders {
		delivery, err := producer.Send(order.To("orders"))
		for errors.Is(err, app.ErrTimeout) { // the producer has not buffered the record
			delivery, err = producer.Send(order.To("orders"))
		}
		if err == nil {
			_, err = delivery.Wait()
		}
		if err != nil {
			return err
		}
	}
	return nil
}
