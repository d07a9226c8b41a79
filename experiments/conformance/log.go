package conformance

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	readUncommitted int8 = iota
	readCommitted
)

// ListOffsets' special timestamps.
const (
	latest   = -1
	earliest = -2
)

func (s *step) readIsolation() int8 {
	if s.readFlag("uncommitted") {
		return readUncommitted
	}
	return readCommitted
}

func (r *runner) buildProduce(s *step) exchange {
	p := r.readProducer(s)
	to := r.parsePartition(s, s.readToken())
	pid, epoch := r.readProducerIDAndEpoch(s, p)
	batch := kmsg.RecordBatch{ProducerID: pid, ProducerEpoch: epoch, FirstSequence: -1}
	if pid >= 0 {
		batch.FirstSequence = max(0, s.readIntOption("seq", p.sequences[to]))
	}
	req := &kmsg.ProduceRequest{Version: p.versions.produce, Acks: -1, TimeoutMillis: s.readMillisOption("timeout", time.Minute)}
	acks := cmp.Or(s.readOption("acks"), "all")
	if acks != "all" {
		req.Acks = int16(s.parseInt(acks))
	}
	if !s.readFlag("outside") && p.isTransactional() {
		req.TransactionID, batch.Attributes = &p.key, transactionalBatch
	}
	values := s.readRemainingTokens()
	req.Topics = []kmsg.ProduceRequestTopic{{Topic: to.topic, Partitions: []kmsg.ProduceRequestTopicPartition{
		{Partition: to.index, Records: encodeBatch(batch, r.cluster.Now(), values)},
	}}}
	return exchange{
		req: req, route: r.routeToLeader(to),
		format: adaptFormatter(func(resp *kmsg.ProduceResponse) string {
			result := resp.Topics[0].Partitions[0]
			return formatResult(result.ErrorCode, "offset=%d%s", result.BaseOffset, formatLogStartOffset(result.LogStartOffset))
		}),
		updateClient: adaptHandler(func(resp *kmsg.ProduceResponse) {
			if resp.Topics[0].Partitions[0].ErrorCode == 0 && pid == p.pid && epoch == p.epoch {
				p.sequences[to] = max(p.sequences[to], batch.FirstSequence+int32(len(values)))
			}
		}),
	}
}

func (r *runner) buildFetch(s *step) exchange {
	from := r.parsePartition(s, s.readToken())
	fetch := kmsg.NewFetchRequestTopicPartition()
	fetch.Partition, fetch.PartitionMaxBytes = from.index, s.readIntOption("max-bytes", 1<<20)
	fetch.FetchOffset = int64(s.readIntOption("from", 0))
	fetch.CurrentLeaderEpoch = s.readIntOption("leader-epoch", -1)
	req := kmsg.NewPtrFetchRequest()
	req.Version, req.IsolationLevel = 12, s.readIsolation() // the last version with topic names
	req.MinBytes, req.MaxWaitMillis = 1, s.readMillisOption("wait", 0)
	req.Topics = []kmsg.FetchRequestTopic{{Topic: from.topic, Partitions: []kmsg.FetchRequestTopicPartition{fetch}}}
	return exchange{req: req, route: r.routeToLeader(from), format: adaptFormatter(func(resp *kmsg.FetchResponse) string {
		if resp.ErrorCode != 0 {
			return formatErrorCode(resp.ErrorCode)
		}
		result := resp.Topics[0].Partitions[0]
		batches, err := decodeBatches(result.RecordBatches)
		if err != nil {
			return "corrupt: " + err.Error()
		}
		var aborted, log []string
		for _, txn := range result.AbortedTransactions {
			aborted = append(aborted, fmt.Sprintf("%s@%d", r.pids.lookUpAlias(txn.ProducerID), txn.FirstOffset))
		}
		for _, b := range batches {
			log = append(log, r.formatBatch(b))
		}
		return formatResult(result.ErrorCode, "hw=%d lso=%d%s log=%v aborted=%v visible=%v", result.HighWatermark,
			result.LastStableOffset, formatLogStartOffset(result.LogStartOffset), log, aborted, filterVisibleValues(batches, result.AbortedTransactions, fetch.FetchOffset))
	})}
}

func formatLogStartOffset(offset int64) string {
	if offset <= 0 {
		return ""
	}
	return fmt.Sprintf(" start=%d", offset)
}

func (r *runner) buildDeleteRecords(s *step) exchange {
	p, offset := r.parsePartition(s, s.readToken()), s.parseInt(s.readToken())
	return exchange{
		req: &kmsg.DeleteRecordsRequest{Version: 2, TimeoutMillis: s.readMillisOption("timeout", time.Minute),
			Topics: []kmsg.DeleteRecordsRequestTopic{{Topic: p.topic, Partitions: []kmsg.DeleteRecordsRequestTopicPartition{
				{Partition: p.index, Offset: int64(offset)},
			}}}},
		route: r.routeToLeader(p),
		format: adaptFormatter(func(resp *kmsg.DeleteRecordsResponse) string {
			result := resp.Topics[0].Partitions[0]
			return formatResult(result.ErrorCode, "start=%d", result.LowWatermark)
		}),
	}
}

