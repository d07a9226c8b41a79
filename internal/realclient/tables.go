package realclient

import (
	"fmt"
	"maps"
	"net"
	"slices"

	"github.com/txnsim/txnsim/checker"
	"github.com/txnsim/txnsim/internal/apphost"
	"github.com/txnsim/txnsim/model/kafka"
)

// Database is a real database that the services reach through the simulated network.
type Database interface {
	// Attach resets the database for a run and adds its node to the world of s. Runs do not overlap.
	Attach(s *Session) (Attachment, error)
}

// Attachment is a Database's part of one run.
type Attachment interface {
	// GetURL returns the connection string that services are given.
	GetURL() string
	// HasAddress reports whether a client dials address for that connection string.
	HasAddress(address string) bool
	// Dial opens a connection from the incarnation p. The world's goroutine must not call it.
	Dial(p *apphost.Process) (net.Conn, error)
	// Detach ends the run's sessions, after Session.Close. It returns the first failure of the real database.
	Detach() error
}

// table is a set of committed rows of a real database, each the effect of one input. In the
// history it is a log, in the order in which the rows became visible.
type table struct {
	name      string
	owner     *recorder // of the service whose effects the rows are
	partition checker.PartitionID
	rows      []row
}

type row struct {
	checker.Record
	number    int // of its input
	isDeleted bool
}

// InsertedRow is a row that RecordRows has added to the history.
type InsertedRow struct {
	// Record and Source are the values of the row and of its input in the history.
	Record, Source int64
}

// AddTable adds an empty table of the named service's effects. serviceName may be empty if there is only one.
func (s *Session) AddTable(name, serviceName string) error {
	index := slices.IndexFunc(s.recorders, func(r *recorder) bool {
		return r.Name == serviceName || serviceName == "" && len(s.recorders) == 1
	})
	isNameTaken := slices.Contains(s.spec.listTopics(), name) || slices.ContainsFunc(s.tables, func(t *table) bool { return t.name == name })
	switch {
	case index < 0:
		return fmt.Errorf("effects table %q: expected the Name of a Service, got %q", name, serviceName)
	case name == "" || isNameTaken:
		return fmt.Errorf("effects table name: expected a non-empty name that no topic or other table has, got %q", name)
	}
	partition := s.history.AddPartition(checker.Partition{Topic: name, Number: checker.Table})
	s.tables = append(s.tables, &table{name: name, owner: s.recorders[index], partition: partition})
	return nil
}

// RecordRows records the state of a table after a commit of p. numbers has the input's number for
// each row. It returns the rows that are new, and the values of those that were deleted.
func (s *Session) RecordRows(p *apphost.Process, name string, numbers []int) (inserted []InsertedRow, deleted kafka.RecordIDs) {
	t := s.tables[slices.IndexFunc(s.tables, func(t *table) bool { return t.name == name })]
	unmatchedCounts := map[int]int{}
	for _, n := range numbers {
		unmatchedCounts[n]++
	}
	for i := range t.rows {
		known := &t.rows[i]
		if known.isDeleted {
			continue
		}
		if unmatchedCounts[known.number] == 0 {
			known.isDeleted = true
			deleted = append(deleted, known.Value)
			continue
		}
		unmatchedCounts[known.number]--
	}
	r := t.owner
	for _, n := range slices.Sorted(maps.Keys(unmatchedCounts)) {
		for range unmatchedCounts[n] {
			source := r.resolveSource(n, func() string { return fmt.Sprintf("%s committed a row to %s as the effect", p.Node().Name, name) })
			record := checker.Record{Partition: t.partition}
			record.Value = s.history.InvokeSend(checker.Op{Client: r.getOrAddClient(sender{p, kafka.NoProducer}, ""), Record: record, Source: source, Reader: r.reader}, "")
			t.rows = append(t.rows, row{Record: record, number: n})
			s.history.CompleteSend(record.Value, checker.OK, int64(len(t.rows)))
			inserted = append(inserted, InsertedRow{Record: record.Value, Source: source.Value})
		}
	}
	return inserted, deleted
}

// readTables adds the final read of every table. A row's offset is its index plus one.
func (s *Session) readTables(finalReader checker.ClientID) {
	for _, t := range s.tables {
		for i, known := range t.rows {
			if !known.isDeleted {
				s.history.RecordRead(finalReader, known.Record, int64(i+1), s.cluster.World.Now())
			}
		}
		end := int64(len(t.rows) + 1)
		s.history.Ends = append(s.history.Ends, checker.End{Partition: t.partition, HighWatermark: end, LastStableOffset: end})
	}
}
