package producer

import "github.com/txnsim/txnsim/model/kafka"

// stickyPartition is the current partition for records with a null key. It changes after
// about batch.size bytes (KIP-794).
type stickyPartition struct {
	partition      int32
	remainingBytes int
}

// choosePartition hashes a non-empty key as BuiltInPartitioner does, and otherwise returns
// the sticky partition of topic.
func (p *Producer) choosePartition(topic *kafka.TopicImage, key string, size int) int32 {
	if key != "" {
		return int32(hashMurmur2(key) & 0x7fffffff % uint32(len(topic.Partitions)))
	}
	p.stickyPartitions = append(p.stickyPartitions, make([]stickyPartition, max(0, topic.ID+1-len(p.stickyPartitions)))...)
	s := &p.stickyPartitions[topic.ID]
	if s.remainingBytes <= 0 {
		*s = stickyPartition{p.chooseAvailablePartition(topic), p.cfg.BatchSize}
	}
	s.remainingBytes -= size
	return s.partition
}

// chooseAvailablePartition returns a random partition of topic, preferring one that has a
// leader.
func (p *Producer) chooseAvailablePartition(topic *kafka.TopicImage) int32 {
	n := len(topic.Partitions)
	start := p.node.Rand.Below(n)
	for i := range n {
		if state := topic.Partitions[(start+i)%n]; state.Leader != kafka.NoBroker {
			return state.Partition
		}
	}
	return int32(start)
}

// hashMurmur2 returns the 32-bit MurmurHash2 of s, with Kafka's seed.
func hashMurmur2(s string) uint32 {
	const seed, m = 0x9747b28c, 0x5bd1e995
	h := seed ^ uint32(len(s))
	for ; len(s) >= 4; s = s[4:] {
		k := (uint32(s[0]) | uint32(s[1])<<8 | uint32(s[2])<<16 | uint32(s[3])<<24) * m
		h = h*m ^ (k^k>>24)*m
	}
	if s != "" {
		for i := range len(s) {
			h ^= uint32(s[i]) << (8 * i)
		}
		h *= m
	}
	h = (h ^ h>>13) * m
	return h ^ h>>15
}
