// Package notifier is a consumer on kafka-go: it sends at least one notification for each record.
package notifier

import (
	"context"

	"github.com/segmentio/kafka-go"
)

// Topic has the records that each require a notification.
const Topic = "shipments"

// Service consumes Topic.
type Service struct {
	Brokers []string
	Dialer  *kafka.Dialer
	// Notify sends one notification.
	Notify func(ctx context.Context, value []byte) error
}

func (s Service) newReader() *kafka.Reader {
	return kafka.NewReader(kafka.ReaderConfig{Brokers: s.Brokers, Dialer: s.Dialer, GroupID: "notifier", Topic: Topic, IsolationLevel: kafka.ReadCommitted})
}

// Run consumes until ctx ends or an operation fails. It commits each offset after the notification.
func (s Service) Run(ctx context.Context) error {
	reader := s.newReader()
	defer reader.Close()
	for {
		message, err := reader.FetchMessage(ctx)
		if err != nil {
			return err
		}
		if err := s.Notify(ctx, message.Value); err != nil {
			return err
		}
		if err := reader.CommitMessages(ctx, message); err != nil {
			return err
		}
	}
}
