package history

import "github.com/txnsim/txnsim/checker"

// RecordVoluntaryAbort records that the application aborted transaction id without a
// preceding error, so CountUnfinishedRecords excludes its records.
func (r *Recorder) RecordVoluntaryAbort(id checker.TxnID) {
	r.voluntaryAborts = append(r.voluntaryAborts, id)
}

// recordIdentity is the same for all attempts to write one record to one topic or table.
type recordIdentity struct {
	origin checker.Record // the source, or else the first send
	topic  string
	group  string // that polled the source
}

// CountUnfinishedRecords returns the number of records that have a send attempt, but none
// that was acknowledged outside a transaction or committed in one.
// Attempts in a transaction that it aborted voluntarily are ignored, and an acks=0
// send counts as acknowledged. It allocates in proportion to the history.
func (r *Recorder) CountUnfinishedRecords() int {
	isVoluntary := make([]bool, len(r.Txns)+1)
	for _, id := range r.voluntaryAborts {
		isVoluntary[id] = true
	}
	firstSends := make(map[checker.Record]checker.Record, len(r.Resends))
	for _, resend := range r.Resends {
		firstSends[resend.Record] = resend.First
	}
	getIdentity := func(op *checker.Op) recordIdentity {
		identity := recordIdentity{origin: op.Record, topic: r.Partitions[op.Record.Partition].Topic}
		if op.Source.Value != 0 {
			identity.origin, identity.group = op.Source, r.Clients[op.Reader].Group
		} else if first, isResend := firstSends[op.Record]; isResend {
			identity.origin = first
		}
		return identity
	}
	unfinished := map[recordIdentity]bool{}
	for _, id := range r.sends {
		if op := &r.Ops[id]; !r.isFinished(op) && !isVoluntary[op.Txn] {
			unfinished[getIdentity(op)] = true
		}
	}
	for _, id := range r.sends {
		if op := &r.Ops[id]; len(unfinished) > 0 && r.isFinished(op) {
			delete(unfinished, getIdentity(op))
		}
	}
	return len(unfinished)
}

func (r *Recorder) isFinished(send *checker.Op) bool {
	if send.Txn == 0 {
		return send.Outcome == checker.OK
	}
	return send.Outcome != checker.Failed && r.Txns[send.Txn-1].Outcome == checker.OK
}
