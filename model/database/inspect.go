package database

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/txnsim/txnsim/checker"
	"github.com/txnsim/txnsim/subject"
)

// FindTablePartition returns the partition id of the named table in the history, if the table exists.
func (s *Server) FindTablePartition(name string) (id checker.PartitionID, ok bool) {
	if t := s.findTable(name); t != nil {
		return t.partition, true
	}
	return 0, false
}

func (s *Server) findTable(name string) *table {
	for _, t := range s.tables {
		if t.name == name {
			return t
		}
	}
	return nil
}

// DescribePendingWork describes the oldest open or prepared transaction. It returns "" if there is none.
func (s *Server) DescribePendingWork() string {
	switch {
	case len(s.txns) == 0:
		return ""
	case s.txns[0].preparedName != "":
		return fmt.Sprintf("still holds the prepared transaction %s, and its locks", s.txns[0].preparedName)
	default:
		return "still has a transaction of " + s.txns[0].client + " open"
	}
}

// RecordFinalRead records each table's committed rows in the history as reads by reader.
// It stops at the first uncommitted row, as the final reader stops at the last stable offset.
func (s *Server) RecordFinalRead(reader checker.ClientID) {
	recorder := s.recorder
	for _, t := range s.tables {
		end := checker.End{Partition: t.partition, HighWatermark: int64(len(t.rows) + 1), LastStableOffset: 1}
		for _, r := range t.rows {
			if r.state == uncommitted {
				break
			}
			end.LastStableOffset++
			if r.state == committed {
				recorder.RecordRead(reader, checker.Record{Partition: t.partition, Value: r.record}, r.id, s.Node.Now())
			}
		}
		recorder.Ends = append(recorder.Ends, end)
	}
}

// PendingSubject returns the prepared transaction that DescribePendingWork reports, or the zero Subject.
func (s *Server) PendingSubject() subject.Subject {
	if len(s.txns) == 0 || s.txns[0].preparedName == "" {
		return subject.Subject{}
	}
	return subject.PreparedTransaction(s.txns[0].preparedName)
}

// Row is a keyed row.
type Row struct{ Key, Value string }

// ListCommittedRows returns the committed keyed rows whose keys start with keyPrefix, sorted by key.
func (s *Server) ListCommittedRows(keyPrefix string) (rows []Row) {
	for _, key := range slices.Sorted(maps.Keys(s.keyedRows)) {
		if value := s.keyedRows[key].value; value != "" && strings.HasPrefix(key, keyPrefix) {
			rows = append(rows, Row{key, value})
		}
	}
	return rows
}
