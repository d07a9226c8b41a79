package source

import (
	"cmp"
	"slices"
	"strings"

	"github.com/txnsim/txnsim/audit/internal/syntax"
	"github.com/txnsim/txnsim/internal/catalog"
)

// springField is one of KafkaProperties' own fields.
type springField struct {
	name, kafkaKey string
	convert        func(string) (string, error)
}

// springFields follows KafkaProperties of Spring Boot 4.2. A field with no Kafka name configures Spring itself.
var springFields = map[string][]springField{
	"": {{name: "bootstrap-servers", kafkaKey: "bootstrap.servers"}, {name: "client-id", kafkaKey: "client.id"}},
	"producer": {
		{"acks", "acks", nil}, {"retries", "retries", nil}, {"transaction-id-prefix", "transactional.id", nil},
		{"batch-size", "batch.size", parseDataSize}, {"buffer-memory", "buffer.memory", parseDataSize},
		{"bootstrap-servers", "bootstrap.servers", nil}, {"client-id", "client.id", nil}, {"compression-type", "compression.type", nil},
		{"key-serializer", "key.serializer", nil}, {"value-serializer", "value.serializer", nil},
	},
	"consumer": {
		{"group-id", "group.id", nil}, {"enable-auto-commit", "enable.auto.commit", parseSpringBool}, {"auto-offset-reset", "auto.offset.reset", nil},
		{"isolation-level", "isolation.level", nil}, {"max-poll-records", "max.poll.records", nil},
		{"auto-commit-interval", "auto.commit.interval.ms", parseDuration}, {"fetch-max-wait", "fetch.max.wait.ms", parseDuration},
		{"heartbeat-interval", "heartbeat.interval.ms", parseDuration}, {"max-poll-interval", "max.poll.interval.ms", parseDuration},
		{"fetch-min-size", "fetch.min.bytes", parseDataSize}, {"bootstrap-servers", "bootstrap.servers", nil}, {"client-id", "client.id", nil},
		{"key-deserializer", "key.deserializer", nil}, {"value-deserializer", "value.deserializer", nil},
	},
}

// listBootFields returns the fields of KafkaProperties for role, as fields of a scope.
func listBootFields(role string) (fields []field) {
	for _, f := range springFields[role] {
		fields = append(fields, field{f.name, role + "." + f.kafkaKey, f.convert})
	}
	return fields
}

// In Spring Boot a client's own properties map overrides its fields, which override the common map.
const (
	rankCommon = 1000 * (1 + iota)
	rankField
	rankOwnMap
	rankVariable = 999 // added to one of the ranks above, as the rank of a file is
)

func isSpring(f *syntax.File) bool {
	return slices.ContainsFunc(f.Documents, func(d syntax.Document) bool {
		return slices.ContainsFunc(d, func(p syntax.Pair) bool {
			first, _, _ := strings.Cut(p.Path[0], ".")
			return p.Section == "" && strings.EqualFold(first, "spring") && f.Format != syntax.Env
		})
	})
}

// readSpringVariable reads a variable such as SPRING_KAFKA_PRODUCER_ACKS, and reports whether e starts with "spring".
func (r *reader) readSpringVariable(e entry) bool {
	words := strings.FieldsFunc(strings.ToLower(e.key), func(c rune) bool { return c == '_' || c == '.' })
	if len(words) == 0 || words[0] != "spring" {
		return false
	}
	r.readSpringProperty(e, words, rankVariable, true)
	return true
}

// readApplicationProperties reads keys such as app.kafka.producer.acks, which only the application's
// code can pass to a client. If spring.kafka keys exist too, the precedence is unknown, so they
// stay unread. It reports whether there are Kafka settings of either kind.
func (r *reader) readApplicationProperties(list []entry) bool {
	if r.Spring.File != "" {
		return true
	}
	firstIndex := len(r.Settings)
	r.readPlainEntries(list, "Spring Boot", 0)
	for i := firstIndex; i < len(r.Settings); i++ {
		r.Spring = cmp.Or(r.Spring, r.Settings[i].Location)
		r.Settings[i].resolve = r.variables.expandSpring
	}
	return len(r.Settings) > firstIndex
}

func splitSpringKey(key string) []string {
	return strings.FieldsFunc(strings.ToLower(key), func(c rune) bool { return c == '.' || c == '[' || c == ']' })
}

