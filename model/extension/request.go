package extension

import (
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/subject"
)

// Request is a request with tagged fields: a *CustomRequest, or a pointer to package kafka's
// Produce, InitProducerID, AddPartitionsToTxn, AddOffsetsToTxn, EndTxn, TxnOffsetCommit or OffsetCommit.
type Request interface {
	kafka.Request
	kafka.Tagged
}

// RequestHandler handles a CustomRequest, after the coordinator has checked the producer id and
// epoch, and that no transition is pending. If next is not nil and err is kafka.None, the
// coordinator responds once next is replicated.
type RequestHandler func(*Transaction, *CustomRequest) (next *TxnRecord, err kafka.Error)

// CustomRequest is a request of Extension.Requests. Its arguments and results are tagged fields.
type CustomRequest struct {
	kafka.Tags
	APIName         string
	TransactionalID kafka.TransactionalID
	Producer        kafka.Producer
	Reply           struct{ Error kafka.Error }
}

// Name implements kafka.Request.
func (r *CustomRequest) Name() string { return r.APIName }

// ReplyError implements kafka.Request.
func (r *CustomRequest) ReplyError() kafka.Error { return r.Reply.Error }

// ChangedSubjects implements kafka.Mutation.
func (r *CustomRequest) ChangedSubjects() []subject.Subject { return r.TransactionalID.Subjects() }
