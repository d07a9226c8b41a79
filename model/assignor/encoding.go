package assignor

import (
	"strconv"
	"strings"

	"github.com/txnsim/txnsim/model/kafka"
)

// In the classic protocol subscriptions and assignments are opaque bytes, so the
// model encodes them as text. No topic name contains a space, a colon or a semicolon.

// EncodePartitions encodes an assignment.
func EncodePartitions(partitions kafka.Partitions) string {
	var b []byte
	for _, tp := range partitions {
		b = append(append(b, tp.Topic.Name...), ':')
		b = append(strconv.AppendInt(b, int64(tp.Partition), 10), ' ')
	}
	return string(b)
}

// DecodePartitions decodes an assignment, omitting the topics that image lacks.
func DecodePartitions(image *kafka.Image, s string) (partitions kafka.Partitions) {
	for field := range strings.FieldsSeq(s) {
		name, number, _ := strings.Cut(field, ":")
		n, _ := strconv.Atoi(number)
		if t := image.Topic(name); t != nil {
			partitions = append(partitions, kafka.TopicPartition{Topic: t.Topic, Partition: int32(n)})
		}
	}
	return partitions
}

// EncodeSubscription encodes a member's JoinGroup metadata.
func EncodeSubscription(topics []string, owned kafka.Partitions, generation int32) string {
	return strings.Join(topics, " ") + ";" + EncodePartitions(owned) + ";" + strconv.Itoa(int(generation))
}

// DecodeSubscription decodes a member's JoinGroup metadata. Metadata in another
// encoding, such as a real client's, gives a member with no topics.
func DecodeSubscription(image *kafka.Image, m kafka.MemberData) Member {
	member := Member{ID: m.MemberID, InstanceID: m.InstanceID}
	fields := strings.Split(m.Data, ";")
	if len(fields) != 3 {
		return member
	}
	generation, _ := strconv.Atoi(fields[2])
	member.Topics = strings.Fields(fields[0])
	member.Owned = DecodePartitions(image, fields[1])
	member.Generation = int32(generation)
	return member
}
