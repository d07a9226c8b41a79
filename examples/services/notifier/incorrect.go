package notifier

import (
	"context"
	"sync"
)

// RunWithReadMessage uses ReadMessage, which commits a record's offset before it returns the record.
func (s Service) RunWithReadMessage(ctx context.Context) error {
	reader := s.newReader()
	defer reader.Close()
	for {
		message, err := reader.ReadMessage(ctx)
		if err != nil {
			return err
		}
		if err := s.Notify(ctx, message.Value); err != nil {
			return err
		}
	}
}

// RunConcurrently handles each record in its own goroutine. The commit of a later offset
// also covers the earlier records of its partition that are still in progress.
func (s Service) RunConcurrently(ctx context.Context) error {
	reader := s.newReader()
	defer reader.Close()
	var handlers sync.WaitGroup
	defer handlers.Wait()
	for {
		message, err := reader.FetchMessage(ctx)
		if err != nil {
			return err
		}
		handlers.Go(func() {
			if s.Notify(ctx, message.Value) == nil {
				_ = reader.CommitMessages(ctx, message) // a later commit covers this offset
			}
		})
	}
}
