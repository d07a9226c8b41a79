package producer

import (
	"slices"
	"time"

	"github.com/txnsim/txnsim/model/client"
	"github.com/txnsim/txnsim/model/event"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/model/rpc"
	"github.com/txnsim/txnsim/sim"
)

// runSender models Sender.runOnce. Call it after any change that may make a request
// sendable.
func (p *Producer) runSender() {
	if p.isClosed {
		return
	}
	for {
		// No batch is sent or expired while a coordinator request is in flight or pending.
		if p.cfg.Idempotence && p.txn.maybeSendTransactionalRequest() {
			return
		}
		before := p.incompleteCount
		next := min(p.sendProducerData(), p.expireBatches())
		if p.incompleteCount == before {
			p.senderTimer.ScheduleAt(next)
			return
		}
	}
}

// sendProducerData sends every ready batch, and returns the time at which the next becomes
// ready.
func (p *Producer) sendProducerData() (next time.Duration) {
	for {
		next = p.findReadyBrokers()
		sent := false
		for _, leader := range p.readyBrokers {
			if c := p.net.GetOrCreateChannel(leader); c.EnsureConnected() && c.InFlightCount() < p.cfg.MaxInFlight {
				sent = p.drainBatches(leader, c) || sent
			}
		}
		if !sent {
			return next
		}
	}
}

// findReadyBrokers sets readyBrokers to the leaders that have a sendable batch
// (RecordAccumulator.ready), and returns the time at which the next batch becomes ready.
func (p *Producer) findReadyBrokers() (next time.Duration) {
	next = sim.Never
	p.readyBrokers = p.readyBrokers[:0]
	now := p.node.Now()
	skipLinger := p.blockedCallerCount > 0 || p.txn.isCompleting()
	nonEmpty := p.queuedPartitions[:0]
	for _, part := range p.queuedPartitions {
		part.isQueued = len(part.queue) > 0
		if !part.isQueued {
			continue
		}
		nonEmpty = append(nonEmpty, part)
		state := p.net.Image.Partition(part.tp)
		b := part.queue[0]
		readyAt := b.computeEarliestSendTime(state)
		if !b.isDrained && !skipLinger && len(part.queue) == 1 {
			readyAt = b.createdAt + p.cfg.Linger
		}
		switch {
		case state.Leader == kafka.NoBroker:
			p.net.RequestMetadataUpdate()
		case readyAt > now:
			next = min(next, readyAt)
		case !part.isMuted && !slices.Contains(p.readyBrokers, state.Leader):
			p.readyBrokers = append(p.readyBrokers, state.Leader)
		}
	}
	p.queuedPartitions = nonEmpty
	return next
}

// computeEarliestSendTime returns the end of b's retry backoff, or 0 if the leader epoch has
// increased since its last attempt (KIP-951).
func (b *batch) computeEarliestSendTime(state *kafka.PartitionState) time.Duration {
	if state.LeaderEpoch > b.leaderEpoch {
		return 0
	}
	return b.retryAt
}

// inFlightProduce is a Produce request that awaits its response.
type inFlightProduce struct {
	kafka.Produce
	p          *Producer
	batches    []*batch
	onResponse rpc.Callback
}

// newInFlightProduce returns an empty request, from freeRequests if possible.
func (p *Producer) newInFlightProduce() *inFlightProduce {
	if n := len(p.freeRequests); n > 0 {
		f := p.freeRequests[n-1]
		p.freeRequests = p.freeRequests[:n-1]
		f.batches = f.batches[:0]
		return f
	}
	f := &inFlightProduce{p: p}
	f.onResponse = f.handleResponse
	return f
}

// drainBatches sends one request on c with the first batch of each partition that leader
// leads, and reports whether there was any. Batches that are still within linger.ms are
// included.
func (p *Producer) drainBatches(leader kafka.BrokerID, c *rpc.Channel) bool {
	var f *inFlightProduce
	size := 0
	for _, part := range p.queuedPartitions {
		if len(part.queue) == 0 || part.isMuted {
			continue
		}
		state := p.net.Image.Partition(part.tp)
		b := part.queue[0]
		isSendable := state.Leader == leader && b.computeEarliestSendTime(state) <= p.node.Now() && part.canDrain(b)
		exceedsRequestSize := f != nil && size+b.size > p.cfg.MaxRequestSize
		if !isSendable || exceedsRequestSize {
			continue
		}
		if f == nil {
			f = p.newInFlightProduce()
		}
		if p.cfg.Idempotence && b.sequence < 0 {
			part.assignSequence(b)
		}
		part.queue = slices.Delete(part.queue, 0, 1)
		part.isMuted = p.cfg.MaxInFlight == 1
		part.lastRecordCount = len(b.records)
		b.isDrained = true
		b.isReopened = false
		b.leaderEpoch = state.LeaderEpoch
		f.batches = append(f.batches, b)
		size += b.size
	}
	if f != nil {
		f.sendRequest(c)
	}
	return f != nil
}