// formatBatch returns offset:values(producer/epoch), then ^leader epoch unless that is 0. A batch from
// which the cleaner has removed records has first-last:value@offset, and one with a delete horizon has a "!".
func (r *runner) formatBatch(b batch) string {
	text := fmt.Sprintf("%d:%s", b.FirstOffset, strings.Join(b.values, ","))
	if b.NumRecords <= b.LastOffsetDelta {
		records := make([]string, len(b.values))
		for i, value := range b.values {
			records[i] = fmt.Sprintf("%s@%d", value, b.offsets[i])
		}
		text = fmt.Sprintf("%d-%d:%s", b.FirstOffset, b.FirstOffset+int64(b.LastOffsetDelta), strings.Join(records, ","))
	}
	if b.Attributes&deleteHorizonBatch != 0 {
		text += "!"
	}
	if b.ProducerID >= 0 {
		text += fmt.Sprintf("(%s/%d)", r.pids.lookUpAlias(b.ProducerID), b.ProducerEpoch)
	}
	if b.PartitionLeaderEpoch != 0 {
		text += fmt.Sprintf("^%d", b.PartitionLeaderEpoch)
	}
	return text
}

func (r *runner) buildListOffsets(s *step) exchange {
	p, timestamp := r.parsePartition(s, s.readToken()), int64(latest)
	if s.readFlag("earliest") {
		timestamp = earliest
	}
	return r.newListOffsetsExchange(p, timestamp, s.readIsolation(), s.readIntOption("leader-epoch", -1))
}

func (r *runner) newListOffsetsExchange(p partition, timestamp int64, isolation int8, leaderEpoch int32) exchange {
	return exchange{
		req: &kmsg.ListOffsetsRequest{Version: 7, ReplicaID: -1, IsolationLevel: isolation,
			Topics: []kmsg.ListOffsetsRequestTopic{{Topic: p.topic, Partitions: []kmsg.ListOffsetsRequestTopicPartition{
				{Partition: p.index, Timestamp: timestamp, CurrentLeaderEpoch: leaderEpoch},
			}}}},
		route: r.routeToLeader(p),
		format: adaptFormatter(func(resp *kmsg.ListOffsetsResponse) string {
			result := resp.Topics[0].Partitions[0]
			return formatResult(result.ErrorCode, "offset=%d", result.Offset)
		}),
	}
}

func (r *runner) buildOffsetForLeaderEpoch(s *step) exchange {
	p, epoch := r.parsePartition(s, s.readToken()), s.parseInt(s.readToken())
	return exchange{
		req: &kmsg.OffsetForLeaderEpochRequest{Version: 4, ReplicaID: -1,
			Topics: []kmsg.OffsetForLeaderEpochRequestTopic{{Topic: p.topic, Partitions: []kmsg.OffsetForLeaderEpochRequestTopicPartition{
				{Partition: p.index, LeaderEpoch: epoch, CurrentLeaderEpoch: s.readIntOption("leader-epoch", -1)},
			}}}},
		route: r.routeToLeader(p),
		format: adaptFormatter(func(resp *kmsg.OffsetForLeaderEpochResponse) string {
			result := resp.Topics[0].Partitions[0]
			return formatResult(result.ErrorCode, "leader-epoch=%d end=%d", result.LeaderEpoch, result.EndOffset)
		}),
	}
}

func (r *runner) buildDescribeProducers(s *step) exchange {
	p := r.parsePartition(s, s.readToken())
	return exchange{
		req:   &kmsg.DescribeProducersRequest{Topics: []kmsg.DescribeProducersRequestTopic{{Topic: p.topic, Partitions: []int32{p.index}}}},
		route: r.routeToLeader(p),
		format: adaptFormatter(func(resp *kmsg.DescribeProducersResponse) string {
			result := resp.Topics[0].Partitions[0]
			var states []string
			for _, state := range result.ActiveProducers {
				name := r.pids.lookUpAlias(state.ProducerID)
				text := fmt.Sprintf("%s/%d last-seq=%d", name, state.ProducerEpoch, state.LastSequence)
				if state.CurrentTxnStartOffset >= 0 {
					text += fmt.Sprintf(" open=%d", state.CurrentTxnStartOffset)
				}
				if owner := r.producers[strings.TrimRight(name, "'")]; owner != nil && state.CoordinatorEpoch >= 0 {
					text += fmt.Sprintf(" coordinator-epoch=%+d", state.CoordinatorEpoch-owner.coordinatorEpoch)
				}
				states = append(states, text)
			}
			slices.Sort(states)
			return formatResult(result.ErrorCode, "[%s]", strings.Join(states, ", "))
		}),
	}
}
