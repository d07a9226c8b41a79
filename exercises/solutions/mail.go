package solutions

import (
	"time"

	"github.com/txnsim/txnsim/app"
)

// Mail passes the offset to commit. With no argument, CommitSync commits the
// consumer's position, which is after every record of the last poll.
func Mail(p *app.Process, consumer *app.Consumer) error {
	for p.Running() {
		orders, err := consumer.Poll(time.Second)
		if err != nil {
			return err
		}
		for _, order := range orders {
			p.Process(order)
			if err := consumer.CommitSync(app.OffsetsAfter(order)...); err != nil {
				return err
			}
		}
	}
	return nil
}
