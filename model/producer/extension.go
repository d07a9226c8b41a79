package producer

import (
	"github.com/txnsim/txnsim/model/extension"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim"
)

// extensionState is the producer's part of the selected extension. It is nil if there is none.
type extensionState struct {
	hooks *extension.Extension
	extension.Producer
}

func newExtensionState(p *Producer) *extensionState {
	if p.cfg.Extension == nil {
		return nil
	}
	role := extension.Producer{Host: extension.Host{Node: p.node}, TransactionalID: p.txn.transactionalID, Identity: &p.txn.producer}
	return &extensionState{hooks: p.cfg.Extension, Producer: role}
}

func (e *extensionState) hasPendingRequest() bool { return e != nil && len(e.PendingRequests) > 0 }

// buildCustomRequest returns a new request for PendingRequests[0].
func (e *extensionState) buildCustomRequest() sim.Message {
	return &extension.CustomRequest{APIName: e.PendingRequests[0], TransactionalID: e.TransactionalID, Producer: *e.Identity}
}

// prepareProduce calls the PrepareRequest hook, and copies the fields of r to its batches.
func (e *extensionState) prepareProduce(r *kafka.Produce) {
	e.hooks.PrepareRequest(&e.Producer, r)
	for i := range r.Partitions {
		r.Partitions[i].Batch.Tags = r.Tags
	}
}

// handleProduceResponse calls the HandleResponse hook, and sets its error on every partition of r.
func (e *extensionState) handleProduceResponse(r *kafka.Produce) {
	err := e.hooks.HandleResponse(&e.Producer, r, kafka.None)
	if err == kafka.None {
		return
	}
	for i := range r.Partitions {
		r.Partitions[i].Reply.Error = err
	}
}

// handleCoordinatorResponse returns the error of the HandleResponse hook, and dequeues a custom
// request that is not to be retried.
func (e *extensionState) handleCoordinatorResponse(r extension.Request) kafka.Error {
	err := e.hooks.HandleResponse(&e.Producer, r, r.ReplyError())
	if _, isCustom := r.(*extension.CustomRequest); isCustom && !err.IsRetriable() {
		e.PendingRequests = e.PendingRequests[1:]
	}
	return err
}
