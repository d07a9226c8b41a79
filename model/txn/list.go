package txn

import (
	"slices"

	"github.com/txnsim/txnsim/model/kafka"
)

// stateNames are the names that Kafka's TransactionState.fromName accepts.
var stateNames = []string{"Empty", "Ongoing", "PrepareCommit", "PrepareAbort", "CompleteCommit", "CompleteAbort", "Dead", "PrepareEpochFence"}

// ListTransactions models TransactionStateManager.listTransactionStates.
func (c *Coordinator) ListTransactions(r *kafka.ListTransactions) {
	for _, s := range c.All {
		if !s.Loaded {
			r.Reply.Error = kafka.CoordinatorLoadInProgress
			return
		}
	}
	for _, name := range r.States {
		if !slices.Contains(stateNames, name) {
			r.Reply.UnknownStates = append(r.Reply.UnknownStates, name)
		}
	}
	for _, s := range c.All {
		for _, t := range s.State.all {
			producerID := t.computeWriterIdentity().ID
			matchesProducer := len(r.ProducerIDs) == 0 || slices.Contains(r.ProducerIDs, producerID)
			matchesState := len(r.States) == 0 || slices.Contains(r.States, t.state.String())
			// Kafka's start timestamp is -1 before the first transaction, which is older than any duration.
			matchesDuration := r.MinDuration < 0 || t.startTime < 0 || c.Node.Now()-t.startTime > r.MinDuration
			matchesID := r.IDPattern == nil || r.IDPattern.MatchString(string(t.id))
			if t.state != kafka.Dead && matchesProducer && matchesState && matchesDuration && matchesID {
				r.Reply.Transactions = append(r.Reply.Transactions, kafka.TransactionListing{ID: t.id, ProducerID: producerID, State: t.state})
			}
		}
	}
}
