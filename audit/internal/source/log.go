package source

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/txnsim/txnsim/audit/internal/clients"
	"github.com/txnsim/txnsim/audit/internal/syntax"
	"github.com/txnsim/txnsim/internal/catalog"
	"github.com/txnsim/txnsim/model/config"
)

// Limits that make the memory use independent of the size of a log.
const (
	maxLogLineBytes = 1 << 20
	maxOpenBlocks   = 256
)

var (
	// blockHeader matches the first line that AbstractConfig.logAll prints.
	blockHeader = regexp.MustCompile(`(?i)\b(\w+)Config values:`)
	// blockEntry matches the start of "key = value", of which a line has several if a log shipper has joined the block's lines.
	blockEntry = regexp.MustCompile(`(?:^|\s)([A-Za-z][A-Za-z\d]*(?:\.[A-Za-z\d]+)*) ?= ?`)
	// streamPrefix matches the prefix that `docker compose logs` and `kubectl logs --prefix` add to each line of a container.
	streamPrefix = regexp.MustCompile(`^(\x1b\[\d+m)?[\w.-]+\s+\|(\x1b\[0m)?|^\[pod/[^\]]+\]`)
	// entryLine matches a line of a block, after any stream prefix: a key that follows a tab, a timestamp or only indentation.
	entryLine       = regexp.MustCompile(`^(?:.*?(?:\t|#011|\\t)|[\s>]*(?:\d{4}-\d\d-\d\dT\S+\s+)?)([A-Za-z][A-Za-z\d.]*) ?= ?(.*)$`)
	escapedNewline  = regexp.MustCompile(`(\\r)?\\n(\\t)?|#012(#011)?`)
	versionLine     = regexp.MustCompile(`Kafka version ?: (\d+\.\d+\.\d+(-c[ce]s?)?)`)
	printableClient = regexp.MustCompile(`^[\w.-]{1,120}$`)
)

// blockRoles maps the name of a configuration class, in lower case and without "Config", to the roles of its keys.
var blockRoles = map[string]catalog.Roles{"producer": producer, "consumer": consumer, "kafka": catalog.Broker, "streams": both}

// hasBlockHeader reports whether a line of text that is not a comment starts a block of effective settings.
func hasBlockHeader(text string) bool {
	for line := range strings.Lines(text) {
		if containsHeaderWord([]byte(line)) && blockHeader.MatchString(line) && !commentLine.MatchString(line) {
			return true
		}
	}
	return false
}

// containsHeaderWord is a fast filter for blockHeader.
func containsHeaderWord(line []byte) bool {
	return bytes.Contains(line, []byte(" values:")) || bytes.Contains(line, []byte(" VALUES:"))
}

// logBlock is the effective settings that one client or broker printed.
type logBlock struct {
	class    string
	location Location
	// entries has only the keys that isAuditedLogKey accepts, so that no secret is stored.
	entries []entry
	// version is that of the first "Kafka version:" line after the block.
	version entry
	// isComplete is set once another block has started, so that its keys are not added to this block.
	isComplete bool
}

// isAuditedLogKey reports whether the audit uses the key name of a block of class.
func isAuditedLogKey(class, name string) bool {
	if slices.Contains([]string{"client.id", "node.id", "broker.id", "process.roles", "zookeeper.connect"}, name) {
		return true
	}
	if class == "streams" {
		return name == "application.id" || name == "group.protocol" || slices.ContainsFunc(streamsFields, func(f field) bool { return f.name == name })
	}
	return slices.ContainsFunc(blockRoles[class].Names(), func(role string) bool { return affectsAudit(role + "." + name) })
}

// affectsAudit reports whether a full key, such as "topic.retention.bytes", is modelled or lets Kafka discard data.
func affectsAudit(key string) bool {
	_, isLossy := catalog.FindLossCause(key, "") // an invalid value counts as lossy
	return isLossy || catalog.IsModelled(key)
}

