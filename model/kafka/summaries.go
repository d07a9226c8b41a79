package kafka

import (
	"slices"

	"github.com/txnsim/txnsim/sim"
)

// Summarize implements sim.Summarizer.
func (r *Produce) Summarize(reply bool) sim.MessageSummary {
	w := summaryBuilder{reply: reply}
	for i := range r.Partitions {
		p := &r.Partitions[i]
		ids := CollectRecordIDs(&p.Batch)
		if p.Batch.Producer.ID < 0 || r.TransactionalID != "" {
			w.addRequestPart("%v for %v", ids, p.TopicPartition)
		} else {
			w.addRequestPart("%v for %v, sequence %d", ids, p.TopicPartition, p.Batch.BaseSequence)
		}
		w.addReplyPart(p.Reply.Error, "%v at offset %d", ids, p.Reply.BaseOffset)
	}
	if reply || len(r.Partitions) == 0 {
		return w.buildSummary()
	}
	switch {
	case r.TransactionalID != "":
		w.parts = append(w.parts, sim.Textf("epoch %d", r.Partitions[0].Batch.Producer.Epoch))
	case r.Acks != AcksAll:
		w.parts = append(w.parts, sim.Textf("acks=%d", int(r.Acks)))
	}
	return w.buildSummary()
}

// Summarize implements sim.Summarizer.
func (r *Fetch) Summarize(reply bool) sim.MessageSummary {
	w := summaryBuilder{reply: reply}
	if !reply {
		return sim.MessageSummary{Idle: true}
	}
	for i := range r.Partitions {
		switch p := &r.Partitions[i]; {
		case p.Reply.Error != None:
			w.addPart("%v for %v", p.Reply.Error, p.TopicPartition)
		case p.Reply.Diverged:
			w.addSubjects(p.TopicPartition)
			w.addPart("%v diverges at offset %d", p.TopicPartition, p.Reply.Diverging.EndOffset)
		case len(p.Reply.Batches) > 0:
			if ids := CollectRecordIDs(p.Reply.Batches...); len(ids) > 0 && !p.Topic.IsInternal() {
				w.addSubjects(ids)
				w.addPart("%v of %v", ids, p.TopicPartition)
			} else {
				w.addPart("%v up to offset %d", p.TopicPartition, p.Reply.Batches[len(p.Reply.Batches)-1].EndOffset())
			}
		}
	}
	w.Idle = len(w.parts) == 0
	return w.buildSummary()
}

// Summarize implements sim.Summarizer.
func (r *ListOffsets) Summarize(reply bool) sim.MessageSummary {
	w := summaryBuilder{reply: reply}
	w.addRequestPart("%v", r.TopicPartition)
	w.addReplyPart(r.Reply.Error, "offset %d", r.Reply.Offset)
	return w.buildSummary()
}

// Summarize implements sim.Summarizer.
func (r *OffsetForLeaderEpoch) Summarize(reply bool) sim.MessageSummary {
	w := summaryBuilder{reply: reply}
	w.addRequestPart("the end of epoch %d in %v", r.LeaderEpoch, r.TopicPartition)
	w.addReplyPart(r.Reply.Error, "epoch %d ends at offset %d", r.Reply.Epoch, r.Reply.EndOffset)
	return w.buildSummary()
}

// Summarize implements sim.Summarizer.
func (r *FindCoordinator) Summarize(reply bool) sim.MessageSummary {
	w := summaryBuilder{reply: reply}
	w.addRequestPart("%s", r.Key)
	w.addReplyPart(r.Reply.Error, "%v", r.Reply.Broker)
	return w.buildSummary()
}

// Summarize implements sim.Summarizer.
func (r *InitProducerID) Summarize(reply bool) sim.MessageSummary {
	w := summaryBuilder{reply: reply}
	if r.TransactionalID != "" {
		w.addRequestPart("%v", r.TransactionalID)
	}
	w.addReplyPart(r.Reply.Error, "producer id %d, epoch %d", r.Reply.Producer.ID, r.Reply.Producer.Epoch)
	return w.buildSummary()
}

// Summarize implements sim.Summarizer.
func (r *AddPartitionsToTxn) Summarize(reply bool) sim.MessageSummary {
	w := summaryBuilder{reply: reply}
	w.addSubjects(r.TransactionalID)
	verb := ""
	if r.VerifyOnly {
		verb = "verify "
	}
	for _, p := range r.Partitions {
		w.addRequestPart("%s%v", verb, p.TopicPartition)
		w.addReplyPart(p.Error, "OK")
	}
	w.addRequestPart("epoch %d", r.Producer.Epoch)
	return w.buildSummary()
}

// Summarize implements sim.Summarizer.
func (r *AddOffsetsToTxn) Summarize(reply bool) sim.MessageSummary {
	w := summaryBuilder{reply: reply}
	w.addSubjects(r.TransactionalID)
	w.addRequestPart("group %v, epoch %d", r.Group, r.Producer.Epoch)
	w.addReplyPart(r.Reply.Error, "OK")
	return w.buildSummary()
}

