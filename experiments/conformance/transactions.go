package conformance

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// markerTimeout bounds the wait for markers. It can expire legitimately: a coordinator whose
// marker is rejected stays in Prepare* indefinitely.
const markerTimeout = 15 * time.Second

// A txnID is a transactional id, which several producers may share.
type txnID struct {
	key string
	// coordinatorEpoch is the epoch at first use. Earlier scripts on the same cluster raise it, so
	// epochs in scripts and responses are relative to it.
	coordinatorEpoch int32
}

// A producer is the client-side state of one producer instance.
type producer struct {
	txnID
	name      string
	protocol  int
	versions  requestVersions
	pid       int64
	epoch     int16
	sequences map[partition]int32
}

func (p *producer) isTransactional() bool { return p.key != "" }

// readProducer reads a producer's name. Its first use declares it.
func (r *runner) readProducer(s *step) *producer {
	name := s.readToken()
	if p := r.producers[name]; p != nil {
		return p
	}
	p := &producer{name: name, pid: -1, epoch: -1, sequences: map[partition]int32{}}
	r.producers[name] = p
	p.protocol, p.versions = s.parseClient(r.protocol)
	if name == "-" || s.readFlag("idempotent") {
		return p
	}
	id := cmp.Or(s.readOption("id"), name)
	if _, ok := r.txnIDs[id]; !ok {
		key := r.generateCoordinatorKey(s, transactionKey, id)
		r.txnIDs[id] = txnID{key, r.fetchCoordinatorEpoch(key)}
	}
	p.txnID = r.txnIDs[id]
	return p
}

// fetchCoordinatorEpoch returns the leader epoch of the id's partition of the transaction log.
func (r *runner) fetchCoordinatorEpoch(key string) (epoch int32) {
	var hash int32 // Java's String.hashCode, for ASCII
	for _, c := range key {
		hash = 31*hash + c
	}
	if hash == math.MinInt32 {
		hash = 0
	}
	r.waitUntil("metadata of "+transactionTopic, func() bool {
		resp, ok := r.fetchMetadata(r.selectLiveBroker(), transactionTopic)
		if !ok {
			return false
		}
		partitions := resp.Topics[0].Partitions
		for _, p := range partitions {
			if p.Partition == max(hash, -hash)%int32(len(partitions)) {
				epoch = p.LeaderEpoch
				return true
			}
		}
		return false
	})
	return epoch
}

// readProducerIDAndEpoch returns the producer id and epoch for a request: the producer's own,
// unless the step uses another producer's id with pid= or sets epoch=.
func (r *runner) readProducerIDAndEpoch(s *step, p *producer) (int64, int16) {
	pid, epoch := p.pid, s.readIntOption("epoch", int32(p.epoch))
	name := s.readOption("pid")
	if name != "" {
		if other := r.producers[name]; other != nil {
			pid = other.pid
		} else {
			s.recordErrorf("pid=%s: unknown producer", name)
		}
	}
	if pid >= 0 {
		epoch = max(0, epoch)
	}
	return pid, int16(epoch)
}

// setProducerIDAndEpoch stores a producer id and epoch from the coordinator.
func (r *runner) setProducerIDAndEpoch(p *producer, pid int64, epoch int16) {
	if pid != p.pid || epoch != p.epoch {
		clear(p.sequences)
	}
	p.pid, p.epoch = pid, epoch
	r.pids.registerID(pid, p.name)
}

func (r *runner) routeToTxnCoordinator(p *producer) func() (int32, bool) {
	if !p.isTransactional() {
		return r.routeToAnyBroker
	}
	return r.routeToCoordinator(transactionKey, p.key)
}

func (r *runner) buildInitProducerID(s *step) exchange {
	p := r.readProducer(s)
	req := &kmsg.InitProducerIDRequest{Version: p.versions.initProducerID, TransactionTimeoutMillis: s.readMillisOption("timeout", defaultLongTimeout), ProducerID: -1, ProducerEpoch: -1}
	if p.isTransactional() {
		req.TransactionalID = &p.key
	}
	if s.readFlag("bump") {
		req.ProducerID, req.ProducerEpoch = r.readProducerIDAndEpoch(s, p)
	}
	return exchange{
		req: req, route: r.routeToTxnCoordinator(p),
		format: adaptFormatter(func(resp *kmsg.InitProducerIDResponse) string {
			return formatResult(resp.ErrorCode, "pid=%s epoch=%d", r.pids.lookUpAlias(resp.ProducerID), resp.ProducerEpoch)
		}),
		updateClient: adaptHandler(func(resp *kmsg.InitProducerIDResponse) {
			if resp.ErrorCode == 0 {
				r.setProducerIDAndEpoch(p, resp.ProducerID, resp.ProducerEpoch)
			}
		}),
		awaitCompletion: adaptHandler(func(resp *kmsg.InitProducerIDResponse) {
			if resp.ErrorCode == kerr.ConcurrentTransactions.Code {
				r.awaitMarkers(p)
			}
		}),
	}
}

