package app

import (
	"fmt"
	"iter"
	"slices"
	"strconv"
	"time"

	"github.com/txnsim/txnsim/checker"
	"github.com/txnsim/txnsim/model/client"
	"github.com/txnsim/txnsim/model/event"
	"github.com/txnsim/txnsim/sim"
)

// maxDelayInBatch is the maximum delay between two records of a batch. It exceeds
// linger.ms, so a transaction's records can span several Produce requests.
const maxDelayInBatch = 20 * time.Millisecond

// Batches yields the application's share of the workload, as records for topic.
// Its instances share workload.records, in batches of
// workload.records.per.transaction, each after a mean delay of
// workload.interval.ms. A record is yielded once, even if the process then crashes, and its Value is a unique id.
//
// A record that takes effect twice in one topic or table is a duplicate. A copy
// is the same record unless its Value differs, and so is a new Record for topic
// that has its Value.
func (p *Process) Batches(topic string) iter.Seq[iter.Seq[Record]] {
	w := &p.host().Cluster.Config.Workload
	var size int
	batch := func(yield func(Record) bool) {
		for i := range size {
			if i > 0 && w.ProcessingTime > 0 {
				p.node().Task().Sleep(w.ProcessingTime)
			} else if i > 0 && w.Interval > 0 && p.Rand().OneIn(w.RecordsPerTransaction+2) {
				p.node().Task().Sleep(p.Rand().Between(0, min(maxDelayInBatch, w.Interval)))
			}
			if !yield(p.newRecord(topic)) {
				return
			}
		}
	}
	return func(yield func(iter.Seq[Record]) bool) {
		for p.hostProcess().HasUnclaimedRecords() && p.Running() {
			if w.Interval > 0 {
				p.node().Task().Sleep(p.Rand().Between(0, 2*w.Interval))
			}
			size = p.hostProcess().ClaimRecords(w.RecordsPerTransaction)
			if size == 0 || !yield(batch) {
				return
			}
		}
	}
}

// Requests yields the same work as Batches, as requests that the application is
// to write to several topics or tables. Each record derived from a request counts as its effect.
func (p *Process) Requests() iter.Seq[[]Record] {
	return func(yield func([]Record) bool) {
		recorder := p.host().Recorder
		self := recorder.AddClient(checker.Client{Name: p.node().Name})
		for batch := range p.Batches("") {
			requests := slices.Collect(batch)
			for i := range requests {
				requests[i].Origin = client.Origin{Record: recorder.RecordRequest(self), Reader: self}
			}
			if p.node().IsObserved(event.KindRequestsReceived) {
				sim.Emit(p.node(), event.RequestsReceived{Records: listRecordIDs(requests)})
			}
			if !yield(requests) {
				return
			}
		}
	}
}

// Age returns the time since the workload generated the record with the given value.
func (p *Process) Age(value string) time.Duration {
	n, err := strconv.Atoi(value)
	if err != nil || n < 1 || n > len(p.host().RecordCreationTimes) {
		panic(fmt.Sprintf("Process.Age: no workload record has the value %q", value))
	}
	return p.Now() - p.host().RecordCreationTimes[n-1]
}

func (p *Process) newRecord(topic string) Record {
	h := p.host()
	h.RecordCreationTimes = append(h.RecordCreationTimes, h.World.Now())
	id, value := h.Recorder.NewWorkloadRecord(topic)
	r := Record{Topic: topic, Value: value, Origin: client.Origin{Workload: id}}
	if keys := h.Cluster.Config.Workload.Keys; keys > 0 {
		r.Key = strconv.Itoa(p.Rand().Below(keys))
	}
	return r
}
