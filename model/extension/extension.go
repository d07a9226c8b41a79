// Package extension changes Kafka's transaction protocol from another module. Declare fields
// as kafka.TaggedField variables, Register an Extension, and select it with the setting
// kafka.extension. docs/extensions.md is the guide.
package extension

import "github.com/txnsim/txnsim/model/kafka"

// Extension is a named set of hooks. A nil hook keeps Kafka's behaviour.
//
// The last parameter of a hook that returns a decision is Kafka's own decision. To wrap it,
// return it unless a new condition holds; to replace it, ignore it.
//
// Concurrent runs share the hooks, so hooks must be deterministic and keep all state in tagged
// fields. A request and its response are one value: a field that a server's hook sets on the
// request is visible to HandleResponse.
type Extension struct {
	// Name is the value of kafka.extension: lower-case letters, digits, dots and hyphens.
	Name string

	// BeginTransaction is called when the application begins a transaction.
	BeginTransaction func(*Producer)
	// PrepareRequest is called before each attempt to send a Request. The fields that it sets on a
	// Produce are copied to each batch.
	PrepareRequest func(*Producer, Request)
	// HandleResponse returns the error that the producer acts on. It is not called after a timeout
	// or a disconnect. A Produce has no error of its own: the hook may change the reply of
	// each partition, or return an error for all of them.
	HandleResponse func(*Producer, Request, kafka.Error) kafka.Error

	// ValidateAppend decides whether a leader appends an idempotent or transactional batch, which
	// may hold a group's transactional offsets. It is not called for a duplicate of a retained batch.
	ValidateAppend func(*Partition, *kafka.Batch, kafka.Error) kafka.Error
	// ValidateMarker decides whether a leader appends a marker, which has the fields of the
	// coordinator's record. The coordinator abandons the transaction after INVALID_PRODUCER_EPOCH
	// or TRANSACTION_COORDINATOR_FENCED, and retries after any other error.
	ValidateMarker func(*Partition, *kafka.TxnMarker, kafka.Error) kafka.Error

	// ValidateAddPartitions validates an AddPartitionsToTxn or an AddOffsetsToTxn. A request from
	// a leader has the fields of the write that caused it. Only a VerifyOnly request reaches
	// the hook while the coordinator is writing a record or markers for the transactional id.
	ValidateAddPartitions func(*Transaction, Request, kafka.Error) kafka.Error
	// ValidateEndTxn validates an EndTxn. It is not called while the coordinator is writing a
	// record or markers for the transactional id.
	ValidateEndTxn func(*Transaction, *kafka.EndTxn, EndTxnDecision) EndTxnDecision
	// ChooseNextState returns the record that the coordinator writes, and applies once it is
	// replicated. The Request is nil if the coordinator itself aborts, completes or expires the
	// transaction. Markers are sent after any record in a Prepare state.
	ChooseNextState func(*Transaction, Request, TxnRecord) TxnRecord
	// Requests has the transaction coordinator's handler for each new request, by its name.
	Requests map[string]RequestHandler

	// ValidateOffsetCommit validates an OffsetCommit or a TxnOffsetCommit for a known group. The
	// request's fields are stored with its offsets.
	ValidateOffsetCommit func(*Group, Request, kafka.Error) kafka.Error
}

// EndTxnDecision is the coordinator's decision on an EndTxn. The zero value acknowledges the
// request with no change of state, as for a retry.
type EndTxnDecision struct {
	// EndsTransaction writes PrepareCommit or PrepareAbort. It is ignored if Error is set.
	EndsTransaction bool
	Error           kafka.Error
}

func (d EndTxnDecision) String() string {
	switch {
	case d.Error != kafka.None:
		return d.Error.Error()
	case d.EndsTransaction:
		return "end the transaction"
	default:
		return "acknowledge a retry"
	}
}
