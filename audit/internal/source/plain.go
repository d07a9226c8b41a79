package source

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/txnsim/txnsim/audit/internal/syntax"
	"github.com/txnsim/txnsim/internal/catalog"
)

// resolvedEntry is an entry whose key ends in a key of the catalog.
type resolvedEntry struct {
	entry
	catalog.Key
	prefix string        // the part of the key before the Kafka name
	scope  catalog.Roles // the role that the prefix names, if it names one
	// namespace is the application's own part of the prefix, such as "orders." in orders.kafka.producer.acks.
	namespace string
}

// wrapperWords are the words, other than role names, that may precede a Kafka key.
var wrapperWords = []string{"kafka", "cfg", "conf", "config", "configs", "configuration", "properties", "props", "settings", "options", "override", "rdkafka", "librdkafka", "sarama"}

// Keys that identify a file as a broker's or a client's.
var (
	brokerOnlyKeys = []string{"broker.id", "node.id", "process.roles", "listeners", "advertised.listeners", "log.dirs"}
	connectionKeys = []string{"bootstrap.servers", "metadata.broker.list"}
)

var variableName = regexp.MustCompile(`^(?i)KAFKA_\w+$`)

// readPlainEntries reads Kafka keys, bare or with a prefix such as KAFKA_ or kafka.producer.
// A key with several roles gets those that the other entries, or fileRole, indicate.
// If owner is not empty, it replaces the owner of each entry.
func (r *reader) readPlainEntries(list []entry, owner string, fileRole catalog.Roles) {
	var found []resolvedEntry
	var evidentRoles, fileGroup catalog.Roles
	var brokerList Location
	// An application that writes bootstrap_servers maps its keys to Kafka's in code.
	mapsKeys := slices.ContainsFunc(list, func(e entry) bool {
		return catalog.NormalizeName(e.key) == "bootstrapservers" && e.key != "bootstrap.servers"
	})
	for _, e := range list {
		e.owner = cmp.Or(owner, e.owner)
		isEmptyVariable := e.format == syntax.Env && e.value == ""
		if e.isNull || r.readSpringVariable(e) || isEmptyVariable {
			continue
		}
		if e.format == syntax.YAML && brokerListKey.MatchString(e.key) {
			brokerList = cmp.Or(brokerList, e.Location)
		}
		if catalog.NormalizeName(e.key) == "kafkaversion" {
			r.addVersion(e)
			continue
		}
		l, candidates := resolveEntry(e)
		if l.Name == "" {
			r.reportUnknownKey(e, candidates, mapsKeys)
			continue
		}
		r.handledEntries[e.getID()] = true
		if hasWrongCase(l) {
			reason := "Kafka ignores " + l.Name + " unless it is in lower case"
			r.Unread = append(r.Unread, Unread{Location: e.Location, Reason: reason, Keys: getSimulatorKeys(l.Key), variable: catalog.NormalizeName(e.key)})
			continue
		}
		found = append(found, l)
		if l.scope == 0 && l.Roles().IsSingle() {
			evidentRoles |= l.Roles()
		}
		if slices.Contains(brokerOnlyKeys, l.Name) {
			fileGroup |= catalog.Servers
		} else if slices.Contains(connectionKeys, l.Name) {
			fileGroup |= catalog.Clients
		}
	}
	// The role in the file name applies only if the keys do not contradict it.
	hasKeyOfFileRole := slices.ContainsFunc(found, func(l resolvedEntry) bool { return l.Roles()&fileRole != 0 })
	if evidentRoles&fileRole != 0 || evidentRoles == 0 && hasKeyOfFileRole {
		evidentRoles |= fileRole
		fileGroup = cmp.Or(fileGroup, getRoleGroup(fileRole))
	}
	// An application's own log.dir or listeners does not make its file a broker's.
	hasModelledKey := func(roleGroup catalog.Roles) bool {
		return slices.ContainsFunc(found, func(l resolvedEntry) bool {
			roles := cmp.Or(l.scope, l.Roles())
			return roles&^roleGroup == 0 && catalog.IsModelled(roles.Names()[0]+"."+l.Name)
		})
	}
	if fileRole&catalog.Servers == 0 && hasModelledKey(catalog.Clients) && !hasModelledKey(catalog.Servers) {
		evidentRoles &= catalog.Clients
		fileGroup = catalog.Clients
	}
	for _, l := range found {
		r.addSettings(l, evidentRoles, cmp.Or(fileGroup, catalog.Any))
		if l.Roles()&catalog.Servers == 0 {
			r.BrokerList = cmp.Or(r.BrokerList, brokerList)
		}
	}
}

