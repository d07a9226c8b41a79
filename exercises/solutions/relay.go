package solutions

import (
	"time"

	"github.com/txnsim/txnsim/app"
)

// Relay selects the unmarked rows, since ids do not commit in order,
// and marks one only when Kafka has acknowledged it.
func Relay(p *app.Process, db *app.DB, producer *app.Producer) error {
	for p.Running() {
		rows, err := db.Unmarked("outbox")
		if err != nil {
			return err
		}
		for _, row := range rows {
			delivery, err := producer.Send(row.To("events"))
			if err == nil {
				_, err = delivery.Wait()
			}
			if err == nil {
				err = db.Mark(row)
			}
			if err != nil {
				return err
			}
		}
		if len(rows) == 0 {
			p.Idle(100 * time.Millisecond)
		}
	}
	return nil
}