// addEntry stores the first value of name. A block does not end before the next one, so that interleaved lines do not truncate it.
func (b *logBlock) addEntry(name, value string, line int) {
	name = strings.ToLower(name)
	if b.isComplete || !isAuditedLogKey(b.class, name) || slices.ContainsFunc(b.entries, func(e entry) bool { return e.key == name }) {
		return
	}
	value = trimValue(value[:min(len(value), maxValueBytes)])
	value = strings.NewReplacer("class ", "", ", ", ",").Replace(strings.Trim(value, "[]"))
	if strings.EqualFold(value, "null") {
		value = ""
	}
	b.entries = append(b.entries, entry{key: name, value: strings.Clone(value), Location: Location{b.location.File, line}, separator: " = ", owner: b.location.File})
}

// addJoinedEntries stores the entries that follow the header on its own line, as in a JSON log.
func (b *logBlock) addJoinedEntries(text string) {
	text, _, _ = strings.Cut(strings.ReplaceAll(text, `\"`, "'"), `"`)
	text = escapedNewline.ReplaceAllString(strings.ReplaceAll(text, `\u003d`, "="), " ")
	starts := blockEntry.FindAllStringSubmatchIndex(text, -1)
	for i, start := range starts {
		end := len(text)
		if i+1 < len(starts) {
			end = starts[i+1][0]
		}
		b.addEntry(text[start[2]:start[3]], text[min(start[1], end):end], b.location.Line)
	}
}

// logReader holds the state of reading one log.
type logReader struct {
	*reader
	file string
	// openBlocks has the last block of each container, by its stream prefix.
	openBlocks map[string]*logBlock
	clients    applicationSet
	brokers    map[string]*logBlock
	// streams has the Kafka Streams applications whose clients may still follow, in the order of their blocks.
	streams []*loggedStreams
}

// readLog reads the blocks of effective settings in the log called name. Its memory does not depend on the size of the log.
func (r *reader) readLog(name string, text io.Reader) error {
	l := &logReader{reader: r, file: name, openBlocks: map[string]*logBlock{}, brokers: map[string]*logBlock{}}
	lines := bufio.NewReaderSize(text, maxLogLineBytes)
	for lineNumber := 1; ; lineNumber++ {
		line, readErr := lines.ReadSlice('\n')
		if err := l.readLine(line, lineNumber); err != nil {
			return err
		}
		for errors.Is(readErr, bufio.ErrBufferFull) {
			_, readErr = lines.ReadSlice('\n')
		}
		if errors.Is(readErr, io.EOF) {
			return l.closeLog()
		}
		if readErr != nil {
			return fmt.Errorf("%s:%d: %w", name, lineNumber, readErr)
		}
	}
}

func (l *logReader) readLine(raw []byte, lineNumber int) error {
	mayBeHeader := containsHeaderWord(raw)
	mayBeVersion := bytes.Contains(raw, []byte("Kafka version"))
	mayBeEntry := len(l.openBlocks) > 0 && (bytes.Contains(raw, []byte(" =")) || len(raw) < 200 && bytes.Contains(raw, []byte("=")))
	if !mayBeHeader && !mayBeVersion && !mayBeEntry {
		return nil
	}
	line := strings.TrimRight(strings.ReplaceAll(string(raw), "\u00a0", " "), "\r\n")
	stream := streamPrefix.FindString(line)
	line = line[len(stream):]
	if commentLine.MatchString(line) && !strings.HasPrefix(line, "#011") {
		return nil
	}
	if mayBeHeader {
		if header := blockHeader.FindStringSubmatchIndex(line); header != nil {
			return l.openBlock(stream, strings.ToLower(line[header[2]:header[3]]), line[header[1]:], lineNumber)
		}
	}
	block := l.openBlocks[stream]
	if block == nil {
		return nil
	}
	if mayBeVersion {
		if m := versionLine.FindStringSubmatch(line); m != nil && block.version.Line == 0 {
			block.version = entry{value: strings.Clone(m[1]), Location: Location{l.file, lineNumber}, owner: l.file}
		}
	} else if m := entryLine.FindStringSubmatch(line); m != nil {
		block.addEntry(m[1], m[2], lineNumber)
	}
	return nil
}

