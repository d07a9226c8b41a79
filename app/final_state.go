package app

import (
	"fmt"

	"github.com/txnsim/txnsim/internal/history"
	"github.com/txnsim/txnsim/model/client"
	"github.com/txnsim/txnsim/model/database"
)

// FinalState is the committed contents of the topics and databases at the end of a run.
type FinalState struct {
	deployment *Deployment
	err        error // the first unknown name
}

// Row is a keyed row of a database, with the fields Key and Value.
type Row = database.Row

// FinalInvariant is Invariant for a check that reads the final state. It may
// be called more than once, because after an error the run continues until every timeout has expired.
func (d *Deployment) FinalInvariant(name string, check func(*FinalState) error) {
	if recorder := d.host().Recorder; recorder.Contents == nil {
		recorder.Contents = map[int64]history.Content{}
	}
	d.Invariant(name, func() error {
		state := &FinalState{deployment: d}
		err := check(state)
		if state.err != nil {
			return state.err
		}
		return err
	})
}

// ListRecords returns the records of a topic at read_committed, or the committed ones of a table, in offset order
// within each partition. They include those that retention or compaction has deleted.
func (s *FinalState) ListRecords(topicOrTable string) (records []Record) {
	if _, exists := s.deployment.findLog(topicOrTable); !exists && s.err == nil {
		s.err = fmt.Errorf("FinalState.ListRecords: no topic or table %q has been created", topicOrTable)
	}
	recorder := s.deployment.host().Recorder
	for read := range recorder.ListFinalReads(topicOrTable) {
		content := recorder.Contents[read.Record.Value]
		records = append(records, Record{
			Topic: topicOrTable, Key: content.Key, Value: content.Value, Headers: content.Headers,
			Partition: max(recorder.Partitions[read.Record.Partition].Number, 0), Offset: read.Offset,
			Origin: client.Origin{Record: read.Record, Reader: read.Client},
		})
	}
	return records
}

// ListRows returns the committed keyed rows of a database whose keys start with keyPrefix, sorted by key.
func (s *FinalState) ListRows(databaseName, keyPrefix string) []Row {
	if db := s.deployment.host().FindDatabase(databaseName); db != nil {
		return db.ListCommittedRows(keyPrefix)
	}
	if s.err == nil {
		s.err = fmt.Errorf("FinalState.ListRows: no database %q is deployed", databaseName)
	}
	return nil
}
