package exercises

import (
	"time"

	"github.com/txnsim/txnsim/app"
)

// Relay must publish each row of the table "outbox" to the topic "events" at
// least once, and mark it, so that it can be deleted. It is the exercise of lesson 9.
func Relay(p *app.Process, db *app.DB, producer *app.Producer) error {
	var last int64
	for p.Running() {
		rows, err := db.After("outbox", last)
		if err != nil {
			return err // a supervisor restarts the process
		}
		for _, row := range rows {
			if _, err := producer.Send(row.To("events")); err != nil {
				return err
			}
			if err := db.Mark(row); err != nil {
				return err
			}
			last = row.Offset
		}
		if len(rows) == 0 {
			p.Idle(100 * time.Millisecond)
		}
	}
	return nil
}