// openBlock ends the open block of stream, and starts one of class. rest is the text after its header.
func (l *logReader) openBlock(stream, class, rest string, lineNumber int) error {
	previous := l.openBlocks[stream]
	// A client prints the blocks of its serializers, and a broker those of its subsystems, before its version.
	if blockRoles[class] == 0 && class != "adminclient" {
		if previous != nil {
			previous.isComplete = true
		}
		return l.checkOtherBlock(class, lineNumber)
	}
	if err := l.closeBlock(stream); err != nil {
		return err
	}
	if blockRoles[class] == 0 {
		return nil
	}
	if len(l.openBlocks) == maxOpenBlocks {
		return fmt.Errorf("%s:%d: the log has the output of more than %d containers: audit a part of it", l.file, lineNumber, maxOpenBlocks)
	}
	block := &logBlock{class: strings.Clone(class), location: Location{l.file, lineNumber}}
	block.addJoinedEntries(rest)
	l.openBlocks[strings.Clone(stream)] = block
	return nil
}

// checkOtherBlock rejects the block of a client that is not modelled.
func (l *logReader) checkOtherBlock(class string, lineNumber int) error {
	if class == "shareconsumer" {
		return &Unsupported{"the log of a share consumer", Location{l.file, lineNumber}}
	}
	return nil
}

func (l *logReader) closeBlock(stream string) error {
	block := l.openBlocks[stream]
	delete(l.openBlocks, stream)
	switch {
	case block == nil:
		return nil
	case len(block.entries) == 0:
		l.addAssumption(block.location, "this block has no lines of the form key = value, and is not audited.")
		return nil
	case block.class == "kafka":
		return l.addBroker(block)
	case block.class == "streams":
		return l.openStreams(block)
	case isStreamsClient(block):
		l.addStreamsClient(block)
		return nil
	default:
		return l.addClient(block)
	}
}

func (b *logBlock) collectValues() map[string]string {
	values := map[string]string{"version": b.version.value}
	for _, e := range b.entries {
		values[catalog.NormalizeName(e.key)] = e.value
	}
	return values
}

// hasNoGroup reports whether b is a consumer that is assigned its partitions, such as one that restores a state store.
func (b *logBlock) hasNoGroup() bool {
	return slices.ContainsFunc(b.entries, func(e entry) bool { return e.key == "group.id" && e.value == "" })
}

// listSettings returns the keys of b that have a value, as settings of role.
func (b *logBlock) listSettings(role catalog.Roles) (settings []Setting) {
	for _, e := range b.entries {
		if e.value != "" && e.key != "client.id" {
			settings = append(settings, e.toEffectiveSetting(role.Names()[0]+"."+e.key, rankStatic))
		}
	}
	formatPrefix := func(name string) string { return name + " = " }
	return append(settings, Setting{Key: role.Names()[0] + ".", Location: b.location, formatSiblingPrefix: formatPrefix, rank: rankStatic})
}

func (l *logReader) addClient(block *logBlock) error {
	role, values := blockRoles[block.class], block.collectValues()
	a := &Application{Names: []string{block.class}, Location: block.location, Framework: "start-up log", Client: clients.Java.Name, roles: role}
	if printableClient.MatchString(values["clientid"]) {
		a.Names[0] += " " + values["clientid"]
	}
	if block.hasNoGroup() {
		l.addAssumption(Location{File: l.file}, "the consumers that have no group.id are not audited.")
		return nil
	}
	a.Settings = block.listSettings(role)
	isAudited, err := l.applyRules(a, logRules, values)
	if !isAudited {
		return err
	}
	return l.clients.addApplication(a)
}

// addBroker keeps the last block of each node, since a broker prints one again after each dynamic change.
func (l *logReader) addBroker(block *logBlock) error {
	values := block.collectValues()
	id := cmp.Or(strings.TrimPrefix(values["nodeid"], "-1"), values["brokerid"])
	if earlier := l.brokers[id]; earlier != nil {
		block.version = cmp.Or(block.version, earlier.version)
	} else if len(l.brokers) == config.MaxBrokers {
		return fmt.Errorf("%v: the log has more than %d brokers", block.location, config.MaxBrokers)
	}
	l.brokers[id] = block
	return nil
}

