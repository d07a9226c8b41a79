package engine

import (
	"slices"
	"strconv"
	"time"

	"github.com/txnsim/txnsim/checker"
	"github.com/txnsim/txnsim/internal/history"
	"github.com/txnsim/txnsim/model/client"
	"github.com/txnsim/txnsim/model/cluster"
	"github.com/txnsim/txnsim/model/config"
	"github.com/txnsim/txnsim/model/consumer"
	"github.com/txnsim/txnsim/model/database"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim"
)

// FinalReaderName is the prefix of the final reader's node name.
const FinalReaderName = "final-reader"

// finalReadTimeout is how long the final reader waits without progress.
const finalReadTimeout = time.Minute

// finalReaderConfig configures the final reader. A scenario's consumer.* settings do not apply to it.
var finalReaderConfig = config.Consumer{
	Client: config.Client{
		RequestTimeout: 30 * time.Second, RetryBackoff: 100 * time.Millisecond, RetryBackoffMax: time.Second,
		ReconnectBackoff: 50 * time.Millisecond, ReconnectBackoffMax: time.Second, MetadataMaxAge: 5 * time.Minute,
	},
	Isolation: kafka.ReadCommitted, OffsetReset: config.ResetEarliest, DefaultAPITimeout: finalReadTimeout,
	MaxPollRecords: 500, FetchMinBytes: 1, FetchMaxBytes: 50 << 20, MaxPartitionFetchBytes: 1 << 20,
}

type finalReader struct {
	client.Env
	topics []string
}

// readFinalState records every table, every partition from its beginning at read_committed,
// and every group's offsets. It uses a consumer that is not a target of faults.
func readFinalState(c *cluster.Cluster, databases []*database.Server, j *history.Recorder) {
	direct := j.AddClient(checker.Client{Name: FinalReaderName, Final: true})
	j.RecordRequestReads(direct)
	recordCompactions(c, j)
	for _, db := range databases {
		db.RecordFinalRead(direct)
	}
	w, name := c.World, FinalReaderName
	for i := 2; w.Node(name) != nil; i++ {
		name = FinalReaderName + "-" + strconv.Itoa(i)
	}
	r := &finalReader{Env: client.Env{Brokers: c.Brokers, Features: c.Config.Features, Recorder: j}}
	r.topics = listUserTopics(c)
	r.Node = w.AddNode(name, sim.Observer, r)
	r.Node.Start()
	w.RunUntil(sim.Never)
}

// recordCompactions sets j.Compactions to the offsets up to which the brokers have compacted their logs.
func recordCompactions(c *cluster.Cluster, j *history.Recorder) {
	j.Compactions = nil
	for p := range c.Image().Partitions {
		if offset := c.FindMaxCleanedOffset(p.TopicPartition); offset > 0 {
			j.Compactions = append(j.Compactions, checker.Compaction{Partition: j.PartitionID(p.TopicPartition), EndOffset: offset})
		}
	}
}

func (r *finalReader) Start() {
	r.Node.Go(func() {
		r.readOffsets(r.readRecords())
		r.Node.Exit()
		r.Node.World().Stop()
	})
}

func (r *finalReader) Stop() {}

// readRecords omits from Ends any partition that it cannot read to the end, so the
// checker marks the guarantees that depend on it as undecided.
func (r *finalReader) readRecords() []client.TopicPartition {
	c := consumer.New(r.Env, &finalReaderConfig, true)
	if len(r.topics) == 0 || c.AssignTopics(r.topics...) != nil {
		return nil
	}
	for task, progress := r.Node.Task(), r.Node.Now(); !task.Idle && r.Node.Now() < progress+finalReadTimeout; {
		if _, err := c.Poll(0); err != nil {
			break
		}
		progress = max(progress, r.Recorder.LastFinalRead)
	}
	r.Recorder.Ends = append(r.Recorder.Ends, c.ListEndOffsets()...)
	c.Close()
	return c.Assignment()
}

func (r *finalReader) readOffsets(partitions []client.TopicPartition) {
	var groups []string
	for i := range r.Recorder.Ops {
		if op := &r.Recorder.Ops[i]; op.Kind == checker.CommitOffset || op.Kind == checker.FetchOffset {
			if group := r.Recorder.Clients[op.Reader].Group; group != "" && !slices.Contains(groups, group) {
				groups = append(groups, group)
			}
		}
	}
	for _, group := range groups {
		cfg := finalReaderConfig
		cfg.Group = group
		c := consumer.New(r.Env, &cfg, true)
		_, _ = c.Committed(partitions...) // the recorder records the response, or its absence
		c.Close()
	}
}
