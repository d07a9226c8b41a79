// Package invoices is a transactional processor on sarama: it turns each order into one invoice, exactly once.
package invoices

import (
	"context"
	"errors"
	"fmt"

	"github.com/IBM/sarama"
)

const (
	// InputTopic has the orders.
	InputTopic = "orders"
	// OutputTopic gets the invoices, each with the value of its order.
	OutputTopic = "invoices"

	group = "invoices"
)

// NewConfig returns the configuration that Run needs.
func NewConfig() *sarama.Config {
	config := sarama.NewConfig()
	config.Version = sarama.V3_6_0_0
	config.Net.MaxOpenRequests = 1
	config.Producer.Idempotent = true
	config.Producer.RequiredAcks = sarama.WaitForAll
	config.Producer.Return.Successes = true
	config.Consumer.IsolationLevel = sarama.ReadCommitted
	config.Consumer.Offsets.Initial = sarama.OffsetOldest
	config.Consumer.Offsets.AutoCommit.Enable = false
	// A stale leader can return OFFSET_OUT_OF_RANGE for a valid offset.
	config.Consumer.Group.ResetInvalidOffsets = false
	return config
}

// Run processes orders until ctx ends or the group fails.
func Run(ctx context.Context, brokers []string, config *sarama.Config) error {
	return consumeOrders(ctx, processor{brokers: brokers, config: config, commit: commitWithOffset})
}

// commitWithOffset sends the member's id and generation, so that the coordinator rejects a zombie.
func commitWithOffset(producer sarama.SyncProducer, session sarama.ConsumerGroupSession, last *sarama.ConsumerMessage) error {
	if err := producer.AddMessageToTxnWithGroupMetadata(last, sarama.NewConsumerGroupMetadataFromSession(session, group, nil), nil); err != nil {
		return err
	}
	return producer.CommitTxn()
}

func consumeOrders(ctx context.Context, p processor) error {
	consumers, err := sarama.NewConsumerGroup(p.brokers, group, p.config)
	if err != nil {
		return err
	}
	defer consumers.Close()
	for ctx.Err() == nil {
		if err := consumers.Consume(ctx, []string{InputTopic}, &p); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// processor implements sarama.ConsumerGroupHandler.
type processor struct {
	brokers []string
	config  *sarama.Config
	commit  func(sarama.SyncProducer, sarama.ConsumerGroupSession, *sarama.ConsumerMessage) error

	producers map[int32]sarama.SyncProducer // by input partition
	clients   []sarama.Client
}

// Setup starts a producer for each claimed partition. sarama fetches offsets without RequireStable, so the
// transactional id is the partition's: starting the producer completes its previous owner's transaction.
func (p *processor) Setup(session sarama.ConsumerGroupSession) error {
	p.producers = map[int32]sarama.SyncProducer{}
	for _, partition := range session.Claims()[InputTopic] {
		config := *p.config
		config.Producer.Transaction.ID = fmt.Sprintf("%s-%d", group, partition)
		// NewSyncProducer would leak its client if InitProducerId failed.
		client, err := sarama.NewClient(p.brokers, &config)
		if err != nil {
			return errors.Join(err, p.Cleanup(session))
		}
		p.clients = append(p.clients, client)
		producer, err := sarama.NewSyncProducerFromClient(client)
		if err != nil {
			return errors.Join(err, p.Cleanup(session))
		}
		p.producers[partition] = producer
	}
	return nil
}

func (p *processor) Cleanup(sarama.ConsumerGroupSession) (err error) {
	for _, producer := range p.producers {
		err = errors.Join(err, producer.Close())
	}
	for _, client := range p.clients {
		err = errors.Join(err, client.Close())
	}
	p.producers, p.clients = nil, nil
	return err
}

// ConsumeClaim ends the session on any error. The next session resumes at the committed offsets.
func (p *processor) ConsumeClaim(session sarama.ConsumerGroupSession, claim sarama.ConsumerGroupClaim) error {
	producer := p.producers[claim.Partition()]
	for {
		select {
		case <-session.Context().Done():
			return nil
		case order, isOpen := <-claim.Messages():
			if !isOpen {
				return nil
			}
			if err := p.runTransaction(producer, session, order); err != nil {
				return err
			}
		}
	}
}

func (p *processor) runTransaction(producer sarama.SyncProducer, session sarama.ConsumerGroupSession, order *sarama.ConsumerMessage) error {
	if err := producer.BeginTxn(); err != nil {
		return err
	}
	invoice := &sarama.ProducerMessage{Topic: OutputTopic, Key: sarama.ByteEncoder(order.Key), Value: sarama.ByteEncoder(order.Value)}
	if _, _, err := producer.SendMessage(invoice); err != nil {
		return err
	}
	return p.commit(producer, session, order)
}
