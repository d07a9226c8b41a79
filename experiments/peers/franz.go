package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/sync/errgroup"
)

// This file implements the workloads with kgo, for kfake and Kafka. simulated.go implements them for txnsim.

// kgoRun is one run of a workload on a cluster whose topics already exist.
type kgoRun struct {
	workload
	connectOptions []kgo.Opt
	prefix         string // prepended to topic names, the group id and transactional ids
}

// runWorkload runs the workload and verifies its topics.
func (r kgoRun) runWorkload(ctx context.Context) (transactions int, err error) {
	transactions, err = r.kgo(ctx, r)
	if err != nil {
		return 0, err
	}
	return transactions, r.verifyTopics(ctx)
}

// buildOptions returns the client options. It disables compression and client metrics, which txnsim does not
// simulate.
func (r kgoRun) buildOptions(extra ...kgo.Opt) []kgo.Opt {
	return slices.Concat(r.connectOptions, extra, []kgo.Opt{
		kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.ProducerBatchCompression(kgo.NoCompression()), kgo.DisableClientMetrics(),
	})
}

func (r kgoRun) listTopicNames() (names []string) {
	for _, topic := range r.topics {
		names = append(names, r.prefix+topic)
	}
	return names
}

func (r kgoRun) newTransactionalIDOption(i int) kgo.Opt {
	return kgo.TransactionalID(r.prefix + strconv.Itoa(i))
}

// newNumberedRecords returns n records with consecutive values, starting at first.
func (r kgoRun) newNumberedRecords(topic string, first, n int) (records []*kgo.Record) {
	for i := range n {
		record := kgo.KeyStringRecord(strconv.Itoa(rand.IntN(keyCount)), strconv.Itoa(first+i))
		record.Topic = r.prefix + topic
		records = append(records, record)
	}
	return records
}

// runKgoTransactions writes the records from concurrent transactional producers, and returns the number of
// commits.
func runKgoTransactions(ctx context.Context, r kgoRun) (int, error) {
	var committed atomic.Int64
	producers, ctx := errgroup.WithContext(ctx)
	for i := range clientCount {
		producers.Go(func() error {
			client, err := kgo.NewClient(r.buildOptions(r.newTransactionalIDOption(i))...)
			if err != nil {
				return err
			}
			defer client.Close()
			for first := i * recordsPerTransaction; first < r.records; first += clientCount * recordsPerTransaction {
				batch := r.newNumberedRecords("output", first, recordsPerTransaction)
				if err := client.BeginTransaction(); err != nil {
					return err
				}
				if err := client.ProduceSync(ctx, batch...).FirstErr(); err != nil {
					return err
				}
				if err := client.EndTransaction(ctx, kgo.TryCommit); err != nil {
					return err
				}
				committed.Add(1)
			}
			return nil
		})
	}
	err := producers.Wait()
	return int(committed.Load()), err
}

// runKgoTransform fills the input topic, copies it to the output topic in transactions, and returns the number
// of commits.
func runKgoTransform(ctx context.Context, r kgoRun) (int, error) {
	producer, err := kgo.NewClient(r.buildOptions()...)
	if err != nil {
		return 0, err
	}
	err = producer.ProduceSync(ctx, r.newNumberedRecords("input", 0, r.records)...).FirstErr()
	producer.Close()
	if err != nil {
		return 0, err
	}

	var committed, copied atomic.Int64
	members, ctx := errgroup.WithContext(ctx)
	pollContext, stopPolling := context.WithCancel(ctx)
	defer stopPolling()
	for i := range clientCount {
		members.Go(func() error {
			session, err := kgo.NewGroupTransactSession(r.buildOptions(r.newTransactionalIDOption(i), kgo.ConsumerGroup(r.prefix+"members"), kgo.ConsumeTopics(r.prefix+"input"))...)
			if err != nil {
				return err
			}
			defer session.Close()
			for {
				fetches := session.PollRecords(pollContext, recordsPerTransaction)
				if pollContext.Err() != nil {
					return ctx.Err()
				}
				var copies []*kgo.Record
				fetches.EachRecord(func(in *kgo.Record) {
					copies = append(copies, &kgo.Record{Topic: r.prefix + "output", Key: in.Key, Value: in.Value})
				})
				if err := fetches.Err(); err != nil {
					return err
				}
				if err := session.Begin(); err != nil {
					return err
				}
				if err := session.ProduceSync(ctx, copies...).FirstErr(); err != nil {
					return err
				}
				isCommitted, err := session.End(ctx, kgo.TryCommit)
				if err != nil {
					return err
				}
				if !isCommitted {
					continue
				}
				committed.Add(1)
				copiedCount := copied.Add(int64(len(copies)))
				if copiedCount >= int64(r.records) {
					stopPolling()
				}
			}
		})
	}
	err = members.Wait()
	return int(committed.Load()), err
}

// verifyTopics corresponds to txnsim's final reader and checker: it requires each record once in each topic.
func (r kgoRun) verifyTopics(ctx context.Context) error {
	client, err := kgo.NewClient(r.buildOptions(kgo.ConsumeTopics(r.listTopicNames()...))...)
	if err != nil {
		return err
	}
	defer client.Close()
	seen := map[[2]string]bool{}
	for len(seen) < r.records*len(r.topics) {
		fetches := client.PollFetches(ctx)
		if err := fetches.Err(); err != nil {
			return fmt.Errorf("after reading back %d records: %w", len(seen), err)
		}
		for record := range fetches.RecordsAll() {
			key := [2]string{record.Topic, string(record.Value)}
			if seen[key] {
				return fmt.Errorf("topic %s has a duplicate of record %s", key[0], key[1])
			}
			seen[key] = true
		}
	}
	return nil
}