var (
	brokerListKey = regexp.MustCompile(`(?i)(^|kafka\.|client\.|producer\.|consumer\.)brokers$`)
	bareKey       = regexp.MustCompile(`^[a-z._-]+$`)
	camelCase     = regexp.MustCompile(`^[A-Za-z]+$`)
	pascalCase    = regexp.MustCompile(`^_*([A-Z][a-z]+)+$`)
)

// hasWrongCase reports whether l is a bare key of a .properties file that affects the simulation and has an upper-case letter.
func hasWrongCase(l resolvedEntry) bool {
	isBare := l.prefix == "" && l.Sarama == 0 && strings.EqualFold(filepath.Ext(l.File), ".properties")
	return isBare && l.key != l.Name && len(getSimulatorKeys(l.Key)) > 0
}

// reportUnknownKey adds a note for a misspelt key. Only a bare key in a .properties file is
// known to reach Kafka unchanged, and so to have no effect: reportUnread handles any other.
func (r *reader) reportUnknownKey(e entry, names []string, mapsKeys bool) {
	suffix := findSuffix(splitWords(e.key))
	isBare := suffix.name != "" && len(suffix.prefix) == 0 && e.section == "" && bareKey.MatchString(e.key)
	isJavaFile := strings.EqualFold(filepath.Ext(e.File), ".properties") && !mapsKeys
	isMisspelt := r.reportMisspelling(e, names...) || suffix.name == e.key+".ms"
	if isMisspelt && isBare && isJavaFile {
		r.handledEntries[e.getID()] = true
	}
}

// getRoleGroup returns catalog.Clients or catalog.Servers, whichever contains role.
func getRoleGroup(role catalog.Roles) catalog.Roles {
	if role&catalog.Clients != 0 {
		return catalog.Clients
	}
	return catalog.Servers
}

// inferRoles returns the roles of l. evidentRoles are those that the file's other keys indicate,
// and fileGroup is whether the file configures clients, servers or either.
// isShared is set if the file does not indicate which client the key is for.
func inferRoles(l resolvedEntry, evidentRoles, fileGroup catalog.Roles) (roles catalog.Roles, isShared bool) {
	roles = cmp.Or(l.scope, l.Roles()&evidentRoles)
	if roles != 0 {
		return roles, false
	}
	roles = cmp.Or(l.Roles()&fileGroup, l.Roles())
	if roles&catalog.Clients != 0 {
		return roles & catalog.Clients, true
	}
	if roles == catalog.Servers {
		return catalog.Topic, false
	}
	return roles, false
}

// addSettings appends a Setting for each role that inferRoles gives l.
func (r *reader) addSettings(l resolvedEntry, evidentRoles, fileGroup catalog.Roles) {
	roles, shared := inferRoles(l, evidentRoles, fileGroup)
	isIgnored := l.scope == 0 && roles&fileGroup == 0
	if l.Roles()&roles == 0 { // such as producer.min.insync.replicas
		roles = cmp.Or(l.Roles()&catalog.Topic, l.Roles())
		isIgnored = true
	}
	for _, role := range roles.Names() {
		s := l.toSetting(role + "." + l.Name)
		s.Shared = shared
		s.IgnoredByComponent = isIgnored
		s.resolve = r.variables.expandShell
		s.hasRole = l.scope != 0
		s.owner = l.owner + "/" + l.namespace
		s.IsForwarded = l.scope == 0 && l.prefix != ""
		isPascalCase := l.format != syntax.Properties && pascalCase.MatchString(l.key[len(l.prefix):])
		s.IsDotNet = isPascalCase && l.Sarama == 0 || strings.HasPrefix(strings.ToLower(filepath.Base(l.File)), "appsettings")
		if isPascalCase && s.IsDotNet {
			s.formatValue = formatDotNetValue
		}
		if s.IsDotNet {
			s.rank = getAppSettingsRank(l.entry)
		}
		if l.namespace != "" {
			s.Instance = r.getOrAddInstance(PrefixInstance, l.namespace, l.Location)
		}
		s.formatSiblingPrefix = func(name string) string {
			if isPascalCase {
				name = toPascalCase(name)
			} else if variableName.MatchString(l.key) {
				name = strings.ToUpper(strings.ReplaceAll(name, ".", "_"))
			}
			return l.prefix + name + l.separator
		}
		r.Settings = append(r.Settings, s)
	}
}