// readPartitionsByTopic reads the remaining tokens as partitions, and calls entry once for each
// topic.
func readPartitionsByTopic[T any](r *runner, s *step, entry func(topic string, partitions []int32) T) []T {
	var topics []string
	indexes := map[string][]int32{}
	for _, token := range s.readRemainingTokens() {
		p := r.parsePartition(s, token)
		if indexes[p.topic] == nil {
			topics = append(topics, p.topic)
		}
		indexes[p.topic] = append(indexes[p.topic], p.index)
	}
	if len(topics) == 0 {
		s.recordErrorf("step %q requires at least one TOPIC/PARTITION argument", s.verb)
	}
	var entries []T
	for _, topic := range topics {
		entries = append(entries, entry(topic, indexes[topic]))
	}
	return entries
}

func (r *runner) buildAddPartitionsToTxn(s *step) exchange {
	p := r.readProducer(s)
	req := &kmsg.AddPartitionsToTxnRequest{Version: p.versions.addPartitionsToTxn, TransactionalID: p.key}
	req.ProducerID, req.ProducerEpoch = r.readProducerIDAndEpoch(s, p)
	req.Topics = readPartitionsByTopic(r, s, func(topic string, partitions []int32) kmsg.AddPartitionsToTxnRequestTopic {
		return kmsg.AddPartitionsToTxnRequestTopic{Topic: topic, Partitions: partitions}
	})
	return exchange{req: req, route: r.routeToTxnCoordinator(p), format: adaptFormatter(func(resp *kmsg.AddPartitionsToTxnResponse) string {
		var all partitionOutcomes
		for _, topic := range resp.Topics {
			for _, result := range topic.Partitions {
				all.addOutcome(topic.Topic, result.Partition, formatErrorCode(result.ErrorCode))
			}
		}
		return r.summarizeOutcomes(all)
	})}
}

// buildVerifyPartitions builds the verification that a partition leader sends before a transaction's first write.
func (r *runner) buildVerifyPartitions(s *step) exchange {
	p := r.readProducer(s)
	txn := kmsg.AddPartitionsToTxnRequestTransaction{TransactionalID: p.key, VerifyOnly: true}
	txn.ProducerID, txn.ProducerEpoch = r.readProducerIDAndEpoch(s, p)
	txn.Topics = readPartitionsByTopic(r, s, func(topic string, partitions []int32) kmsg.AddPartitionsToTxnRequestTransactionTopic {
		return kmsg.AddPartitionsToTxnRequestTransactionTopic{Topic: topic, Partitions: partitions}
	})
	return exchange{
		req:   &kmsg.AddPartitionsToTxnRequest{Version: 4, Transactions: []kmsg.AddPartitionsToTxnRequestTransaction{txn}},
		route: r.routeToTxnCoordinator(p),
		format: adaptFormatter(func(resp *kmsg.AddPartitionsToTxnResponse) string {
			if resp.ErrorCode != 0 {
				return formatErrorCode(resp.ErrorCode)
			}
			var all partitionOutcomes
			for _, topic := range resp.Transactions[0].Topics {
				for _, result := range topic.Partitions {
					all.addOutcome(topic.Topic, result.Partition, formatErrorCode(result.ErrorCode))
				}
			}
			return r.summarizeOutcomes(all)
		}),
	}
}

func (r *runner) buildAddOffsetsToTxn(s *step) exchange {
	p := r.readProducer(s)
	req := &kmsg.AddOffsetsToTxnRequest{Version: p.versions.addOffsetsToTxn, TransactionalID: p.key, Group: r.resolveGroup(s, s.readToken())}
	req.ProducerID, req.ProducerEpoch = r.readProducerIDAndEpoch(s, p)
	return exchange{req: req, route: r.routeToTxnCoordinator(p), format: adaptFormatter(func(resp *kmsg.AddOffsetsToTxnResponse) string {
		return formatErrorCode(resp.ErrorCode)
	})}
}

