package history

import (
	"slices"
	"strconv"

	"github.com/txnsim/txnsim/checker"
)

// AddCountTopic makes TrackCount record the values that are sent to topic.
func (r *Recorder) AddCountTopic(topic string) { r.countTopics = append(r.countTopics, topic) }

// TrackCount adds a checker.Count for sent, a record with a source, if its topic was passed to
// AddCountTopic. A value that is not a non-negative integer counts no input.
func (r *Recorder) TrackCount(sent checker.Record, value string) {
	if slices.Contains(r.countTopics, r.Partitions[sent.Partition].Topic) {
		inputCount, _ := strconv.ParseInt(value, 10, 64)
		r.Counts = append(r.Counts, checker.Count{Record: sent, InputCount: max(inputCount, 0)})
	}
}
