package app

import (
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/subject"
)

// WithRecords attaches polled records to an invariant's err as subjects, so that the
// counterexample includes their events. It returns nil if err is nil.
func WithRecords(err error, records ...Record) error {
	return subject.Annotate(err, listRecordIDs(records).Subjects()...)
}

// WithRows attaches the rows with the given keys to an invariant's err as subjects, so that
// the counterexample includes their writes. It returns nil if err is nil.
func WithRows(err error, keys ...string) error {
	for _, key := range keys {
		err = subject.Annotate(err, subject.Row(key))
	}
	return err
}

// listRecordIDs omits the records that were not polled, which have no id.
func listRecordIDs(records []Record) kafka.RecordIDs {
	var ids kafka.RecordIDs
	for _, r := range records {
		if r.Origin.Record.Value != 0 {
			ids = append(ids, r.Origin.Record.Value)
		}
	}
	return ids
}
