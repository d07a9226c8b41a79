package source

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/txnsim/txnsim/internal/catalog"
)

// The ranks of effective settings, which exceed that of any configuration file.
const (
	rankStatic = 1_000_000 + iota
	rankClusterDefault
	rankDynamic
)

func (e entry) toEffectiveSetting(key string, rank int) Setting {
	s := e.toSetting(key)
	s.IsEffective = true
	s.rank = rank
	return s
}

var (
	// The formats of TopicCommand and ConfigCommand, since Kafka 1.0.
	topicLine      = regexp.MustCompile(`(?i)^\s*Topic: ?(\S+)\s.*?ReplicationFactor: ?(\d+)(?:\s+Configs: ?(\S*))?`)
	partitionLine  = regexp.MustCompile(`(?i)^\s*Topic: ?(\S+)\s+(?:TopicId: ?\S+\s+)?Partition: ?\d+\s.*?Replicas: ?([\d,]+)`)
	entityLine     = regexp.MustCompile(`(?i)^\s*(?:(Dynamic|All|Default|Quota|SCRAM credential) )?configs for ([\w-]+) '?(.*?)'? are:? ?(.*)$`)
	configLine     = regexp.MustCompile(`(?i)^\s*([\w.-]+)=(.*?) sensitive=(?:true|false)\b`)
	configListItem = regexp.MustCompile(`(?:^|,)([\w.-]+)=`)
)

// isDescribeOutput reports whether text is the output of kafka-topics.sh or kafka-configs.sh with --describe.
func isDescribeOutput(text string) bool {
	for line := range strings.Lines(text) {
		line = strings.TrimSuffix(line, "\n")
		if topicLine.MatchString(line) || partitionLine.MatchString(line) || entityLine.MatchString(line) || configLine.MatchString(line) {
			return true
		}
	}
	return false
}

// describedEntity is the topic or the broker that the following lines of kafka-configs.sh describe.
type describedEntity struct {
	// role is 0 for an entity that does not affect the audit, such as a user.
	role catalog.Roles
	name string
	rank int
}

// readDescribeOutput reads the topics and brokers that text, the content of file, describes.
func (r *reader) readDescribeOutput(file, text string) error {
	var entity *describedEntity
	hasTopicLine := map[string]bool{}
	minReplicaCounts := map[string]entry{}
	for i, line := range strings.Split(text, "\n") {
		e := entry{Location: Location{file, i + 1}, separator: "=", owner: file}
		if m := topicLine.FindStringSubmatch(line); m != nil {
			hasTopicLine[m[1]] = true
			r.addDescribedTopic(m[1], entry{key: "ReplicationFactor", value: m[2], Location: e.Location, separator: ": ", owner: file}, splitConfigList(e, m[3]))
		} else if m := partitionLine.FindStringSubmatch(line); m != nil {
			e.value = strconv.Itoa(strings.Count(m[2], ",") + 1)
			earlier, ok := minReplicaCounts[m[1]]
			if !ok || isLessThan(e.value, earlier.value) {
				minReplicaCounts[m[1]] = e
			}
		} else if m := entityLine.FindStringSubmatch(line); m != nil {
			if strings.EqualFold(m[2], "group") {
				return &Unsupported{"kafka-configs --describe output for a group", e.Location}
			}
			entity = r.addDescribedEntity(e, strings.ToLower(m[1]), strings.ToLower(m[2]), m[3])
			for _, item := range splitConfigList(e, m[4]) {
				r.addDescribedSetting(*entity, item)
			}
		} else if m := configLine.FindStringSubmatch(line); m != nil {
			if entity == nil {
				return fmt.Errorf("%v: this kafka-configs --describe output lacks its first line, which names the topic or the broker", e.Location)
			}
			e.key, e.value = m[1], m[2]
			r.addDescribedSetting(*entity, e)
		}
	}
	// The topic's line has the replication factor of its first partition only.
	for _, topic := range slices.Sorted(maps.Keys(minReplicaCounts)) {
		e := minReplicaCounts[topic]
		e.key, e.separator = "ReplicationFactor", ": "
		index := slices.IndexFunc(r.Settings, func(s Setting) bool { return s.Topic == topic && s.File == file && s.Key == replicationFactorKey })
		if index >= 0 && isLessThan(e.value, r.Settings[index].rawValue) {
			r.Settings[index].rawValue, r.Settings[index].Location = e.value, e.Location
		} else if !hasTopicLine[topic] {
			r.addTopicSetting(topic, replicationFactorKey, e)
		}
	}
	return nil
}

// isLessThan compares two decimal numbers that have no sign or leading zero.
func isLessThan(a, b string) bool { return len(a) < len(b) || len(a) == len(b) && a < b }

const replicationFactorKey = "topic.replication.factor"

// splitConfigList returns a copy of e for each item of a list such as "a=1,b=x,y", whose values may have commas.
func splitConfigList(e entry, list string) (items []entry) {
	starts := configListItem.FindAllStringSubmatchIndex(list, -1)
	for i, start := range starts {
		end := len(list)
		if i+1 < len(starts) {
			end = starts[i+1][0]
		}
		e.key, e.value = list[start[2]:start[3]], list[start[1]:end]
		items = append(items, e)
	}
	return items
}

