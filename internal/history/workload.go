package history

import (
	"strconv"

	"github.com/txnsim/txnsim/checker"
)

// WorkloadID numbers the records of the workload from 1. Zero means none.
type WorkloadID int32

// workloadRecord is a record that the workload has generated.
type workloadRecord struct {
	topic, value string
	lastSend     int32 // index into Recorder.firstSends, plus one
}

// firstSend is the first send of a workload record with one value to one topic or table.
type firstSend struct {
	value    string
	record   checker.Record
	previous int32 // of the same workload record: index into Recorder.firstSends, plus one
}

// NewWorkloadRecord registers a record that is generated for topic, and returns its
// id and its value, which is the id in decimal.
func (r *Recorder) NewWorkloadRecord(topic string) (id WorkloadID, value string) {
	id = WorkloadID(len(r.workload) + 1)
	value = strconv.Itoa(int(id))
	r.workload = append(r.workload, workloadRecord{topic: topic, value: value})
	return id, value
}

// TrackResend records that sent, a record with no source, is a send of the workload
// record id with that value. If one with the same value was sent to the same topic
// or table before, it adds a checker.Resend and returns the Value of the first.
// Otherwise it returns 0. An id of 0 is looked up from value.
func (r *Recorder) TrackResend(sent checker.Record, id WorkloadID, value string) (first int64) {
	topic := r.Partitions[sent.Partition].Topic
	if id == 0 {
		id = r.findWorkloadRecord(topic, value)
	}
	if id < 1 || int(id) > len(r.workload) {
		return 0
	}
	record := &r.workload[id-1]
	for i := record.lastSend; i != 0; i = r.firstSends[i-1].previous {
		earlier := &r.firstSends[i-1]
		if earlier.value == value && r.Partitions[earlier.record.Partition].Topic == topic {
			r.Resends = append(r.Resends, checker.Resend{Record: sent, First: earlier.record})
			return earlier.record.Value
		}
	}
	r.firstSends = append(r.firstSends, firstSend{value: value, record: sent, previous: record.lastSend})
	record.lastSend = int32(len(r.firstSends))
	return 0
}

// findWorkloadRecord identifies a record that the application rebuilt from its
// value. Values are unique only in the topic that the record was generated for:
// in another, "7" may be a count.
func (r *Recorder) findWorkloadRecord(topic, value string) WorkloadID {
	if value == "" || value[0] < '1' || value[0] > '9' {
		return 0 // Atoi would allocate an error, and accept "+7" and "07"
	}
	id, err := strconv.Atoi(value)
	if err != nil || id > len(r.workload) || r.workload[id-1].topic != topic {
		return 0
	}
	return WorkloadID(id)
}
