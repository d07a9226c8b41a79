package source

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/txnsim/txnsim/audit/internal/clients"
	"github.com/txnsim/txnsim/internal/catalog"
)

// maxKeyWords is at least the word count of the longest key in the catalog.
const maxKeyWords = 12

// aliases maps the normalized names that frameworks and applications use to Kafka's keys.
var aliases = map[string]string{
	"ack": "acks", "idempotent": "enable.idempotence", "idempotence": "enable.idempotence", "idempotency": "enable.idempotence",
	"maxinflightrequests": "max.in.flight.requests.per.connection", "maxopenrequests": "max.in.flight.requests.per.connection",
	"transactionidprefix": "transactional.id", "transactionalidprefix": "transactional.id",
	"autocommit": "enable.auto.commit", "autocommitenabled": "enable.auto.commit", "offsetreset": "auto.offset.reset",
	"minisr": "min.insync.replicas", "uncleanleaderelection": "unclean.leader.election.enable",
}

var (
	// genericNames are Kafka's keys that other software also has. They count only in a Kafka section.
	genericNames = strings.Fields(`retries batch.size buffer.memory max.request.size linger.ms max.block.ms max.in.flight
		request.timeout.ms retry.backoff.ms retry.backoff.max.ms reconnect.backoff.ms reconnect.backoff.max.ms metadata.max.age.ms
		delivery.timeout.ms message.timeout.ms transaction.timeout.ms transaction.max.timeout.ms message.max.bytes
		group.id group.protocol isolation.level session.timeout.ms heartbeat.interval.ms default.api.timeout.ms
		replication.factor default.replication.factor retention.ms log.retention.ms log.retention.minutes log.retention.hours`)
	// otherSystems are words that assign any key after them to another messaging system, to one of Kafka's tools, or to free text.
	otherSystems = strings.Fields(`rabbit rabbitmq amqp pulsar rocketmq activemq artemis jms nats mqtt sqs sns kinesis pubsub celery
		kafkastore license balancer reporter rlmm description comment annotations`)
	// otherComponents are words that assign a generic name after them to something other than a producer, consumer or topic.
	otherComponents = strings.Fields(`http https grpc rest smtp mail db database datasource jdbc jpa sql redis cassandra mongo mongodb
		elasticsearch s3 zookeeper registry admin confluent center remote share health healthcheck handler dlq dlt ssl sasl oauth`)
	roleWords = map[string]catalog.Roles{
		"producer": catalog.Producer, "producers": catalog.Producer, "consumer": catalog.Consumer, "consumers": catalog.Consumer,
		"topic": catalog.Topic, "topics": catalog.Topic,
	}
)

// splitWords splits a key in any convention (dots, hyphens, underscores, camelCase) into lower-case words.
func splitWords(key string) []string {
	var spaced strings.Builder
	previous := ' '
	for _, c := range key {
		if unicode.IsUpper(c) && unicode.IsLower(previous) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(c))
		previous = c
	}
	return strings.FieldsFunc(spaced.String(), func(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsDigit(c) })
}

// getSection drops the trailing role and wrapper words of a prefix, so that app.producer and app.consumer.config are one section.
func getSection(prefix []string) string {
	end := len(prefix)
	for end > 0 && (roleWords[prefix[end-1]] != 0 || prefix[end-1] != "kafka" && slices.Contains(wrapperWords, prefix[end-1])) {
		end--
	}
	return strings.Join(prefix[:end], ".")
}

// indexedKey is a key of a file, or a key inside the value of one.
type indexedKey struct {
	entry
	words []string
	// outerWordCount is how many of words belong to the key whose value contains this one.
	outerWordCount int
	// isKafkaKey is set if resolveEntry resolves the key.
	isKafkaKey bool
	// valueMentionsKafka is set if the value that contains this key mentions Kafka.
	valueMentionsKafka bool
	suffix             keySuffix
}

// keyIndex holds the keys of one file, service or resource.
type keyIndex struct {
	keys []indexedKey
	// sections holds each section that has a key that only Kafka has.
	sections      map[string]bool
	mentionsKafka bool
}

var (
	// embeddedKey matches name=value, name: value, "name": value and --name value.
	embeddedKey = regexp.MustCompile(`(?:-D)?([A-Za-z][\w.-]*)["'\]]?[ \t]*[=:]|--([a-z][\w.-]*)[ \t,]`)
	wholeName   = regexp.MustCompile(`^[A-Za-z][\w.-]*$`)
)

// newKeyIndex indexes the keys of entryList, and the keys inside the values of those that are not Kafka's.
func newKeyIndex(entryList []entry) *keyIndex {
	index := &keyIndex{sections: map[string]bool{}}
	for _, e := range entryList {
		if e.isNull {
			continue
		}
		l, _ := resolveEntry(e)
		key := indexedKey{entry: e, words: splitWords(e.section + e.key), isKafkaKey: l.Name != ""}
		index.addKey(key)
		if !key.isKafkaKey {
			index.addEmbeddedKeys(key)
		}
	}
	return index
}

func (x *keyIndex) addKey(key indexedKey) {
	key.suffix = findSuffix(key.words)
	x.keys = append(x.keys, key)
	x.mentionsKafka = x.mentionsKafka || kafkaMention.MatchString(key.key) || key.isKafkaKey
	if key.suffix.isConnection() || len(key.suffix.keys) > 0 && !key.suffix.isGeneric {
		x.sections[getSection(key.suffix.prefix)] = true
	}
}

