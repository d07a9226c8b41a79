// Package event declares the typed trace events of Kafka, the database and
// applications. Each is a plain struct that implements sim.Event, with a kind
// named after it. An event must not share mutable memory with its emitter,
// because it is read after the run.
package event

import (
	"strings"

	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/subject"
)

type subjectList []subject.Subject

func (l subjectList) Subjects() []subject.Subject { return l }

func collectSubjects(sources ...subject.Source) []subject.Subject {
	var subjects []subject.Subject
	for _, source := range sources {
		subjects = append(subjects, source.Subjects()...)
	}
	return subjects
}

func listSubjectIf(isPresent bool, s subject.Subject) subjectList {
	if !isPresent {
		return nil
	}
	return subjectList{s}
}

func listTransactionSubjects(id int64) subjectList {
	return listSubjectIf(id != 0, subject.Transaction(id))
}

func listNodeSubjects(name string) subjectList { return listSubjectIf(name != "", subject.Node(name)) }

func listRowSubjects(key string) subjectList { return subjectList{subject.Row(key)} }

func listPreparedSubjects(name string) subjectList {
	return listSubjectIf(name != "", subject.PreparedTransaction(name))
}

// listMemberSubjects returns a member's node. A member id is the client id, a hyphen and a suffix.
func listMemberSubjects(memberID string) subjectList {
	return listNodeSubjects(memberID[:max(0, strings.LastIndexByte(memberID, '-'))])
}

func listPartitionSubjects(partitions kafka.Partitions) subjectList {
	var subjects subjectList
	for _, partition := range partitions {
		subjects = append(subjects, partition.Subjects()...)
	}
	return subjects
}

// listLineageSubjects returns a record, and the record that describeLineage mentions with it.
func listLineageSubjects(record, source, original int64) kafka.RecordIDs {
	switch {
	case source != 0:
		return kafka.RecordIDs{record, source}
	case original != 0:
		return kafka.RecordIDs{record, original}
	default:
		return kafka.RecordIDs{record}
	}
}
