package protocols

import (
	"strconv"
	"time"

	"github.com/txnsim/txnsim/app"
)

// consumeWithExternalOffsets stores offsets in the database, in the transaction that has the
// effects. The group only assigns partitions, and does not fence: a member that has lost one
// can still write. Comparing with the stored offset fences it, and app.fence=false omits that
// check.
func (m groupMember) consumeWithExternalOffsets(p *app.Process) error {
	db := p.Database("db")
	consumer := p.Consumer(app.Settings{"group.id": m.group, "enable.auto.commit": "false"})
	defer consumer.Close()
	consumer.Listener.Assigned = func(partitions []app.TopicPartition) {
		offsets := make([]app.Offset, len(partitions))
		loadOffsets := func(tx *app.Tx) {
			for i, tp := range partitions {
				offsets[i] = app.Offset{TopicPartition: tp, Offset: getIntRow(tx, m.formatOffsetKey(tp))}
			}
		}
		for db.Transact(loadOffsets) != nil {
			p.Sleep(time.Second)
		}
		_ = consumer.Seek(offsets...) // it fails only for a partition that is not assigned
	}
	return runPollLoop(p, consumer, "events", func(records []app.Record) error {
		p.Sleep(m.processingTime * time.Duration(len(records)))
		return db.Transact(func(tx *app.Tx) {
			for _, next := range app.OffsetsAfter(records...) {
				var storedOffset int64
				if m.checksStoredOffset {
					storedOffset = getIntRow(tx, m.formatOffsetKey(next.TopicPartition))
				}
				var unprocessed []app.Record
				for _, record := range records {
					if record.TopicPartition() == next.TopicPartition && record.Offset >= storedOffset {
						unprocessed = append(unprocessed, record)
					}
				}
				tx.Insert("effects", unprocessed...)
				tx.Put(m.formatOffsetKey(next.TopicPartition), strconv.FormatInt(max(storedOffset, next.Offset), 10))
			}
		})
	})
}

func (m groupMember) formatOffsetKey(tp app.TopicPartition) string {
	return m.group + "/" + tp.String()
}
