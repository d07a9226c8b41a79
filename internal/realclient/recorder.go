package realclient

import (
	"slices"
	"time"

	"github.com/txnsim/txnsim/checker"
	"github.com/txnsim/txnsim/internal/apphost"
	"github.com/txnsim/txnsim/internal/history"
	"github.com/txnsim/txnsim/model/cluster"
	"github.com/txnsim/txnsim/model/event"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim"
)

// A recorder writes the history and the trace of one service's clients, from their
// requests and responses. This file covers their input; see also offsets.go and output.go.
type recorder struct {
	Service
	session *Session
	cluster *cluster.Cluster
	history *history.Recorder

	// reader represents all of the service's consumers: the requests do not identify
	// which of them polled the input of an output.
	reader           checker.ClientID
	fetchers         map[*apphost.Process]checker.ClientID
	inputsByNumber   map[int][]*sentRecord
	fetched          map[*sentRecord]bool
	subscribedTopics map[string]bool
	reportedInputs   map[int]bool // that have a checker.Process operation outside a transaction

	groups     map[kafka.GroupID]checker.ClientID // the history client of each group that commits offsets
	committed  map[kafka.TopicPartition]int64     // as last acknowledged to any instance
	maxTimeout time.Duration                      // of the service's timeouts
	outputs
	ordinals          txnOrdinals
	latestOffsets     map[processPartition]latestOffset
	resumedPartitions map[*apphost.Process]kafka.Partitions // only if the service aggregates
}

func newRecorder(s *Session, service Service) *recorder {
	return &recorder{
		Service: service, session: s, cluster: s.cluster, history: s.history,
		reader:            s.history.AddClient(checker.Client{Name: service.Name, Group: service.Name}),
		fetchers:          map[*apphost.Process]checker.ClientID{},
		inputsByNumber:    map[int][]*sentRecord{},
		fetched:           map[*sentRecord]bool{},
		subscribedTopics:  map[string]bool{},
		reportedInputs:    map[int]bool{},
		groups:            map[kafka.GroupID]checker.ClientID{},
		committed:         map[kafka.TopicPartition]int64{},
		maxTimeout:        time.Minute,
		outputs:           newOutputs(),
		ordinals:          txnOrdinals{bySender: map[sender]currentTxn{}},
		latestOffsets:     map[processPartition]latestOffset{},
		resumedPartitions: map[*apphost.Process]kafka.Partitions{},
	}
}

// recordRequest is the wire.Tap of the incarnation that p represents.
func (r *recorder) recordRequest(p *apphost.Process, request sim.Message) (onResponse func()) {
	switch m := request.(type) {
	case *kafka.InitProducerID:
		if m.TransactionalID != "" {
			r.registerTimeouts(p, m.Timeout)
		}
	case *kafka.JoinGroup:
		r.history.Clients[r.reader].Group = string(m.Group)
		r.registerTimeouts(p, m.SessionTimeout, m.RebalanceTimeout)
		r.emitRejoin(p, m.Group)
	case *kafka.ConsumerGroupHeartbeat:
		r.history.Clients[r.reader].Group = string(m.Group)
		if m.RebalanceTimeout > 0 {
			r.registerTimeouts(p, r.cluster.Config.Broker.ConsumerSessionTimeout, m.RebalanceTimeout)
		}
	case *kafka.ListOffsets:
		return func() { r.recordListOffsets(p, m) }
	case *kafka.Fetch:
		r.recordPositions(p, m)
		return func() { r.recordFetch(p, m) }
	case *kafka.OffsetFetch:
		r.recordAssignments(m)
		return func() { r.recordOffsetFetch(p, m) }
	case *kafka.OffsetCommit:
		sim.EmitCause(p.Node(), event.OffsetCommitSent{Offsets: slices.Clone(m.Offsets)})
		onSuccess := r.invokeOffsetCommit(checker.Op{Client: r.getOrAddClient(sender{p, kafka.NoProducer}, "")}, m.Group, m.Offsets)
		return func() {
			if m.Reply.Error == kafka.None {
				onSuccess()
				r.updateCommittedOffsets(m.Offsets...)
			}
		}
	case *kafka.Produce:
		return r.recordProduce(p, m)
	case *kafka.TxnOffsetCommit:
		return r.recordTxnOffsetCommit(p, m)
	case *kafka.AddPartitionsToTxn:
		m.Ordinal = r.ordinals.getOrBeginOrdinal(sender{p, m.Producer})
	case *kafka.AddOffsetsToTxn:
		m.Ordinal = r.ordinals.getOrBeginOrdinal(sender{p, m.Producer})
	case *kafka.EndTxn:
		m.Ordinal = r.ordinals.markEnding(sender{p, m.Producer})
		return r.recordEndTxn(p, m)
	}
	return nil
}

func (r *recorder) registerTimeouts(p *apphost.Process, timeouts ...time.Duration) {
	p.Host().RegisterTimeouts(timeouts...)
	r.maxTimeout = max(r.maxTimeout, slices.Max(timeouts))
}

func (r *recorder) recordFetch(p *apphost.Process, m *kafka.Fetch) {
	for i := range m.Partitions {
		part := &m.Partitions[i]
		if !slices.Contains(r.Inputs, part.Topic.Name) {
			continue
		}
		var ids kafka.RecordIDs
		for _, b := range part.Reply.Batches {
			for k := range b.Records {
				in, offset := r.session.records[b.Records[k].ID], b.RecordOffset(k)
				if in != nil && offset >= part.Offset {
					r.recordRead(p, in, offset)
					ids = append(ids, in.Value)
				}
			}
		}
		if len(ids) > 0 {
			sim.Emit(p.Node(), event.RecordsPolled{Records: ids, Partition: part.TopicPartition, Offset: part.Offset, Fetched: true})
		}
	}
}

func (r *recorder) recordRead(p *apphost.Process, in *sentRecord, offset int64) {
	rec, now, fetcher := r.history, p.Now(), r.getOrAddFetcher(p)
	txn := rec.Ops[in.sendIndex].Txn
	isNewlySkipped := !r.Aggregates && !r.fetched[in] && r.isSkipped(in.number) && !r.reportedInputs[in.number]
	if isNewlySkipped { // skipping it is its effect, unless it is aborted
		r.reportedInputs[in.number] = txn == 0 && in.number != 0
		rec.RecordSuccess(checker.Op{Kind: checker.Process, Client: r.reader, Reader: r.reader, Txn: txn, Source: in.Record, Offset: offset, Start: now})
	}
	r.fetched[in] = true
	if r.Aggregates && len(r.Outputs) == 0 {
		r.recordEvidenceCase() // only an invariant can check its effects
	}
	// The requests show neither whether a client drops an aborted record nor its seeks.
	// So only committed inputs are recorded as reads, each after a Seek.
	if r.session.getTxnOutcome(in) == checker.OK {
		rec.RecordSuccess(checker.Op{Kind: checker.Seek, Client: fetcher, Record: checker.Record{Partition: in.Partition}, Start: now})
		rec.RecordRead(fetcher, in.Record, offset, now)
	}
}

func (r *recorder) getOrAddFetcher(p *apphost.Process) checker.ClientID {
	if _, isKnown := r.fetchers[p]; !isKnown {
		r.fetchers[p] = r.history.AddClient(checker.Client{Name: p.Node().Name, Group: r.history.Clients[r.reader].Group})
	}
	return r.fetchers[p]
}