// sendRequest sends the batches of f on c. Under acks=0 they complete immediately.
func (f *inFlightProduce) sendRequest(c *rpc.Channel) {
	p := f.p
	f.Produce = kafka.Produce{
		TransactionalID: p.txn.transactionalID, Acks: p.cfg.Acks, V2: p.txn.isV2, Timeout: p.cfg.RequestTimeout,
		Partitions: produceSlab.Slice(p.node.Arena(), len(f.batches)),
	}
	for i, b := range f.batches {
		f.Partitions[i].TopicPartition = b.partition.tp
		f.Partitions[i].Batch = kafka.Batch{
			Producer: b.producer, BaseSequence: b.sequence, Transactional: p.txn.isTransactional(),
			Count: int32(len(b.records)), Size: int32(b.size), Records: b.records,
			Pipelined: b.isPipelined(),
			Origin:    kafka.WriteOrigin{Ordinal: p.txn.computeOrdinal(), Latest: &b.partition.latestTxn},
		}
	}
	if p.extension != nil {
		p.extension.prepareProduce(&f.Produce)
	}
	if p.cfg.Acks != kafka.AcksNone {
		c.Call(&f.Produce, p.cfg.RequestTimeout, f.onResponse)
		return
	}
	c.SendOneWayRequest(&f.Produce)
	for _, b := range f.batches {
		p.handleBatchResult(b, kafka.None, kafka.NoOffset)
	}
}

// handleResponse completes or retries each batch of f. callErr is the transport error, or
// kafka.None.
func (f *inFlightProduce) handleResponse(callErr kafka.Error) {
	if f.p.extension != nil && callErr == kafka.None {
		f.p.extension.handleProduceResponse(&f.Produce)
	}
	for i, b := range f.batches {
		if reply := &f.Partitions[i].Reply; callErr == kafka.None {
			b.partition.logStartOffset = reply.LogStartOffset
			if reply.Overtaking && reply.Error == kafka.None && b.producer == b.partition.owner {
				b.partition.firstAcceptedSequence = b.sequence
			}
			expiredInFlight := int64(f.Partitions[i].Batch.Count) - int64(len(b.records))
			f.p.handleBatchResult(b, reply.Error, reply.BaseOffset+expiredInFlight)
		} else {
			f.p.handleBatchResult(b, callErr, kafka.NoOffset)
		}
	}
	// After a transport error the channel fails its other requests, and then runs the sender.
	if callErr == kafka.None {
		f.p.freeRequests = append(f.p.freeRequests, f)
		f.p.runSender()
	}
}

// handleBatchResult completes, retries or fails b according to err (Sender.completeBatch).
func (p *Producer) handleBatchResult(b *batch, err kafka.Error, baseOffset int64) {
	part := b.partition
	part.isMuted = false
	if err.RequiresMetadataRefresh() {
		p.net.RequestMetadataUpdate()
	}
	switch {
	case err == kafka.None:
		if p.cfg.ImplicitAck {
			part.acknowledgeImplicitly(b)
		}
		part.recordAcknowledgement(b, baseOffset)
		if !b.isDone {
			b.completeBatch(baseOffset, nil)
		}
	case b.isDone:
		return // the batch expired while in flight
	case b.failedAttempts < p.cfg.Retries && part.canRetry(b, err):
		if p.node.IsObserved(event.KindBatchRetried) && err != kafka.ConcurrentTransactions {
			sim.Emit(p.node, event.BatchRetried{Records: b.collectRecordIDs(), Error: err})
		}
		part.reenqueueBatch(b)
	default:
		part.failBatch(b, err, b.failedAttempts < p.cfg.Retries)
	}
}

// expireBatches fails the batches older than delivery.timeout.ms, including those in flight,
// and returns the next expiry time.
func (p *Producer) expireBatches() (next time.Duration) {
	for ; p.batchesByAge.Len() > 0; p.batchesByAge.Pop() {
		b := *p.batchesByAge.Front()
		if b.isDone {
			continue
		}
		if deadline := b.createdAt + p.cfg.DeliveryTimeout; deadline > p.node.Now() {
			return deadline
		}
		if p.expiresSingleRecords() {
			p.expireRecords(b)
			return p.node.Now() // run the sender again to bump the epoch
		}
		part := b.partition
		if b.sequence >= 0 && b.failedAttempts > 0 {
			part.isUnresolved = true
			part.sequenceAfterExpired = b.computeEndSequence()
			p.txn.hasUnresolvedSequences = true
		}
		part.failBatch(b, client.ErrExpired, false)
	}
	return sim.Never
}