// addEmbeddedKeys indexes the keys in a block scalar, a command line, a JSON string or the name of a name/value pair.
func (x *keyIndex) addEmbeddedKeys(outer indexedKey) {
	mentionsKafka := kafkaMention.MatchString(outer.value)
	outerWords := outer.words[max(len(outer.words)-maxKeyWords, 0):]
	addEmbeddedKey := func(name string, lineOffset int) {
		key := indexedKey{entry: outer.entry, outerWordCount: len(outerWords), valueMentionsKafka: mentionsKafka}
		key.key = name
		key.value = "?"
		key.words = slices.Concat(outerWords, splitWords(name))
		key.Line += lineOffset
		x.addKey(key)
	}
	if len(outerWords) == 0 {
		return
	}
	lastWord := outerWords[len(outerWords)-1]
	// A single word, as in "name: acks", counts only in a list of pairs: elsewhere it is not a configuration key.
	isListItem := len(outerWords) > 1 && strings.Trim(outerWords[len(outerWords)-2], "0123456789") == ""
	if (lastWord == "name" || lastWord == "key") && isListItem && wholeName.MatchString(outer.value) {
		addEmbeddedKey(outer.value, 0)
		return
	}
	for lineIndex, line := range strings.Split(outer.value, "\n") {
		if commentLine.MatchString(line) {
			continue
		}
		lineOffset := 0
		if outer.isBlockScalar {
			lineOffset = lineIndex + 1
		}
		for _, match := range embeddedKey.FindAllStringSubmatch(shellPlaceholder.ReplaceAllString(line, " "), -1) {
			addEmbeddedKey(cmp.Or(match[1], match[2]), lineOffset)
		}
	}
}

// keySuffix is the Kafka key in which a longer key ends.
type keySuffix struct {
	name   string
	prefix []string
	// keys are the simulator's keys for name. There are none if it cannot affect the simulation.
	keys      []string
	isGeneric bool
}

func (s keySuffix) isConnection() bool { return slices.Contains(connectionKeys, s.name) }

// findSuffix returns the longest Kafka key in which words end, so that zookeeper.session.timeout.ms does not match session.timeout.ms.
func findSuffix(words []string) keySuffix {
	for start := max(len(words)-maxKeyWords, 0); start < len(words); start++ {
		name, prefix := strings.Join(words[start:], ""), words[:start]
		if k, ok := catalog.FindKey(name, true); ok {
			return keySuffix{k.Name, prefix, getSimulatorKeys(k), slices.Contains(genericNames, k.Name)}
		}
		alias := cmp.Or(aliases[name], name+"ms")
		if name == "replicas" && slices.ContainsFunc(prefix, func(word string) bool { return roleWords[word] == catalog.Topic }) {
			alias = "replication.factor"
		}
		if k, ok := catalog.FindKey(alias, true); ok {
			return keySuffix{k.Name, prefix, getSimulatorKeys(k), true}
		}
	}
	return keySuffix{}
}

// getSimulatorKeys returns the modelled key for each role of k.
func getSimulatorKeys(k catalog.Key) (keys []string) {
	name := clients.GetJavaName(k.Name)
	switch name {
	case "log.retention.minutes", "log.retention.hours":
		name = "log.retention.ms"
	case "num.partitions": // the workload sets the partition count
		return nil
	}
	for _, role := range k.Roles().Names() {
		if catalog.IsModelled(role + "." + name) {
			keys = append(keys, role+"."+name)
		}
	}
	return keys
}

// getAffectedKeys returns the simulator's keys that key may set, among those of roles.
func (x *keyIndex) getAffectedKeys(key indexedKey, roles catalog.Roles) (name string, keys []string) {
	suffix := key.suffix
	if suffix.name == "" && len(key.words) > 1 {
		// One word may follow the name, as in acks.value or acks.prod. That is weaker evidence.
		suffix = findSuffix(key.words[:len(key.words)-1])
		if suffix.isGeneric {
			return "", nil
		}
		suffix.isGeneric = !strings.Contains(suffix.name, ".")
	}
	isInKafkaSection := key.valueMentionsKafka || x.sections[getSection(suffix.prefix)]
	isForeign := false
	var namedRoles catalog.Roles
	for _, word := range suffix.prefix {
		namedRoles |= roleWords[word]
		if strings.HasSuffix(word, "kafka") || word == "sarama" || word == "kgo" {
			isInKafkaSection, isForeign = true, false
		}
		if slices.Contains(otherSystems, word) || suffix.isGeneric && slices.Contains(otherComponents, word) {
			isForeign = true
		}
	}
	isUnattributed := suffix.isGeneric && !isInKafkaSection && namedRoles == 0
	if isForeign || isUnattributed {
		return "", nil
	}
	// A consumer's "retries" or "batch-size" is the application's own: Kafka's consumer has neither.
	if suffix.isGeneric && namedRoles&catalog.Clients != 0 {
		roles &= namedRoles
	}
	for _, simulatorKey := range suffix.keys {
		if catalog.RoleOf(simulatorKey)&roles != 0 {
			keys = append(keys, simulatorKey)
		}
	}
	return suffix.name, keys
}
