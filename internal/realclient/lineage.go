package realclient

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/txnsim/txnsim/checker"
	"github.com/txnsim/txnsim/internal/apphost"
	"github.com/txnsim/txnsim/model/event"
	"github.com/txnsim/txnsim/sim"
)

// sentRecord is a record that the feeder or a service has sent, or a request.
type sentRecord struct {
	checker.Record
	sendIndex int // in Ops
	number    int // of the input that it is or derives from, or 0
	content   Record
}

// addLastSend registers the history's last operation, which is the send of content.
func (s *Session) addLastSend(n int, content Record) *sentRecord {
	last := len(s.history.Ops) - 1
	sent := &sentRecord{Record: s.history.Ops[last].Record, sendIndex: last, number: n, content: content}
	s.records[sent.Value] = sent
	s.sends[sent.Partition] = append(s.sends[sent.Partition], sent)
	for _, r := range s.recorders {
		if slices.Contains(r.Inputs, content.Topic) {
			r.addInput(sent)
		}
	}
	return sent
}

// identifyInput emits the mapping from an input number to its record id, if they differ.
func identifyInput(p *apphost.Process, sent *sentRecord) {
	if int64(sent.number) != sent.Value {
		sim.Emit(p.Node(), event.InputIdentified{Record: sent.Value, Input: int64(sent.number)})
	}
}

// addInput records that the service must process sent, even if it never subscribes.
func (r *recorder) addInput(sent *sentRecord) {
	r.inputsByNumber[sent.number] = append(r.inputsByNumber[sent.number], sent)
	if r.Aggregates || r.subscribedTopics[sent.content.Topic] {
		return
	}
	r.subscribedTopics[sent.content.Topic] = true
	r.history.RecordSuccess(checker.Op{Kind: checker.Subscribe, Client: r.reader, Record: checker.Record{Partition: sent.Partition}, Start: r.cluster.World.Now()})
}

func (r *recorder) isSkipped(n int) bool { return n == 0 || r.Skips != nil && r.Skips(n) }

// getTxnOutcome returns the outcome of the transaction of sent, or OK if it has none.
func (s *Session) getTxnOutcome(sent *sentRecord) checker.Outcome {
	if txn := s.history.Ops[sent.sendIndex].Txn; txn != 0 {
		return s.history.Txns[txn-1].Outcome
	}
	return checker.OK
}

// findInput returns the record that an effect of input n derives from, or nil. An upstream service
// may have sent several copies. The wire does not show which one the client returned, so this
// prefers a fetched copy, then one that is more likely to be committed, then the latest.
func (r *recorder) findInput(n int) (best *sentRecord) {
	bestRank := 0
	for _, candidate := range r.inputsByNumber[n] {
		rank := 0
		switch r.session.getTxnOutcome(candidate) {
		case checker.OK:
			rank = 2
		case checker.Unknown:
			rank = 1
		}
		if r.fetched[candidate] {
			rank += 3
		}
		if rank >= bestRank {
			best, bestRank = candidate, rank
		}
	}
	return best
}

// FindInputValue returns the history's value of input n of the service of p, or 0 if it has no such input.
func (s *Session) FindInputValue(p *apphost.Process, n int) int64 {
	if input := s.getRecorder(p).findInput(n); input != nil {
		return input.Value
	}
	return 0
}

// resolveSource returns the input of an effect that is attributed to input n. If that
// is not valid it returns the zero Record, and fails the run with the text of describeEffect.
func (r *recorder) resolveSource(n int, describeEffect func() string) checker.Record {
	input, reason := r.findInput(n), "no such input has been fed"
	if input != nil && !r.isSkipped(n) {
		r.recordEvidenceCase()
		return input.Record
	}
	if input != nil {
		reason = "Skips returns true for it"
	}
	r.session.unexpectedOutput = cmp.Or(r.session.unexpectedOutput, fmt.Errorf("%s of input %d, but %s", describeEffect(), n, reason))
	return checker.Record{}
}

func (r *recorder) recordEvidenceCase() {
	r.cluster.World.Reach(r.session.spec.getEvidenceCase(r.Name))
}

// findSource returns the input that an output derives from, if any, and its number.
func (r *recorder) findSource(p *apphost.Process, output Record) (source checker.Record, n int) {
	if !slices.Contains(r.Outputs, output.Topic) {
		return checker.Record{}, 0
	}
	if r.Aggregates {
		r.recordEvidenceCase()
		return checker.Record{}, 0
	}
	n = r.session.spec.Source(output)
	if n == 0 {
		return checker.Record{}, 0
	}
	return r.resolveSource(n, func() string {
		return fmt.Sprintf("%s sent %.80q to %s-%d, which Source identifies as the output", p.Node().Name, output.Value, output.Topic, output.Partition)
	}), n
}

// RecordEffect records that the incarnation p has given input n an effect outside Kafka.
func (s *Session) RecordEffect(p *apphost.Process, n int) {
	r := s.getRecorder(p)
	source := r.resolveSource(n, func() string { return p.Node().Name + " reported an effect" })
	if source.Value == 0 {
		return
	}
	r.reportedInputs[n] = true
	s.history.RecordSuccess(checker.Op{Kind: checker.Process, Client: r.getOrAddFetcher(p), Reader: r.reader, Source: source, Offset: checker.NoOffset, Start: p.Now()})
	sim.Emit(p.Node(), event.RecordProcessed{Record: source.Value})
	p.Node().EmitSignal(effectSignal)
}

// effectSignal is the trigger event of a reported effect.
const effectSignal = "ReportEffect"
