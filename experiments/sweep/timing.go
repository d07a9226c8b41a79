package sweep

import (
	"iter"
	"math"
	"slices"
	"time"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/checker"
)

// iterateSuccessfulOps yields the successful operations of kind, excluding those of the final reader.
func iterateSuccessfulOps(h *checker.History, kind checker.OpKind) iter.Seq[*checker.Op] {
	return func(yield func(*checker.Op) bool) {
		for i := range h.Ops {
			op := &h.Ops[i]
			isMatch := op.Kind == kind && op.Outcome == checker.OK && !h.Clients[op.Client].Final
			if isMatch && !yield(op) {
				return
			}
		}
	}
}

// measureAckLatency returns the mean duration of successful sends, in milliseconds.
func measureAckLatency(r *txnsim.Result) float64 {
	var seconds []float64
	for send := range iterateSuccessfulOps(r.History, checker.Send) {
		seconds = append(seconds, (send.End - send.Start).Seconds())
	}
	return 1000 * computeMean(seconds)
}

// iterateReadDelays yields each send whose record an application read, with the seconds from the send to the
// first read.
func iterateReadDelays(h *checker.History) iter.Seq2[*checker.Op, float64] {
	return func(yield func(*checker.Op, float64) bool) {
		firstReadTimes := map[checker.Record]time.Duration{}
		for read := range iterateSuccessfulOps(h, checker.Read) {
			readTime, wasRead := firstReadTimes[read.Record]
			if !wasRead || read.End < readTime {
				firstReadTimes[read.Record] = read.End
			}
		}
		for i := range h.Ops {
			send := &h.Ops[i]
			if send.Kind != checker.Send {
				continue
			}
			readTime, wasRead := firstReadTimes[send.Record]
			if wasRead && !yield(send, (readTime-send.Start).Seconds()) {
				return
			}
		}
	}
}

// measureReadDelay returns the mean delay from a send to the first read, in milliseconds.
func measureReadDelay(r *txnsim.Result) float64 {
	var seconds []float64
	for _, delay := range iterateReadDelays(r.History) {
		seconds = append(seconds, delay)
	}
	return 1000 * computeMean(seconds)
}

// measureEndToEndDelay returns the mean delay in milliseconds from the first send of a chain of sources
// to the commit of the chain's last send, or to its acknowledgement if it is not transactional.
func measureEndToEndDelay(r *txnsim.Result) float64 {
	originTimes := map[checker.Record]time.Duration{}
	isSource := map[checker.Record]bool{}
	for send := range iterateSuccessfulOps(r.History, checker.Send) {
		originTime, hasSource := originTimes[send.Source]
		if !hasSource {
			originTime = send.Start
		}
		originTimes[send.Record] = originTime
		isSource[send.Source] = true
	}
	var seconds []float64
	for send := range iterateSuccessfulOps(r.History, checker.Send) {
		commitTime, isCommitted := findCommitTime(r.History, send)
		if isCommitted && send.Source.Value != 0 && !isSource[send.Record] {
			seconds = append(seconds, (commitTime - originTimes[send.Record]).Seconds())
		}
	}
	return 1000 * computeMean(seconds)
}

// findCommitTime returns the end of a successful send or, if it has one, of its transaction.
func findCommitTime(h *checker.History, send *checker.Op) (commitTime time.Duration, isCommitted bool) {
	if send.Txn == 0 {
		return send.End, true
	}
	txn := h.Txns[send.Txn-1]
	return txn.End, txn.Outcome == checker.OK
}

// measureBlockedTime returns the maximum of the blocked.seconds measurements and the read delays of
// transactional sends.
func measureBlockedTime(r *txnsim.Result) float64 {
	seconds := listMeasurements(r, "blocked.seconds")
	for send, delay := range iterateReadDelays(r.History) {
		if r.History.Clients[send.Client].TransactionalID != "" {
			seconds = append(seconds, delay)
		}
	}
	return computeMax(seconds)
}

// measurePause returns the mean, over partitions, of the maximum read delay of records sent after the first
// fault.
func measurePause(r *txnsim.Result) float64 {
	firstFaultTime := checker.Never
	for _, f := range r.Firings {
		if f.Fired {
			firstFaultTime = min(firstFaultTime, f.At)
		}
	}
	maxDelays := make([]float64, len(r.History.Partitions))
	for send, delay := range iterateReadDelays(r.History) {
		if send.Start >= firstFaultTime {
			maxDelays[send.Record.Partition] = max(maxDelays[send.Record.Partition], delay)
		}
	}
	return computeMean(slices.DeleteFunc(maxDelays, func(delay float64) bool { return delay == 0 }))
}

// rateCounter counts operations, and tracks their earliest start and latest end.
type rateCounter struct {
	count              int
	startTime, endTime time.Duration
}

func (r *rateCounter) addOperation(start, end time.Duration) {
	r.count++
	if r.count == 1 {
		r.startTime = start
	}
	r.startTime = min(r.startTime, start)
	r.endTime = max(r.endTime, end)
}

// computeRate returns operations per simulated second, or NaN if no time elapsed.
func (r *rateCounter) computeRate() float64 {
	if r.endTime <= r.startTime {
		return math.NaN()
	}
	return float64(r.count) / (r.endTime - r.startTime).Seconds()
}

// measureWriteRate returns acknowledged sends per second. A transactional send counts only if it commits, and
// ends with its transaction.
func measureWriteRate(r *txnsim.Result) float64 {
	var written rateCounter
	for send := range iterateSuccessfulOps(r.History, checker.Send) {
		if commitTime, isCommitted := findCommitTime(r.History, send); isCommitted {
			written.addOperation(send.Start, commitTime)
		}
	}
	return written.computeRate()
}

// measureProcessRate returns successful Process calls per second.
func measureProcessRate(r *txnsim.Result) float64 {
	var processed rateCounter
	for op := range iterateSuccessfulOps(r.History, checker.Process) {
		processed.addOperation(op.Start, op.End)
	}
	return processed.computeRate()
}