// resolveEntry strips leading words from e.key until a key of the catalog remains. A word
// that is not in wrapperWords, as in http.retries, marks another program's key, unless
// "kafka" follows it. If no key remains, it returns the suffixes that it looked up.
func resolveEntry(e entry) (_ resolvedEntry, candidates []string) {
	isVariable := variableName.MatchString(e.key)
	if e.format == syntax.Env && !isVariable && !strings.Contains(e.key, ".") {
		return resolvedEntry{}, nil
	}
	dotted := e.key
	if isVariable {
		dotted = strings.ReplaceAll(e.key, "_", ".")
	}
	dotted = e.section + dotted
	var scope catalog.Roles
	var namespace string
	offset := 0
	isKafkaPrefix := true
	for len(candidates) < 8 {
		rest := dotted[offset:]
		if isKafkaPrefix && offset >= len(e.section) {
			// Java matches the keys of a properties file exactly. Other formats pass through code that maps their keys.
			if k, ok := catalog.FindKey(rest, isVariable || e.format == syntax.YAML); ok {
				return resolvedEntry{e, k, e.key[:offset-len(e.section)], scope, namespace}, nil
			}
			candidates = append(candidates, rest)
		}
		segment, _, more := strings.Cut(rest, ".")
		if !more {
			break
		}
		// A section such as KafkaSettings or ProducerConfig is several words.
		words := []string{strings.ToLower(segment)}
		if e.format != syntax.Properties && camelCase.MatchString(segment) {
			words = splitWords(segment)
		}
		for i, word := range words {
			if word == "kafka" && !isKafkaPrefix {
				namespace = strings.ToLower(dotted[:offset]) + strings.Join(words[:i], "")
			}
			if role := catalog.ParseRole(word); role != 0 {
				scope = role
				continue
			}
			isKafkaPrefix = isKafkaPrefix && slices.Contains(wrapperWords, word) || word == "kafka"
			if !isKafkaPrefix {
				scope = 0
			}
		}
		offset += len(segment) + 1
	}
	return resolvedEntry{}, candidates
}

// reportMisspelling adds a note, and returns true, if one of names is similar to a Kafka key.
// No other unknown key is quoted, since it may be part of a secret.
func (r *reader) reportMisspelling(e entry, names ...string) bool {
	for _, name := range names {
		if suggestion, ok := catalog.SuggestKey(name); ok {
			r.addNote(e.Location, "%s is not a Kafka setting, and has no effect. Did you mean %s?", e.key, suggestion)
			return true
		}
	}
	return false
}

var releasePattern = regexp.MustCompile(`^[vV]?(\d+)[._](\d+)(?:[._](\d+))?`)

// addVersion adds kafka.version for a value such as 3.9.1, or sarama's V3_9_1_0. It ignores any other value, such as "latest".
func (r *reader) addVersion(e entry) {
	// A variable that fills in an image's tag may hold Confluent's version, and the image gives Kafka's.
	s := e.toSetting("kafka.version")
	if e.format == syntax.Env {
		s.variable = catalog.NormalizeName(e.key)
	}
	value, err := r.variables.expandShell(e.value)
	match := releasePattern.FindStringSubmatch(value)
	switch {
	case err != nil:
		s.resolve = r.variables.expandShell // which may succeed once every file is read
	case match != nil:
		s.rawValue = strings.TrimSuffix(strings.Join(match[1:], "."), ".")
	default:
		return
	}
	r.Settings = append(r.Settings, s)
}
