package exercises

import (
	"time"

	"github.com/txnsim/txnsim/app"
)

// Mail must send an email, with p.Process, for each order at least once. Its
// group must eventually commit the offset of every processed order.
// It is the exercise of lesson 5.
func Mail(p *app.Process, consumer *app.Consumer) error {
	for p.Running() {
		orders, err := consumer.Poll(time.Second)
		if err != nil {
			return err
		}
		for _, order := range orders {
			p.Process(order)
			if err := consumer.CommitSync(); err != nil {
				return err // a supervisor restarts the process
			}
		}
	}
	return nil
}
