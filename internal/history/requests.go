package history

import "github.com/txnsim/txnsim/checker"

// RecordRequest adds an incoming request of client. Requests are the records of a
// lossless pseudo-partition, so that writes to several topics and tables can share a source.
func (r *Recorder) RecordRequest(client checker.ClientID) checker.Record {
	var record checker.Record
	if len(r.requests) == 0 {
		record.Partition = r.AddPartition(checker.Partition{Topic: "incoming requests", Number: -1})
	} else {
		record.Partition = r.requests[0].Partition
	}
	record.Value = r.InvokeSend(checker.Op{Client: client, Record: record}, "")
	r.CompleteSend(record.Value, checker.OK, int64(len(r.requests)))
	r.requests = append(r.requests, record)
	return record
}

// IsRequest reports whether record was returned by RecordRequest.
func (r *Recorder) IsRequest(record checker.Record) bool {
	return len(r.requests) > 0 && record.Partition == r.requests[0].Partition
}

// RecordRequestReads adds a read of every request by reader, and the pseudo-partition's end offsets.
func (r *Recorder) RecordRequestReads(reader checker.ClientID) {
	for i, record := range r.requests {
		r.RecordRead(reader, record, int64(i), r.world.Now())
	}
	if n := int64(len(r.requests)); n > 0 {
		r.Ends = append(r.Ends, checker.End{Partition: r.requests[0].Partition, HighWatermark: n, LastStableOffset: n})
	}
}
