package source

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
)

// matchTarget is the part of a file that a signature's pattern is matched against.
type matchTarget uint8

const (
	// fileName is the base name of the file, in lower case.
	fileName matchTarget = iota
	// textLine is each line that is not a comment. It is matched before parsing, which may fail on these formats.
	textLine
	// anyKey is each key, normalized by splitWords and joined with dots, followed by "=" and its value in lower case.
	anyKey
	// keyBesideKafka is anyKey in a file or service that mentions Kafka.
	keyBesideKafka
	// keyInKafkaSection is anyKey, where the text before the match is the prefix of Kafka's keys.
	keyInKafkaSection
)

// signature identifies a format that the audit does not parse, or a framework whose defaults it does not model.
type signature struct {
	name    string
	target  matchTarget
	pattern *regexp.Regexp
}

func newSignature(name string, target matchTarget, pattern string) signature {
	return signature{name, target, regexp.MustCompile(pattern)}
}

const otherHelmValues = "Helm values for a chart other than Bitnami's Kafka"

var helmValuesName = regexp.MustCompile(`(?i)(^|[._-])values([._-].*)?\.ya?ml$`)

// signatures is in order of precedence for any one file name, line or key.
var signatures = []signature{
	newSignature("Terraform in JSON, or HCL other than Terraform", fileName, `\.(tf|tfvars)\.json$|\.(tfstate|hcl)$`),
	newSignature("source code", fileName, `\.(java|kt|scala|groovy|go|[cm]?js|ts|py|cs|rb|rs|php|exs?|c|cc|cpp|sql)$`),
	newSignature("XML", fileName, `\.xml$`),

	newSignature("Terraform without a kafka_topic resource", textLine, `^\s*(resource|provider|module|variable|data)(\s+"[\w-]+")+\s*\{`),
	newSignature("a Helm template", textLine, `\{\{-?[^}]*\s\.(Values|Release|Chart)\b|\{\{\.Values\b`),
	newSignature("MirrorMaker", textLine, `^\s*[\w-]+->[\w-]+\.[\w.]+\s*[=:]`),
	newSignature("Akka or Pekko (HOCON)", textLine, `^\s*(akka|pekko)(\.kafka[\w.-]*)?\s*\{`),
	newSignature("a file of nested blocks (HOCON, HCL or Logstash)", textLine, `^\s*[\w."-]+\s*\{\s*$`),

	newSignature("the start-offset of a binding of Spring Cloud Stream's Kafka Streams binder", anyKey, `^spring\.cloud\.stream\.kafka\.streams\..*\.start\.offset=latest`),
	newSignature("Spring's retry topics (spring.kafka.retry.topic)", anyKey, `^spring\.kafka\.retry\.topic\.enabled=(true|on|yes|1|.*\$.*)$`),
	newSignature("ksqlDB", keyBesideKafka, `^ksql\.(bootstrap|streams|service|ksql)\.`),
	newSignature("Kafka Streams under an application's own prefix", keyInKafkaSection, `\b(streams\.)?(application\.id|processing\.guarantee)=`),
	newSignature("Kafka Streams under an application's own prefix", anyKey, `\bprocessing\.guarantee=(exactly_once|at_least_once)|\b(default\.(key|value)\.serde|num\.stream\.threads)=`),
	newSignature("MirrorMaker", anyKey, `\b((source|target)\.cluster\.(alias|bootstrap\.servers)|replication\.policy\.class)=|=org\.apache\.kafka\.connect\.mirror\.`),
	newSignature("MirrorMaker", keyBesideKafka, `^clusters=[\w-]+\s*,`),
	newSignature("Kafka Connect or Debezium Server, in a form other than a worker's or a connector's", anyKey, `\b(connector\.class|(offset|config|status)\.storage\.(topic|file\.filename))=|^connect\.bootstrap\.servers=|^debezium\.(source|sink)\.`),
	newSignature("Kafka Connect or Debezium Server, in a form other than a worker's or a connector's", keyInKafkaSection, `\b((key|value|header)\.converter|tasks\.max)=`),
	newSignature("Flink outside a table's options", keyBesideKafka, `^(flink|job\.?manager|task\.?manager|execution\.checkpointing)\.|\b(sink\.delivery\.guarantee|scan\.startup\.mode)=|^connector=(upsert-)?kafka$`),
	newSignature("Spark", keyBesideKafka, `^spark\.|\b(starting\.offsets|fail\.on\.data\.loss)=`),
	newSignature("Apache Camel", anyKey, `^camel\.(component|kamelet)\.kafka\.`),
	newSignature("Akka or Pekko (HOCON)", anyKey, `^(akka|pekko)\.kafka\.`),
	newSignature("Elastic Beats", anyKey, `^output\.kafka\.hosts=`),
	newSignature(otherHelmValues, keyBesideKafka, `^((kafka|controller|broker)\.)?(replica\.count=|image\.(repository|pull\.policy)=|configuration\.overrides\.|extra\.env\.vars\.)`),
	newSignature("KafkaJS's own options (--client kafkajs takes Kafka's keys)", keyInKafkaSection, `\bkafkajs\b|\bkafka\.js\.|\b(allow\.auto\.topic\.creation|from\.beginning|max\.wait\.time\.in\.ms|initial\.retry\.time)=`),
	newSignature("kafka-go's own options (--client kafka-go takes Kafka's keys)", keyInKafkaSection, `\bkafka\.go\.|\bsegmentio\b|\brequired\.acks=(kafka\.)?require(none|one|all)$|\bstart\.offset=(kafka\.)?(first|last)offset$|\b(write\.backoff\.m(in|ax)|read\.lag\.interval)=`),
	newSignature("kafka-python or aiokafka", keyInKafkaSection, `\baiokafka\b|\bkafka\.python\.|\b(api\.version\.auto\.timeout\.ms|sasl\.plain\.username|ssl\.cafile)=`),
}