// closeLog ends the open blocks, and adds the log's clients and brokers to the input.
func (l *logReader) closeLog() error {
	streams := slices.SortedFunc(maps.Keys(l.openBlocks), func(a, b string) int { return l.openBlocks[a].location.Line - l.openBlocks[b].location.Line })
	for _, stream := range streams {
		if err := l.closeBlock(stream); err != nil {
			return err
		}
	}
	for _, application := range l.streams {
		if err := l.closeStreams(application); err != nil {
			return err
		}
	}
	if len(l.clients.list)+len(l.brokers) == 0 {
		return fmt.Errorf("%s: no ProducerConfig, ConsumerConfig with a group.id, StreamsConfig or KafkaConfig block has settings, "+
			"and any other file must not be larger than the limit of %d MiB", l.file, syntax.MaxSize>>20)
	}
	for _, id := range slices.Sorted(maps.Keys(l.brokers)) {
		block := l.brokers[id]
		settings := block.listSettings(catalog.Broker)
		assignNode(l.getOrAddInstance(NodeFileInstance, id, block.location), settings)
		l.Settings = append(l.Settings, settings...)
		if block.version.Line > 0 {
			version := block.version.toEffectiveSetting("kafka.version", rankStatic)
			version.resolve = convertLoggedVersion
			l.Settings = append(l.Settings, version)
		}
	}
	l.Applications = append(l.Applications, l.clients.pairClients()...)
	l.usedFiles[l.file] = true
	return nil
}

// convertLoggedVersion converts a version of Confluent Platform, such as 7.6.0-ccs, to Kafka's release line.
func convertLoggedVersion(version string) (string, error) {
	if strings.Contains(version, "-") {
		return getImageVersion("cp-kafka:" + version)
	}
	return version, nil
}

// logRules convert the values that a client prints to those that it uses.
var logRules = []rule{
	// Releases before 0.11 do not have the key, and an excerpt may omit it.
	{roles: producer, when: condition{"enable.idempotence": "", "transactional.id": ""}, defaults: config.Settings{clients.Idempotence: "false"},
		assumption: "The block has no enable.idempotence: assumed false."},
	{roles: producer, when: condition{"acks": "", "enable.idempotence": "|false"}, defaults: config.Settings{clients.Acks: "1"}, assumption: "The block has no acks: assumed 1."},
	// Before 3.0, KafkaProducer derives these values after it has printed the defaults.
	{roles: producer, when: condition{"version": `[0-2]\..*`, "enable.idempotence": "true"}, forced: config.Settings{clients.Acks: "all"}},
	{roles: producer, when: condition{"version": `[0-2]\..*`, "enable.idempotence": "true", "retries": "0"}, forced: config.Settings{clients.Retries: ""}},
	{roles: producer, when: condition{"transactional.id": isSet, "enable.idempotence": "false"}, forced: config.Settings{clients.Idempotence: "true", clients.Acks: "all"}},
	// ProducerConfig.idempotenceEnabled ignores the default in these releases, which print acks = -1 only if it is in effect.
	{roles: producer, when: condition{"version": `3\.[01]\.0`, "transactional.id": "", "acks": "all|0|1"}, forced: config.Settings{clients.Idempotence: "false"},
		assumption: "Clients 3.0.0 and 3.1.0 print enable.idempotence = true without enabling it (KAFKA-13598): assumed false."},
	// KafkaProducer raises the default, and rejects only an explicit value, if it is below linger.ms + request.timeout.ms.
	{roles: producer, when: condition{"delivery.timeout.ms": "120000"}, forced: config.Settings{"producer.delivery.timeout.ms": ""}},
	{roles: producer, when: condition{"transaction.two.phase.commit.enable": "true"}, forced: config.Settings{"producer.transaction.timeout.ms": ""}},
	{roles: consumer, when: condition{"group.protocol": "consumer"},
		forced: config.Settings{clients.Assignors: "", "consumer.session.timeout.ms": "", "consumer.heartbeat.interval.ms": ""}},
	{roles: producer, when: condition{"client.id": "kafka-producer-.*", "transactional.id": "", "reconnect.backoff.max.ms": "10000"},
		limit: newLimit(resendGuarantees, "this looks like a channel of SmallRye, which can send a record again after the producer has failed it")},
	{roles: producer, when: condition{"client.id": "connector-producer-.*"}, pattern: "source-connector", defaults: connectDefaults},
	{roles: producer, when: condition{"client.id": "connector-producer-.*", "transactional.id": isSet},
		defaults: config.Settings{ExactlyOnceSourceKey: "enabled"}, forced: config.Settings{clients.TransactionalID: ""}},
}
