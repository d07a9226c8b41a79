package app

import (
	"fmt"

	"github.com/txnsim/txnsim/checker"
	"github.com/txnsim/txnsim/model/kafka"
)

// MustProcess requires a group to give each record of a topic or table one
// effect. Consumer.Subscribe implies it. Call it for a consumer that uses Assign, and
// for a table, where group is the name of the reading application.
func (d *Deployment) MustProcess(group, topicOrTable string) {
	j := d.host().Recorder
	log := checker.Record{Partition: d.requireLog(topicOrTable)}
	j.RecordSuccess(checker.Op{Kind: checker.Subscribe, Client: j.AddClient(checker.Client{Name: group, Group: group}), Record: log})
}

// AllOrNothing requires that the records derived from one record, transitively, are
// in all of these topics and tables or in none. Any other outcome violates the atomic guarantee.
// Each further call allows another outcome, such as a refund for a shipment.
func (d *Deployment) AllOrNothing(topicsAndTables ...string) {
	for _, name := range topicsAndTables {
		d.requireLog(name)
	}
	if len(topicsAndTables) > 0 {
		d.host().Recorder.AtomicSets = append(d.host().Recorder.AtomicSets, topicsAndTables)
	}
}

func (d *Deployment) requireLog(topicOrTable string) checker.PartitionID {
	id, ok := d.findLog(topicOrTable)
	if !ok {
		d.host().RecordDeployError(fmt.Errorf("no topic or table %q has been created", topicOrTable))
	}
	return id
}

// findLog returns the history's partition id for a table, or for the first partition of a topic.
func (d *Deployment) findLog(name string) (id checker.PartitionID, ok bool) {
	if t := d.host().Cluster.Image().Topic(name); t != nil {
		return d.host().Recorder.PartitionID(kafka.TopicPartition{Topic: t.Topic}), true
	}
	return d.findTable(name)
}

func (d *Deployment) findTable(name string) (id checker.PartitionID, ok bool) {
	for _, db := range d.host().Databases {
		if tableID, exists := db.FindTablePartition(name); exists {
			return tableID, true
		}
	}
	return 0, false
}
