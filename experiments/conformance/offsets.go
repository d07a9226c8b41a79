package conformance

import (
	"github.com/twmb/franz-go/pkg/kmsg"
)

func (r *runner) buildOffsetCommit(s *step) exchange {
	group, p, offset := r.resolveGroup(s, s.readToken()), r.parsePartition(s, s.readToken()), s.parseInt(s.readToken())
	m := r.resolveMember(s, s.readOption("member"))
	return exchange{
		req: &kmsg.OffsetCommitRequest{Version: 9, Group: group, MemberID: m.id, InstanceID: m.instance, Generation: m.generation,
			Topics: []kmsg.OffsetCommitRequestTopic{{Topic: p.topic, Partitions: []kmsg.OffsetCommitRequestTopicPartition{
				{Partition: p.index, Offset: int64(offset), LeaderEpoch: s.readIntOption("leader-epoch", -1), Metadata: new("")},
			}}}},
		route: r.routeToCoordinator(groupKey, group),
		format: adaptFormatter(func(resp *kmsg.OffsetCommitResponse) string {
			return formatErrorCode(resp.Topics[0].Partitions[0].ErrorCode)
		}),
	}
}

func (r *runner) buildTxnOffsetCommit(s *step) exchange {
	sender := r.readProducer(s)
	group, p, offset := r.resolveGroup(s, s.readToken()), r.parsePartition(s, s.readToken()), s.parseInt(s.readToken())
	m := r.resolveMember(s, s.readOption("member"))
	req := &kmsg.TxnOffsetCommitRequest{Version: sender.versions.txnOffsetCommit, TransactionalID: sender.key,
		Group: group, MemberID: m.id, InstanceID: m.instance, Generation: m.generation,
		Topics: []kmsg.TxnOffsetCommitRequestTopic{{Topic: p.topic, Partitions: []kmsg.TxnOffsetCommitRequestTopicPartition{
			{Partition: p.index, Offset: int64(offset), LeaderEpoch: s.readIntOption("leader-epoch", -1), Metadata: new("")},
		}}}}
	req.ProducerID, req.ProducerEpoch = r.readProducerIDAndEpoch(s, sender)
	return exchange{req: req, route: r.routeToCoordinator(groupKey, group), format: adaptFormatter(func(resp *kmsg.TxnOffsetCommitResponse) string {
		return formatErrorCode(resp.Topics[0].Partitions[0].ErrorCode)
	})}
}

// buildOffsetFetch requires a stable offset, as the Java consumer does, unless the step has the flag "unstable".
func (r *runner) buildOffsetFetch(s *step) exchange {
	group, p := r.resolveGroup(s, s.readToken()), r.parsePartition(s, s.readToken())
	requestGroup := kmsg.OffsetFetchRequestGroup{Group: group, MemberEpoch: -1, Topics: []kmsg.OffsetFetchRequestGroupTopic{{Topic: p.topic, Partitions: []int32{p.index}}}}
	m := r.resolveMember(s, s.readOption("member"))
	if m.id != "" {
		requestGroup.MemberID, requestGroup.MemberEpoch = &m.id, m.generation
	}
	return exchange{
		req:   &kmsg.OffsetFetchRequest{Version: 9, Groups: []kmsg.OffsetFetchRequestGroup{requestGroup}, RequireStable: !s.readFlag("unstable")},
		route: r.routeToCoordinator(groupKey, group),
		format: adaptFormatter(func(resp *kmsg.OffsetFetchResponse) string {
			if code := resp.Groups[0].ErrorCode; code != 0 {
				return formatErrorCode(code)
			}
			result := resp.Groups[0].Topics[0].Partitions[0]
			if result.LeaderEpoch >= 0 {
				return formatResult(result.ErrorCode, "offset=%d leader-epoch=%d", result.Offset, result.LeaderEpoch)
			}
			return formatResult(result.ErrorCode, "offset=%d", result.Offset)
		}),
	}
}