// Unsupported is a format or a framework that the audit does not read.
type Unsupported struct {
	Name     string
	Location Location
}

func (f *Unsupported) Error() string {
	return fmt.Sprintf("%v: this is %s, whose settings and defaults the audit does not read: "+
		"instead of this file, give the start-up log, or the effective settings under Kafka's keys in a properties file or with --set", f.Location, f.Name)
}

var (
	commentLine  = regexp.MustCompile(`^\s*(#|!|//|;)`)
	blockScalar  = regexp.MustCompile(`[:-]\s+[|>][+-]?\d?\s*$`)
	kafkaMention = regexp.MustCompile(`(?i)kafka|bootstrap[._-]?servers`)
)

// matchText returns the *Unsupported that the file's name or text identifies, or nil.
func matchText(name, text string) *Unsupported {
	lineNumber := 0
	scalarIndent := -1
	isContinuation := false
	for line := range strings.SplitSeq(text, "\n") {
		lineNumber++
		// A YAML block scalar or a continued property is a value, and may be in any syntax.
		indent := len(line) - len(strings.TrimLeft(line, " "))
		isValue := isContinuation || scalarIndent >= 0 && (indent > scalarIndent || strings.TrimSpace(line) == "")
		isContinuation = strings.HasSuffix(line, `\`)
		if isValue || commentLine.MatchString(line) {
			continue
		}
		scalarIndent = -1
		if blockScalar.MatchString(line) {
			scalarIndent = indent
		}
		for _, s := range signatures {
			if s.target == textLine && s.pattern.MatchString(line) {
				return &Unsupported{s.name, Location{name, lineNumber}}
			}
		}
	}
	for _, s := range signatures {
		if s.target == fileName && s.pattern.MatchString(strings.ToLower(filepath.Base(name))) {
			return &Unsupported{s.name, Location{name, 1}}
		}
	}
	return nil
}

// matchKeys returns the framework that the unhandled keys of one file, service or resource identify, or nil.
func (r *reader) matchKeys(index *keyIndex) *Unsupported {
	for _, key := range index.keys {
		if key.isKafkaKey || r.handledEntries[key.getID()] {
			continue
		}
		name := strings.Join(key.words[key.outerWordCount:], ".")
		assignment := formatSignatureText(key.words[key.outerWordCount:], key.value)
		for _, s := range signatures {
			if s.target < anyKey || s.target == keyBesideKafka && !index.mentionsKafka {
				continue
			}
			match := s.pattern.FindStringIndex(assignment)
			if match == nil {
				continue
			}
			if s.target != keyInKafkaSection {
				return &Unsupported{s.name, key.Location}
			}
			prefix := splitWords(assignment[:match[0]])
			isInKafkaSection := kafkaMention.MatchString(name) || index.sections[getSection(prefix)]
			if match[0] < len(name) && isInKafkaSection {
				return &Unsupported{s.name, key.Location}
			}
		}
	}
	return nil
}