// readSpringProperty adds the settings for e if words, the parts of its key, start with spring.kafka.
// rank is the precedence of its source, and isVariable is set for an environment variable.
func (r *reader) readSpringProperty(e entry, words []string, rank int, isVariable bool) {
	if len(words) < 3 || words[0] != "spring" || words[1] != "kafka" {
		return
	}
	r.Spring = cmp.Or(r.Spring, e.Location)
	section, rest := "", words[2:]
	isCommonVariable := isVariable && slices.Contains([]string{"bootstrap", "client"}, rest[0])
	if len(rest) > 1 && rest[0] != "properties" && !isCommonVariable {
		section, rest = rest[0], rest[1:]
	}
	addSetting := func(key string, tier int, convert func(string) (string, error)) *Setting {
		s := e.toSetting(key)
		role := catalog.RoleOf(key)
		s.rank = tier + rank
		s.resolve = chainConverters(r.getExpander(e), convert)
		s.formatSiblingPrefix = func(name string) string {
			return formatSpringKey(strings.Join(role.Names(), ""), name, isVariable) + e.separator
		}
		r.Settings = append(r.Settings, s)
		return &r.Settings[len(r.Settings)-1]
	}
	roles := cmp.Or(catalog.ParseRole(section)&catalog.Clients, catalog.Clients)
	name := strings.Join(rest, ".")
	fields, known := springFields[section]
	field := slices.IndexFunc(fields, func(p springField) bool { return catalog.NormalizeName(p.name) == catalog.NormalizeName(name) })
	// Spring Boot binds or ignores a key in one of its own sections. A deeper key may be the application's own.
	isMapKey := rest[0] == "properties" && known
	_, isKafkaName := catalog.FindKey(name, true)
	isOwnSection := known || section == "listener"
	isBoundOrIgnored := field >= 0 || len(rest) == 1 || isKafkaName || catalog.NormalizeName(name) == "asyncacks"
	if isMapKey || isOwnSection && isBoundOrIgnored {
		r.handledEntries[e.getID()] = true
	}
	switch {
	case section == "listener" && catalog.NormalizeName(name) == "ackmode":
		addSetting("consumer.ack-mode", rankField, nil)
	case section == "listener":
		addSetting("consumer.", rankField, nil)
		r.reportMisspeltField(e, name, []springField{{name: "ack-mode"}})
	case !known:
		if suggestion, ok := catalog.FindNearest(section, []string{"producer", "consumer", "listener", "properties"}); ok {
			r.addNote(e.Location, "Spring Boot ignores spring.kafka.%s. Did you mean spring.kafka.%s?", section, suggestion)
			r.handledEntries[e.getID()] = true
		}
	case rest[0] == "properties" && len(rest) > 1:
		name = strings.Join(rest[1:], ".")
		k, ok := catalog.FindKey(name, false) // a map's keys reach Kafka as they are written
		if !ok {
			r.reportMisspelling(e, name)
		} else if k.Java&roles == 0 && k.Scala&roles == 0 {
			r.addNote(e.Location, "%s is not a setting of the Java %s, and has no effect here.", name, strings.Join(roles.Names(), " or "))
		}
		for _, role := range (roles & (k.Java | k.Scala)).Names() {
			if section == "" {
				addSetting(role+"."+k.Name, rankCommon, nil).Shared = !k.Java.IsSingle()
			} else {
				addSetting(role+"."+k.Name, rankOwnMap, nil)
			}
		}
	case field >= 0 && (isVariable || len(rest) == 1):
		for _, role := range roles.Names() {
			addSetting(role+"."+fields[field].kafkaKey, rankField, fields[field].convert).Shared = section == ""
		}
	case rest[0] != "ssl" && rest[0] != "security":
		if section != "" {
			addSetting(section+".", rankField, nil)
		}
		r.reportUnboundProperty(e, name, roles, fields, isVariable)
	}
}

// reportUnboundProperty adds a note for a Kafka key, or a misspelt field, that KafkaProperties does not bind.
func (r *reader) reportUnboundProperty(e entry, name string, roles catalog.Roles, fields []springField, isVariable bool) {
	if k, ok := catalog.FindKey(name, true); ok && k.Java&roles != 0 {
		r.addNote(e.Location, "Spring Boot has no property %s, and ignores it. Write %s.", e.key, formatSpringKey((k.Java & roles).Names()[0], k.Name, isVariable))
	} else {
		r.reportMisspeltField(e, name, fields)
	}
}

// reportMisspeltField adds a note if name is similar to one of fields.
func (r *reader) reportMisspeltField(e entry, name string, fields []springField) {
	for _, p := range fields {
		if _, isSimilar := catalog.FindNearest(catalog.NormalizeName(name), []string{catalog.NormalizeName(p.name)}); isSimilar {
			r.addNote(e.Location, "Spring Boot has no property %s, and ignores it. Did you mean %s?", e.key, p.name)
			return
		}
	}
}

// formatSpringKey returns the Spring Boot property, or the variable if isVariable is set, for the Kafka key name of role.
func formatSpringKey(role, name string, isVariable bool) string {
	key := "spring.kafka." + role + ".properties." + name
	if index := slices.IndexFunc(springFields[role], func(p springField) bool { return p.kafkaKey == name }); index >= 0 {
		key = "spring.kafka." + role + "." + springFields[role][index].name
	}
	if isVariable {
		return strings.ToUpper(strings.NewReplacer(".", "_", "-", "_").Replace(key))
	}
	return key
}
