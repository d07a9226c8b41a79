// Package subject identifies the entities that a trace entry or an anomaly refers to.
// Subjects are comparable, so entries are matched to anomalies by equality and
// never by their text.
package subject

import "strconv"

// Type is the category of a Subject. Other modules may declare their own.
type Type string

// The built-in subject types.
const (
	TypeNode                Type = "node"
	TypeRecord              Type = "record"
	TypePartition           Type = "partition"
	TypeOffset              Type = "offset"
	TypeTransaction         Type = "transaction"
	TypeTransactionalID     Type = "transactional id"
	TypeGroup               Type = "group"
	TypeRow                 Type = "row"
	TypePreparedTransaction Type = "prepared transaction"
)

// Subject identifies one entity by its Name, its Number or both.
type Subject struct {
	Type   Type
	Name   string
	Number int64
}

// String returns a label such as "record 7" or "offset 3 of events-0".
func (s Subject) String() string {
	switch s.Type {
	case TypeRecord, TypeTransaction:
		return string(s.Type) + " " + strconv.FormatInt(s.Number, 10)
	case TypeOffset:
		return "offset " + strconv.FormatInt(s.Number, 10) + " of " + s.Name
	default:
		return string(s.Type) + " " + s.Name
	}
}

// Node identifies a simulated node.
func Node(name string) Subject { return Subject{Type: TypeNode, Name: name} }

// Record identifies a record by its value in the history.
func Record(id int64) Subject { return Subject{Type: TypeRecord, Number: id} }

// Partition identifies a partition such as "events-0", or a table.
func Partition(name string) Subject { return Subject{Type: TypePartition, Name: name} }

// Offset identifies one offset of a partition.
func Offset(partition string, offset int64) Subject {
	return Subject{Type: TypeOffset, Name: partition, Number: offset}
}

// Transaction identifies a transaction by its number in the history.
func Transaction(id int64) Subject { return Subject{Type: TypeTransaction, Number: id} }

// TransactionalID identifies a transactional producer across restarts.
func TransactionalID(id string) Subject { return Subject{Type: TypeTransactionalID, Name: id} }

// Group identifies a consumer group.
func Group(id string) Subject { return Subject{Type: TypeGroup, Name: id} }

// Row identifies a keyed database row.
func Row(key string) Subject { return Subject{Type: TypeRow, Name: key} }

// PreparedTransaction identifies a database transaction by the name that it was prepared under.
func PreparedTransaction(name string) Subject {
	return Subject{Type: TypePreparedTransaction, Name: name}
}

// Source is a value that refers to subjects, such as an event or an error.
type Source interface{ Subjects() []Subject }