// Summarize implements sim.Summarizer.
func (r *EndTxn) Summarize(reply bool) sim.MessageSummary {
	w := summaryBuilder{reply: reply}
	w.addSubjects(r.TransactionalID)
	w.addRequestPart("%v, epoch %d", r.Result, r.Producer.Epoch)
	if r.V2 {
		w.addReplyPart(r.Reply.Error, "OK, go on at epoch %d", r.Reply.Producer.Epoch)
	} else {
		w.addReplyPart(r.Reply.Error, "OK")
	}
	return w.buildSummary()
}

// Summarize implements sim.Summarizer.
func (r *WriteTxnMarkers) Summarize(reply bool) sim.MessageSummary {
	w := summaryBuilder{reply: reply}
	for _, marker := range r.Markers {
		for _, p := range marker.Partitions {
			w.addRequestPart("%v in %v, epoch %d", marker.Result, p.TopicPartition, marker.Producer.Epoch)
			w.addReplyPart(p.Error, "OK")
		}
	}
	return w.buildSummary()
}

// Summarize implements sim.Summarizer.
func (r *JoinGroup) Summarize(reply bool) sim.MessageSummary {
	w := summaryBuilder{reply: reply}
	w.addRequestPart("%v", r.Group)
	w.addReplyPart(r.Reply.Error, "generation %d", r.Reply.Generation)
	return w.buildSummary()
}

// Summarize implements sim.Summarizer.
func (r *SyncGroup) Summarize(reply bool) sim.MessageSummary {
	w := summaryBuilder{reply: reply}
	w.addRequestPart("%v, generation %d", r.Group, r.Generation)
	w.addReplyPart(r.Reply.Error, "OK")
	return w.buildSummary()
}

// Summarize implements sim.Summarizer.
func (r *Heartbeat) Summarize(reply bool) sim.MessageSummary {
	w := summaryBuilder{reply: reply}
	w.addReplyPart(r.Reply.Error, "OK")
	w.Idle = !w.reply || r.Reply.Error == None
	return w.buildSummary()
}

// Summarize implements sim.Summarizer.
func (r *OffsetCommit) Summarize(reply bool) sim.MessageSummary {
	w := summaryBuilder{reply: reply}
	w.addCommit(r.Member, r.Offsets, r.Reply.Error)
	return w.buildSummary()
}

// Summarize implements sim.Summarizer.
func (r *TxnOffsetCommit) Summarize(reply bool) sim.MessageSummary {
	w := summaryBuilder{reply: reply}
	w.addSubjects(r.TransactionalID)
	w.addCommit(r.Member, r.Offsets, r.Reply.Error)
	return w.buildSummary()
}

// Summarize implements sim.Summarizer.
func (r *OffsetFetch) Summarize(reply bool) sim.MessageSummary {
	w := summaryBuilder{reply: reply}
	w.addRequestPart("%v", r.Group)
	for _, o := range r.Offsets {
		if o.Offset == NoOffset {
			w.addReplyPart(max(r.Reply.Error, o.Error), "none for %v", o.TopicPartition)
		} else {
			w.addReplyPart(max(r.Reply.Error, o.Error), "%v", summarizedOffset(o))
		}
	}
	return w.buildSummary()
}

// Summarize implements sim.Summarizer.
func (r *BrokerHeartbeat) Summarize(reply bool) sim.MessageSummary {
	w := summaryBuilder{reply: reply}
	if r.WantShutDown {
		w.addRequestPart("wants to shut down")
	}
	status := "OK"
	if r.Reply.Fenced {
		status = "fenced"
	}
	w.addReplyPart(r.Reply.Error, "%s", status)
	isUnfenced := r.Reply.Error == None && !r.Reply.Fenced
	w.Idle = !r.WantShutDown && (!w.reply || isUnfenced)
	return w.buildSummary()
}

// Summarize implements sim.Summarizer.
func (r *FetchMetadata) Summarize(reply bool) sim.MessageSummary {
	w := summaryBuilder{reply: reply}
	w.Idle = !w.reply || r.Reply.Image == nil || r.Reply.Image.Offset <= r.Offset
	if !w.Idle {
		w.addPart("metadata up to offset %d", r.Reply.Image.Offset)
	}
	return w.buildSummary()
}

// Summarize implements sim.Summarizer.
func (r *AlterPartition) Summarize(reply bool) sim.MessageSummary {
	w := summaryBuilder{reply: reply}
	w.addRequestPart("ISR %v for %v", slices.Clone(r.ISR), r.TopicPartition)
	w.addReplyPart(r.Reply.Error, "OK")
	return w.buildSummary()
}

func (w *summaryBuilder) addCommit(from Member, offsets []PartitionOffset, err Error) {
	w.addSubjects(from.Group)
	for _, o := range offsets {
		w.addRequestPart("%v", summarizedOffset(o))
	}
	if from.Generation != NoGeneration {
		w.addRequestPart("generation %d", from.Generation)
	}
	w.addReplyPart(err, "OK")
}
