package app_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/app"
	"github.com/txnsim/txnsim/model/kafka"
)

// pollToEnd returns the records of a new consumer of topic.
func pollToEnd(p *app.Process, topic string) (records []app.Record, err error) {
	consumer := p.Consumer(app.Settings{"auto.offset.reset": "earliest"})
	err = consumer.AssignTopics(topic)
	for end := p.Now() + second; err == nil && p.Now() < end; {
		var polled []app.Record
		polled, err = consumer.Poll(second)
		records = append(records, polled...)
	}
	return records, err
}

func TestConsumerReadsCompactedTopic(t *testing.T) {
	var offsets []int64
	var isTombstone []bool
	main := func(p *app.Process) (err error) {
		sendRecords(p, app.Record{Topic: "t", Key: "a"}, app.Record{Topic: "t", Key: "b"}, app.Record{Topic: "t", Key: "a", IsTombstone: true})
		p.Sleep(2 * second)
		sendRecords(p, app.Record{Topic: "t", Key: "b"}) // rolls the segment
		p.Sleep(20 * second)
		records, err := pollToEnd(p, "t")
		offsets, isTombstone = nil, nil // the replay may run main again
		for _, r := range records {
			offsets = append(offsets, r.Offset)
			isTombstone = append(isTombstone, r.IsTombstone)
		}
		return err
	}
	scenario := txnsim.Scenario{Protocol: app.Protocol{Name: "test", Deploy: func(d *app.Deployment) {
		d.CreateTopic("t", 1, app.Settings{"cleanup.policy": "compact", "segment.ms": "1000"})
		d.Start("app", 1, main)
	}}}
	report := replayAndCheckHistory(t, scenario, txnsim.Schedule{Seed: 1})
	if report.Verdict != txnsim.OK {
		t.Errorf("verdict = %v, expected ok", report.Verdict)
	}
	if !slices.Equal(offsets, []int64{1, 2, 3}) || !slices.Equal(isTombstone, []bool{false, true, false}) {
		t.Errorf("polled offsets %v with IsTombstone %v, expected 1, 2 and 3 with a tombstone at 2", offsets, isTombstone)
	}
}

func TestDeleteRecordsAdvancesLogStart(t *testing.T) {
	var records []app.Record
	main := func(p *app.Process) (err error) {
		sendRecords(p, app.Record{Topic: "t"}, app.Record{Topic: "t"})
		admin := p.Admin()
		for _, c := range []struct {
			topic    string
			offset   int64
			expected error
		}{{"t", 3, kafka.OffsetOutOfRange}, {"compacted", 0, kafka.PolicyViolation}, {"absent", 0, app.ErrTimeout}, {"t", 1, nil}} {
			err := admin.DeleteRecords(app.Offset{TopicPartition: app.TopicPartition{Topic: c.topic}, Offset: c.offset})
			if !errors.Is(err, c.expected) {
				t.Errorf("DeleteRecords(%s, %d) = %v, expected %v", c.topic, c.offset, err, c.expected)
			}
		}
		records, err = pollToEnd(p, "t")
		return err
	}
	result := runSchedule(t, func(d *app.Deployment) {
		d.CreateTopic("t", 1, nil)
		d.CreateTopic("compacted", 1, app.Settings{"cleanup.policy": "compact"})
		d.Start("app", 1, main)
	})
	if len(result.Anomalies) > 0 || len(records) != 1 || records[0].Offset != 1 {
		t.Errorf("polled %v with the anomalies %v, expected only offset 1 and no anomaly", records, result.Anomalies)
	}
}