// addDescribedTopic adds a topic that has the replication factor in replicas, and that differs from Kafka's defaults only in configs.
func (r *reader) addDescribedTopic(name string, replicas entry, configs []entry) {
	r.addTopicSetting(name, replicationFactorKey, replicas)
	r.addDescribedEntity(replicas, "", "topic", name)
	for _, e := range configs {
		r.addDescribedSetting(describedEntity{catalog.Topic, name, rankDynamic}, e)
	}
	// TopicCommand also lists the values that a topic inherits from its broker, unless they are Kafka's defaults.
	hasMinISR := slices.ContainsFunc(configs, func(e entry) bool { return strings.EqualFold(e.key, "min.insync.replicas") })
	if !hasMinISR {
		e := entry{key: "min.insync.replicas", value: "1", Location: replicas.Location, separator: "=", owner: replicas.owner}
		first := len(r.Settings)
		r.addTopicSetting(name, "topic."+e.key, e)
		for i := first; i < len(r.Settings); i++ {
			r.Settings[i].rank = rankStatic
		}
	}
}

// addDescribedEntity returns the entity of a header of kafka-configs.sh, and adds a setting with no name that shows its role.
func (r *reader) addDescribedEntity(header entry, source, kind, name string) *describedEntity {
	entity := &describedEntity{role: catalog.ParseRole(strings.TrimSuffix(kind, "s")) & catalog.Servers, name: name, rank: rankDynamic}
	if source == "default" {
		entity.rank = rankClusterDefault
	}
	if entity.role == 0 || internalTopicKeys[name] != nil {
		return entity
	}
	formatPrefix := func(key string) string { return key + "=" }
	anchor := Setting{Key: entity.role.Names()[0] + ".", Location: header.Location, formatSiblingPrefix: formatPrefix, rank: rankDynamic}
	if entity.role == catalog.Topic {
		anchor.Topic = name
	}
	r.Settings = append(r.Settings, anchor)
	return entity
}

// addDescribedSetting adds e to entity if it affects the audit. No other value is stored, so no secret is.
func (r *reader) addDescribedSetting(entity describedEntity, e entry) {
	if entity.role == 0 || e.value == "" || strings.EqualFold(e.value, "null") {
		return
	}
	key := entity.role.Names()[0] + "." + strings.ToLower(e.key)
	if !affectsAudit(key) {
		return
	}
	if entity.role == catalog.Topic {
		r.addTopicSetting(entity.name, key, e)
		return
	}
	e.owner += "/" + entity.name
	r.Settings = append(r.Settings, e.toEffectiveSetting(key, entity.rank))
}

// internalTopicKeys maps the keys of Kafka's internal topics to the broker keys from which the model creates those topics.
var internalTopicKeys = map[string]map[string]string{
	"__consumer_offsets": {replicationFactorKey: "broker.offsets.topic.replication.factor", "topic.min.insync.replicas": "broker.min.insync.replicas"},
	"__transaction_state": {
		replicationFactorKey: "broker.transaction.state.log.replication.factor", "topic.min.insync.replicas": "broker.transaction.state.log.min.isr",
	},
	"__share_group_state": {},
}

// addTopicSetting adds e as the effective value of key for topic.
func (r *reader) addTopicSetting(topic, key string, e entry) {
	s := e.toEffectiveSetting(key, rankDynamic)
	brokerKeys, isInternal := internalTopicKeys[topic]
	if isInternal {
		s.Key = brokerKeys[key]
		s.rank++ // the broker's setting applied only when the topic was created
		s.assignmentPrefix = topic + " " + s.assignmentPrefix
	} else {
		s.Topic = topic
	}
	if s.Key != "" {
		r.Settings = append(r.Settings, s)
	}
}

// Cluster holds the settings, the brokers and the topics that were read from a live cluster.
type Cluster struct {
	// Address is the bootstrap server, which is the location of every setting.
	Address string
	// Settings has kafka.version, cluster.brokers and the feature flags.
	Settings map[string]string
	// Brokers has the configuration of each broker, by its id.
	Brokers     map[int32]map[string]string
	Topics      []ClusterTopic
	Assumptions []string
}

// ClusterTopic is a topic of a Cluster.
type ClusterTopic struct {
	Name string
	// ReplicaCount is the minimum replica count of the topic's partitions.
	ReplicaCount int
	Configs      map[string]string
}

// readCluster adds the settings of c, which override those of any file.
func (r *reader) readCluster(c *Cluster) {
	location := Location{File: c.Address}
	listConfigs := func(configs map[string]string) (entries []entry) {
		for _, key := range slices.Sorted(maps.Keys(configs)) {
			entries = append(entries, entry{key: key, value: configs[key], Location: location, separator: "=", owner: c.Address})
		}
		return entries
	}
	for _, e := range listConfigs(c.Settings) {
		s := e.toEffectiveSetting(e.key, rankDynamic)
		s.assignmentPrefix = ""
		r.Settings = append(r.Settings, s)
	}
	for _, id := range slices.Sorted(maps.Keys(c.Brokers)) {
		entity := r.addDescribedEntity(entry{Location: location}, "all", "broker", strconv.Itoa(int(id)))
		for _, e := range listConfigs(c.Brokers[id]) {
			r.addDescribedSetting(*entity, e)
		}
	}
	for _, topic := range c.Topics {
		replicas := entry{key: "replication.factor", value: strconv.Itoa(topic.ReplicaCount), Location: location, separator: "=", owner: c.Address}
		r.addDescribedTopic(topic.Name, replicas, listConfigs(topic.Configs))
	}
	for _, text := range c.Assumptions {
		r.addAssumption(location, text)
	}
}
