package main

import (
	"context"
	"log"
	"math/rand/v2"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/txnsim/txnsim/checker"
)

type producer uint8

const (
	idempotent producer = iota
	transactional
	acksOne
)

const (
	// sendInterval keeps the recordings small, and a transaction open nearly all the time.
	sendInterval = 50 * time.Millisecond
	sendsPerTxn  = 4
	abortOneIn   = 5
)

// runProducer produces until workloadCtx is done. After an error it continues with a new
// client, as an application that restarts would.
func (p producer) runProducer(ctx, workloadCtx context.Context, r *recorder, name string) error {
	identity, options := checker.Client{Name: name}, []kgo.Opt{kgo.RecordPartitioner(kgo.ManualPartitioner())}
	runIteration := (*client).sendWithoutTransaction
	switch p {
	case idempotent: // franz-go's default
	case acksOne:
		options = append(options, kgo.RequiredAcks(kgo.LeaderAck()), kgo.DisableIdempotentWrite())
	case transactional:
		identity.TransactionalID, runIteration = name, (*client).runTransaction
		options = append(options, kgo.TransactionalID(name))
	}
	for workloadCtx.Err() == nil {
		c, err := r.newClient(identity, options...)
		if err != nil {
			return err
		}
		if p == transactional {
			err = c.initTransactions(ctx)
		}
		for err == nil && workloadCtx.Err() == nil {
			err = runIteration(c, ctx)
		}
		c.Close()
		if err != nil {
			log.Printf("%s restarts: %v", name, err)
			time.Sleep(time.Second)
		}
	}
	return ctx.Err()
}

func (c *client) initTransactions(ctx context.Context) error {
	start := c.measureElapsedTime()
	_, _, err := c.ProducerID(ctx)
	c.addOp(checker.Op{Kind: checker.Init, Outcome: classifyOutcome(err), Start: start, End: c.measureElapsedTime()})
	return err
}

// sendValue sends a new value to a random partition, and returns the operation to record.
func (c *client) sendValue(ctx context.Context) (checker.Op, error) {
	time.Sleep(sendInterval)
	partition, value := rand.Int32N(int32(len(replicas))), c.values.Add(1)
	record := &kgo.Record{Topic: c.topic, Partition: partition, Value: strconv.AppendInt(nil, value, 10)}
	op := checker.Op{Kind: checker.Send, Record: checker.Record{Partition: checker.PartitionID(partition), Value: value}, Offset: checker.NoOffset, Start: c.measureElapsedTime()}
	err := c.ProduceSync(ctx, record).FirstErr()
	op.Outcome, op.End = classifyOutcome(err), c.measureElapsedTime()
	if err == nil {
		op.Offset = record.Offset
	}
	return op, err
}

func (c *client) sendWithoutTransaction(ctx context.Context) error {
	op, err := c.sendValue(ctx)
	c.addOp(op)
	return err
}

func (c *client) runTransaction(ctx context.Context) error {
	txn := checker.Txn{Outcome: checker.Failed, Begin: c.measureElapsedTime(), Commit: checker.Never, End: checker.Never}
	var sends []checker.Op
	defer func() { c.addTxn(txn, sends) }()
	if err := c.BeginTransaction(); err != nil {
		return err
	}
	for range sendsPerTxn {
		op, err := c.sendValue(ctx)
		sends = append(sends, op)
		if err != nil {
			return err // the next client with this transactional id aborts the transaction
		}
	}
	commit, endCallTime := rand.IntN(abortOneIn) != 0, c.measureElapsedTime()
	err := c.EndTransaction(ctx, kgo.TransactionEndTry(commit))
	if commit {
		txn.Outcome, txn.Commit = classifyOutcome(err), endCallTime
	}
	if err == nil {
		txn.End = c.measureElapsedTime()
	}
	return err
}
