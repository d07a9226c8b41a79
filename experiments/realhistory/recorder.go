package main

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/txnsim/txnsim/checker"
)

// A recorder collects the history of concurrent clients on one topic.
type recorder struct {
	topic     string
	brokers   []string
	startTime time.Time
	values    atomic.Int64

	mu sync.Mutex
	checker.History
}

func newRecorder(topic string, brokers []string) *recorder {
	r := &recorder{topic: topic, brokers: brokers, startTime: time.Now()}
	for p := range replicas {
		r.Partitions = append(r.Partitions, checker.Partition{Topic: topic, Number: int32(p)})
	}
	return r
}

func (r *recorder) measureElapsedTime() time.Duration { return time.Since(r.startTime) }

// A client is a franz-go client whose calls are recorded.
type client struct {
	*kgo.Client
	*recorder
	id checker.ClientID
}

func (r *recorder) newClient(identity checker.Client, options ...kgo.Opt) (*client, error) {
	kafka, err := kgo.NewClient(append(options, kgo.SeedBrokers(r.brokers...), kgo.MetadataMinAge(250*time.Millisecond))...)
	if err != nil {
		return nil, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.Clients = append(r.Clients, identity)
	return &client{kafka, r, checker.ClientID(len(r.Clients) - 1)}, nil
}

func (c *client) addOp(op checker.Op) {
	c.mu.Lock()
	defer c.mu.Unlock()
	op.Client = c.id
	c.Ops = append(c.Ops, op)
}

// addTxn records a finished transaction and its sends.
func (c *client) addTxn(txn checker.Txn, sends []checker.Op) {
	c.mu.Lock()
	defer c.mu.Unlock()
	txn.Client = c.id
	c.Txns = append(c.Txns, txn)
	for _, op := range sends {
		op.Client, op.Txn = c.id, checker.TxnID(len(c.Txns))
		c.Ops = append(c.Ops, op)
	}
}

// classifyOutcome never returns Failed, because an earlier attempt may have succeeded despite err.
func classifyOutcome(err error) checker.Outcome {
	if err != nil {
		return checker.Unknown
	}
	return checker.OK
}
