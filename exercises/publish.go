package exercises

import (
	"errors"
	"iter"

	"github.com/txnsim/txnsim/app"
)

// Publish must put each order in the topic "orders" exactly once, and keep each
// key's orders in sequence. The network fails, but this process does not.
// It is the exercise of lesson 4.
func Publish(p *app.Process, orders iter.Seq[app.Record]) error {
	producer := p.Producer(app.Settings{
		"enable.idempotence":  "true",
		"request.timeout.ms":  "2000",
		"delivery.timeout.ms": "5000",
	})
	defer producer.Close()
	for order := range orders {
		for {
			delivery, err := producer.Send(order.To("orders"))
			if errors.Is(err, app.ErrTimeout) {
				continue // the producer has not buffered the record
			}
			if err != nil {
				return err
			}
			if _, err := delivery.Wait(); err == nil {
				break
			}
			p.Logf("sends %v again", order)
		}
	}
	return nil
}
