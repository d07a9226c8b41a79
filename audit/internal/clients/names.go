package clients

import (
	"cmp"
	"strings"

	"github.com/txnsim/txnsim/internal/catalog"
)

// synonyms maps the names of librdkafka, sarama and Kafka's first clients to Java's.
var synonyms = map[string]string{
	"request.required.acks":              "acks",
	"message.send.max.retries":           "retries",
	"queue.buffering.max.ms":             "linger.ms",
	"message.timeout.ms":                 "delivery.timeout.ms",
	"max.in.flight":                      "max.in.flight.requests.per.connection",
	"topic.metadata.refresh.interval.ms": "metadata.max.age.ms",
	"metadata.broker.list":               "bootstrap.servers",
	"compression.codec":                  "compression.type",
	"serializer.class":                   "value.serializer",
	"key.serializer.class":               "key.serializer",
	"auto.commit.enable":                 "enable.auto.commit",
	"fetch.wait.max.ms":                  "fetch.max.wait.ms",
	"fetch.message.max.bytes":            "max.partition.fetch.bytes",

	"net.maxopenrequests":                "max.in.flight.requests.per.connection",
	"producer.idempotent":                "enable.idempotence",
	"producer.requiredacks":              "acks",
	"producer.retry.max":                 "retries",
	"producer.transaction.id":            "transactional.id",
	"consumer.isolationlevel":            "isolation.level",
	"consumer.offsets.autocommit.enable": "enable.auto.commit",
	"consumer.offsets.initial":           "auto.offset.reset",
}

// replacements describes the replacement of each obsolete key that has no exact equivalent.
var replacements = map[string]string{
	"producer.type":                "send is always asynchronous now: wait on its future for sync, and set linger.ms for async",
	"batch.num.messages":           "batch.size replaces it, and counts bytes",
	"queue.buffering.max.messages": "buffer.memory replaces it, and counts bytes",
	"queue.enqueue.timeout.ms":     "max.block.ms replaces it",
	"consumer.timeout.ms":          "the timeout of poll replaces it",
	"zookeeper.connect":            "bootstrap.servers replaces it",
}

// DescribeReplacement describes what replaces the obsolete key name in the Java client, or returns "".
func DescribeReplacement(name string) string { return replacements[name] }

// GetJavaName returns the Java client's synonym of name, or name if it has none.
func GetJavaName(name string) string { return cmp.Or(synonyms[name], name) }

var valueSynonyms = map[string]map[string]string{
	Acks:        {"-1": "all", "waitforall": "all", "leader": "1", "waitforlocal": "1", "none": "0", "noresponse": "0", "requireall": "all", "requireone": "1", "requirenone": "0"},
	Isolation:   {"readcommitted": "read_committed", "readuncommitted": "read_uncommitted"},
	OffsetReset: {"smallest": "earliest", "beginning": "earliest", "oldest": "earliest", "offsetoldest": "earliest", "largest": "latest", "end": "latest", "newest": "latest", "offsetnewest": "latest", "error": "none", "firstoffset": "earliest", "lastoffset": "latest"},
	AckMode:     {"counttime": "count_time", "manualimmediate": "manual_immediate"},
}

// dotNetEnums maps the numbers of the enums of Confluent's .NET client to their values.
var dotNetEnums = map[string]string{
	OffsetReset + "=0": "latest", OffsetReset + "=1": "earliest", OffsetReset + "=2": "none", Isolation + "=0": "read_uncommitted", Isolation + "=1": "read_committed",
	Assignors + "=0": "range", Assignors + "=1": "roundrobin", Assignors + "=2": "cooperative-sticky",
}

var librdkafkaBooleans = map[string]string{"t": "true", "1": "true", "f": "false", "0": "false"}

// NormalizeValue returns the canonical form of a value of key, such as "all" for acks=-1.
func (c *Client) NormalizeValue(key, value string) string {
	value = strings.ToLower(value)
	if c == Librdkafka && strings.Contains(key, ".enable.") {
		return cmp.Or(librdkafkaBooleans[value], value)
	}
	if c == Librdkafka && dotNetEnums[key+"="+value] != "" {
		return dotNetEnums[key+"="+value]
	}
	if key == Acks {
		return cmp.Or(valueSynonyms[key][value], value)
	}
	return cmp.Or(valueSynonyms[key][catalog.NormalizeName(value)], value)
}
