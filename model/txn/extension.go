package txn

import (
	"slices"

	"github.com/txnsim/txnsim/model/extension"
	"github.com/txnsim/txnsim/model/kafka"
)

// HandleCustomRequest handles a request that the extension adds, and calls reply when r.Reply is set.
func (c *Coordinator) HandleCustomRequest(r *extension.CustomRequest, reply func()) {
	respond := func(err kafka.Error) {
		r.Reply.Error = err
		reply()
	}
	t, err := c.findTransaction(r.TransactionalID)
	handler := c.cfg.Extension.Requests[r.APIName]
	switch {
	case handler == nil:
		err = kafka.UnsupportedVersion
	case err == kafka.None && t.hasPendingTransition:
		err = kafka.ConcurrentTransactions
	case err == kafka.None:
		err = t.validateAddPartitions(r.Producer)
	}
	var next *extension.TxnRecord
	if err == kafka.None {
		next, err = handler(c.exportTransaction(t), r)
	}
	if next == nil || err != kafka.None {
		respond(err)
		return
	}
	c.writeTransition(t, r, c.importRecord(t.record, *next), respond)
}

// applyNextStateHook lets the extension change next, which follows request. It wraps done to
// send the markers of a Prepare state, unless done has already sent them.
func (c *Coordinator) applyNextStateHook(t *transaction, request extension.Request, next record, done func(kafka.Error)) (record, func(kafka.Error)) {
	chosen := c.cfg.Extension.ChooseNextState(c.exportTransaction(t), request, next.exportRecord())
	return c.importRecord(next, chosen), func(err kafka.Error) {
		done(err)
		if err == kafka.None && t.isPreparing() && !t.hasPendingTransition {
			c.sendMarkers(t)
		}
	}
}

func (c *Coordinator) exportTransaction(t *transaction) *extension.Transaction {
	return &extension.Transaction{Host: extension.Host{Node: c.Node}, ID: t.id, TxnRecord: t.exportRecord()}
}

func (r *record) exportRecord() extension.TxnRecord {
	partitions := slices.Clip(r.partitions) // so that an append copies them
	return extension.TxnRecord{Tags: r.tags, State: r.state, Producer: r.producer, Timeout: r.timeout, Partitions: partitions}
}

// importRecord returns base with the values of changed. A change to Ongoing starts the transaction's timeout.
func (c *Coordinator) importRecord(base record, changed extension.TxnRecord) record {
	if changed.State == kafka.Ongoing && base.state != kafka.Ongoing {
		base.startTime = c.Node.Now()
	}
	base.tags = changed.Tags
	base.state = changed.State
	base.producer = changed.Producer
	base.timeout = changed.Timeout
	base.partitions = changed.Partitions
	return base
}
