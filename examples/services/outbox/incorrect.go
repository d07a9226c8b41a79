package outbox

import "context"

// PlaceOrderWithDualWrite commits the order and then publishes its event, with no outbox.
// After a crash in between, or a lost response from the database, the order has no event.
func (s Service) PlaceOrderWithDualWrite(ctx context.Context, id int) error {
	ctx, cancel := context.WithTimeout(ctx, operationTimeout)
	defer cancel()
	if _, err := s.Database.Exec(ctx, "INSERT INTO orders VALUES ($1)", id); err != nil {
		return err
	}
	return s.publishEvents(ctx, id)
}

// RunRelayWithoutTransaction commits the deletion of outbox rows before Kafka has their events.
func (s Service) RunRelayWithoutTransaction(ctx context.Context) {
	runPeriodically(ctx, func(ctx context.Context) error {
		rows, _ := s.Database.Query(ctx, deleteOutboxRows)
		return s.publishRows(ctx, rows)
	})
}