func (r *runner) buildEndTxn(s *step) exchange {
	p := r.readProducer(s)
	req := &kmsg.EndTxnRequest{Version: p.versions.endTxn, TransactionalID: p.key, Commit: s.verb == "commit"}
	req.ProducerID, req.ProducerEpoch = r.readProducerIDAndEpoch(s, p)
	return exchange{
		req: req, route: r.routeToTxnCoordinator(p),
		format: adaptFormatter(func(resp *kmsg.EndTxnResponse) string {
			if p.protocol == 1 {
				return formatErrorCode(resp.ErrorCode)
			}
			return formatResult(resp.ErrorCode, "pid=%s epoch=%d", r.pids.lookUpAlias(resp.ProducerID), resp.ProducerEpoch)
		}),
		updateClient: adaptHandler(func(resp *kmsg.EndTxnResponse) {
			if resp.ErrorCode == 0 && p.protocol == 2 {
				r.setProducerIDAndEpoch(p, resp.ProducerID, resp.ProducerEpoch)
			}
		}),
		awaitCompletion: adaptHandler(func(resp *kmsg.EndTxnResponse) {
			if resp.ErrorCode == 0 {
				r.awaitMarkers(p)
			}
		}),
	}
}

// awaitMarkers waits for the coordinator to leave Prepare*, which it does once
// every marker is replicated.
func (r *runner) awaitMarkers(p *producer) {
	x := r.newDescribeTransactionsExchange(p)
	r.pollUntil(markerTimeout, func() bool { return !strings.Contains(r.sendRequestWithRetry(x), "Prepare") })
}

// buildWriteTxnMarkers builds a marker directly, to simulate a delayed or stale coordinator.
func (r *runner) buildWriteTxnMarkers(s *step) exchange {
	p := r.readProducer(s)
	to, kind := r.parsePartition(s, s.readToken()), strings.ToUpper(s.readToken())
	if kind != commitMarker && kind != abortMarker {
		s.recordErrorf("marker type %q: expected commit or abort", kind)
	}
	marker := kmsg.WriteTxnMarkersRequestMarker{
		Committed:        kind == commitMarker,
		CoordinatorEpoch: s.readIntOption("coordinator-epoch", p.coordinatorEpoch),
		Topics:           []kmsg.WriteTxnMarkersRequestMarkerTopic{{Topic: to.topic, Partitions: []int32{to.index}}},
	}
	marker.ProducerID, marker.ProducerEpoch = r.readProducerIDAndEpoch(s, p)
	version := int16(1)
	if p.protocol == 2 {
		version = 2
		marker.TransactionVersion = 2
	}
	return exchange{
		req:   &kmsg.WriteTxnMarkersRequest{Version: version, Markers: []kmsg.WriteTxnMarkersRequestMarker{marker}},
		route: r.routeToLeader(to),
		format: adaptFormatter(func(resp *kmsg.WriteTxnMarkersResponse) string {
			return formatErrorCode(resp.Markers[0].Topics[0].Partitions[0].ErrorCode)
		}),
	}
}

func (r *runner) buildDescribeTransactions(s *step) exchange {
	return r.newDescribeTransactionsExchange(r.readProducer(s))
}

func (r *runner) newDescribeTransactionsExchange(p *producer) exchange {
	return exchange{
		req:   &kmsg.DescribeTransactionsRequest{TransactionalIDs: []string{p.key}},
		route: r.routeToTxnCoordinator(p),
		format: adaptFormatter(func(resp *kmsg.DescribeTransactionsResponse) string {
			txn := resp.TransactionStates[0]
			var partitions []string
			for _, topic := range txn.Topics {
				for _, index := range topic.Partitions {
					partitions = append(partitions, r.formatPartition(partition{topic.Topic, index}))
				}
			}
			slices.Sort(partitions)
			return formatResult(txn.ErrorCode, "%s pid=%s epoch=%d partitions=%v",
				txn.State, r.pids.lookUpAlias(txn.ProducerID), txn.ProducerEpoch, slices.Compact(partitions))
		}),
	}
}
