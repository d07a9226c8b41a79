package audit_test

import (
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/audit"
)

func newReplacer(pattern, with string) func(name, text string) string {
	return func(_, text string) string { return regexp.MustCompile(pattern).ReplaceAllString(text, with) }
}

func isNested(name string) bool { return regexp.MustCompile(`\.(ya?ml|json)$`).MatchString(name) }

// variants are transformations of a file that must not change its settings.
var variants = map[string]func(name, text string) string{
	"CRLF": newReplacer(`\n`, "\r\n"),
	"BOM":  newReplacer(`^`, "\ufeff"),
	"UTF-16": func(_, text string) string {
		wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		return wide
	},
	"comment lines":     newReplacer(`([^\\])\n`, "$1\n\n# acks=0\n"),
	"trailing comments": newReplacer(`(?m)([=:] ?\w+)$`, "$1  # as agreed"),
	"trailing space":    newReplacer(`(?m)([^\\\n])$`, "$1 \t"),
	"no last newline":   newReplacer(`\n$`, ""),
	"key: value":        newReplacer(`(?m)^([\w.-]+)=`, "$1: "),
	"key = value":       newReplacer(`(?m)^([\w.-]+)=`, "$1 = "),
	"quoted numbers":    newReplacer(`(?m)^([^-\n][^\n]*(?:=|: ))(-?[\d.]+)$`, `$1"$2"`),
	"acks=-1":           newReplacer(`(?i)(acks[=:] ?)all`, "${1}-1"),
	"upper-case values": func(_, text string) string {
		upper := regexp.MustCompile(`(?m)[=:] ?[a-z_]+$`).ReplaceAllStringFunc(text, strings.ToUpper)
		return strings.ReplaceAll(upper, "name: ORDERS", "name: orders") // a topic's name has case
	},
	"unrelated settings": func(name, text string) string {
		switch {
		case filepath.Ext(name) == ".json":
			return strings.Replace(text, "{", `{"Smtp": {"Retries": 0},`, 1)
		case isNested(name):
			return text + "smtp:\n  retries: 0\n  batch.size: many\n"
		}
		return "smtp.retries=0\ndebug=true\nport=8080\nRETRIES_OF_SMTP=0\n" + text
	},
}

// summarizeInputs returns the fields of r that determine the search.
func summarizeInputs(r *audit.Report) map[string]string {
	o := map[string]string{"client": r.Client, "apps": fmt.Sprint(r.Apps), "notes": fmt.Sprint(len(r.Notes)), "not modelled": fmt.Sprint(r.NotModelled)}
	for key, s := range r.Settings {
		o[key] = s.Value + " " + string(s.Status)
	}
	return o
}

func TestFileVariantsParseIdentically(t *testing.T) {
	for _, c := range configurations {
		expected := summarizeInputs(loadAudit(t, c.listPaths(), c.options).Describe())
		for name, transform := range variants {
			t.Run(c.formatName()+"/"+name, func(t *testing.T) {
				files := c.listPaths()
				dir := t.TempDir()
				for i, file := range files {
					files[i] = writeFile(t, dir, filepath.Base(file), transform(file, readFile(t, file)))
				}
				actual := summarizeInputs(loadAudit(t, files, c.options).Describe())
				if !maps.Equal(actual, expected) {
					maps.DeleteFunc(actual, func(key, value string) bool { return expected[key] == value })
					t.Errorf("these settings differ from those of the original files: %v", actual)
				}
			})
		}
	}
}

// writeFiles changes to a new directory, writes files given as "name\ntext" there, and returns their names. It omits one named "beside NAME".
func writeFiles(t *testing.T, files ...string) (names []string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for _, file := range files {
		name, body, _ := strings.Cut(file, "\n")
		name, isAuxiliary := strings.CutPrefix(name, "beside ")
		writeFile(t, ".", name, body)
		if !isAuxiliary {
			names = append(names, name)
		}
	}
	return names
}

// describeFiles loads the result of writeFiles, and returns the description with a line "key=value@source" for each setting.
func describeFiles(t *testing.T, o audit.Options, files ...string) (text string, err error) {
	t.Helper()
	a, err := audit.Load(writeFiles(t, files...), o)
	if err != nil {
		return "", err
	}
	r := a.Describe()
	text = strings.Join(strings.Fields(r.String()), " ")
	for key, s := range r.Settings {
		text += fmt.Sprintf("\n%s=%s@%s", key, s.Value, s.Source)
	}
	return text, nil
}

func TestLoadParsesSettings(t *testing.T) {
	const yml, props = "application.yml\n", "application.properties\n"
	for name, c := range map[string]struct {
		options  audit.Options
		files    []string
		expected []string
	}{
		"assumptions": {files: []string{"p.properties\nacks=1"}, expected: []string{
			"No broker or topic settings are given", "kafka.version=4.4.0@assumed", "topic.min.insync.replicas=2@assumed",
			"producer.enable.idempotence=false@default", "p.properties:1: acks=1 silently switches idempotence off",
		}},
		"the client's requests in flight": {files: []string{"p.properties\nacks=all"}, expected: []string{"per.connection=5@default"}},
		"a broker's own defaults":         {files: []string{"server.properties\nnode.id=1"}, expected: []string{"topic.min.insync.replicas=1@default", "topic.replication.factor=3@assumed", "created automatically has one replica"}},
		"the last line overrides":         {files: []string{"p.properties\nacks=1\n\nacks=0"}, expected: []string{"producer.acks=0@p.properties:3"}},
		"--set overrides the files":       {options: audit.Options{Set: txnsim.Settings{"producer.acks": "-1"}}, files: []string{"p.properties\nacks=${ACKS}"}, expected: []string{"producer.acks=all@--set"}},
		"one file for everything": {files: []string{"kafka.properties\nacks=0\nreplication.factor=2\nmin.insync.replicas=1\ngroup.id=g\nrequest.timeout.ms=900"}, expected: []string{
			"Pattern: consume", "topic.min.insync.replicas=1@kafka.properties:3", "consumer.request.timeout.ms=900@", "producer.request.timeout.ms=900@",
		}},
		"prefixes":                {files: []string{"worker.properties\nproducer.override.acks=1\napp.kafka.consumer.max.poll.records=7\nhttp.retries=0"}, expected: []string{"producer.acks=1@", "max.poll.records=7@", "producer.retries=2147483647@default"}},
		"a key in the wrong file": {files: []string{"producer.properties\nacks=all\nmin.insync.replicas=2", "server.properties\nnode.id=1"}, expected: []string{"topic.min.insync.replicas=1@default", "producer.properties:2: min.insync.replicas is a setting of a topic"}},
		"a key in the wrong file, with no broker file": {files: []string{"producer.properties\nacks=all\nmin.insync.replicas=1"}, expected: []string{"topic.min.insync.replicas=1@assumed", "has no effect in this file"}},
		"an application's own log.dir":                 {files: []string{"app.properties\nacks=all\nlog.dir=/var/log\nnode.id=7"}, expected: []string{"topic.min.insync.replicas=2@assumed"}},
		"a client's key in a broker's file":            {files: []string{"kafka.properties\nnode.id=1\nsecurity.protocol=SSL"}, expected: []string{"Pattern: produce"}},
		"misspelt keys": {files: []string{"p.properties\nacks=all\nenable.idempotance=true\nenable_auto_commit=false\nlinger=5\ndelivery.timeout=9\nakcs=1"}, expected: []string{
			"p.properties:2: enable.idempotance is not a Kafka setting, and has no effect. Did you mean enable.idempotence?", "mean enable.auto.commit?", "mean delivery.timeout.ms?", "mean acks?",
		}},
		"valid but not modelled":               {files: []string{"p.properties\nacks=all\npartitioner.class=x\nown.key=1"}, expected: []string{"Not modelled: partitioner.class"}},
		"old keys":                             {files: []string{"p.properties\nproducer.type=sync\nrequest.required.acks=1"}, expected: []string{"producer.acks=1@p.properties:2", "Write acks", "ignores producer.type: send is", "producer.retries=3@default"}},
		"a key overrides its obsolete synonym": {files: []string{"p.properties\nkey.serializer=x\nacks=all\nrequest.required.acks=1"}, expected: []string{"producer.acks=all@p.properties:2"}},
		"retention's units":                    {files: []string{"server.properties\nlog.retention.minutes=2\nlog.retention.hours=1"}, expected: []string{"topic.retention.ms=120000@server.properties:1"}},
		"an infinite timeout":                  {files: []string{"c.properties\nmax.poll.interval.ms=2147483647"}, expected: []string{"10 minutes, to keep runs short: consumer.max.poll.interval.ms.", "interval.ms=2147483647@"}},
		"librdkafka's transactions": {files: []string{"p.conf\ntransactional.id=a\nsasl.mechanisms=PLAIN\ntransaction.timeout.ms=10000"}, expected: []string{
			"Client: librdkafka", "enable.idempotence=true@", "delivery.timeout.ms=10000@", "per.connection=5@",
		}},
		"a pattern that needs transactions":            {options: audit.Options{Client: "librdkafka", App: "transactions"}, files: []string{"p.conf\nlinger.ms=1"}, expected: []string{"enable.idempotence=true@default"}},
		"librdkafka's legacy key":                      {files: []string{"c.conf\nauto.commit.enable=false\nenable.auto.offset.store=0"}, expected: []string{"enable.auto.commit=true@default", "ignores auto.commit.enable", "offset.store=false@c.conf:2"}},
		"the client's defaults apply only to its role": {options: audit.Options{Client: "sarama"}, files: []string{"c.properties\ngroup.id=g\nbootstrap.servers=k"}, expected: []string{"producer.acks=all@assumed", "session.timeout.ms=10000@default"}},

		"Spring's units": {files: []string{yml + "spring.kafka:\n  consumer:\n    AUTO_COMMIT_INTERVAL: 1m\n    enableAutoCommit: on\n    fetch-min-size: 1KB"}, expected: []string{"interval.ms=60000@application.yml:3", "app.commit=auto@", "fetch.min.bytes=1024@"}},
		"Spring's maps":  {files: []string{props + "spring.kafka.producer.properties[acks]=0\nspring.kafka.producer.acks=1\nspring.kafka.properties.retries=9\nspring.kafka.producer.retries=2"}, expected: []string{"producer.acks=0@", "producer.retries=2@"}},
		"Spring's missing fields": {files: []string{yml + "spring.kafka.producer:\n  enable-idempotence: false\n  ack: 1\nspring.kafka.consumr.group-id: g"}, expected: []string{
			"enable.idempotence=true@default", "Write spring.kafka.producer.properties.enable.idempotence", "Did you mean acks?", "Did you mean spring.kafka.consumer?",
		}},
		"an application's own keys": {files: []string{yml + "spring.application.name: a\napp.kafka.producer.acks: ${ACKS:-1}"}, expected: []string{"Client: spring", "producer.acks=all@application.yml:2"}},
		"surrogates in JSON":        {files: []string{"a.json\n{\"name\": \"\\ud83d\\ude00\", \"acks\": 1}"}, expected: []string{"producer.acks=1@a.json:1"}},
		"comments in JSON":          {files: []string{"a.json\n{ // ours\n\"url\": \"a://b\", \"acks\": 1}"}, expected: []string{"producer.acks=1@a.json:2"}},
		"placeholders":              {files: []string{props + "a.b=${C:${D:0}}\nspring.kafka.producer.acks=${a.b}\nspring.kafka.producer.retries=${RETRIES:${NONE}}", ".env\nRETRIES=4"}, expected: []string{"producer.acks=0@", "producer.retries=4@"}},
		"documents of properties":   {files: []string{props + "spring.kafka.producer.acks=0\n#---\nspring.config.activate.on-profile=!dev\nspring.kafka.producer.acks=1\n#---\nspring.profiles=dev\nspring.kafka.producer.acks=all"}, expected: []string{"producer.acks=1@application.properties:4", `profile "dev" are ignored`}},
		"a profile's file":          {files: []string{"application-prod.yml\nspring.kafka.producer.acks: 1", props + "spring.kafka.producer.acks=0\nspring.profiles.active=dev"}, expected: []string{"producer.acks=1@application-prod.yml:1"}},
		"profile groups":            {files: []string{yml + "spring.profiles: {active: [live], group.live: [db, mq]}\n---\nspring.config.activate.on-profile: mq & (eu | db)\nspring.kafka.producer.acks: 1"}, expected: []string{"producer.acks=1@"}},
		"variables override files":  {files: []string{"a.env\nSPRING_KAFKA_CONSUMER_AUTOOFFSETRESET=earliest", yml + "spring.kafka.consumer.auto-offset-reset: latest"}, expected: []string{"reset=earliest@a.env:1"}},
		"Compose's other files": {files: []string{
			"compose.yml\nservices:\n  k:\n    image: bitnami/kafka:${TAG}\n    env_file: [kafka.vars]\n    deploy: {replicas: 2}\n    environment:\n      - KAFKA_CFG_MIN_INSYNC_REPLICAS=2",
			"beside .env\nTAG=3.7.1", "beside kafka.vars\nKAFKA_CFG_NODE_ID=1\nKAFKA_CFG_MIN_INSYNC_REPLICAS=1\nKAFKA_CFG_OFFSETS_TOPIC_REPLICATION_FACTOR=2",
		}, expected: []string{"kafka.version=3.7.1@compose.yml:3", "cluster.brokers=2@", "topic.min.insync.replicas=2@compose.yml:7", "replication.factor=2@kafka.vars:3"}},
		"kubectl's list, from a pipe": {files: []string{"63\napiVersion: v1\nkind: List\nitems:\n- apiVersion: kafka.strimzi.io/v1\n  kind: KafkaTopic\n  spec:\n    replicas: 2\nmetadata:\n  name: x"}, expected: []string{"topic.replication.factor=2@63:7"}},
	} {
		t.Run(name, func(t *testing.T) {
			text, err := describeFiles(t, c.options, c.files...)
			for _, expectedText := range c.expected {
				if !strings.Contains(text, expectedText) {
					t.Errorf("expected %q, got the error %v and:\n%.1500s", expectedText, err, text)
				}
			}
		})
	}
}

func TestLoadRejectsInvalidInput(t *testing.T) {
	const yml = "application.yml\n"
	sarama, franz := audit.Options{Client: "sarama"}, audit.Options{Client: "franz-go"}
	aliasBomb := "a.yml\na0: &a0 [x, x]\n"
	for i := range 40 {
		aliasBomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	for _, c := range []struct {
		expected string
		files    []string
		options  audit.Options
	}{
		{expected: "p.properties:2: acks: must be all with enable.idempotence=true", files: []string{"p.properties\nenable.idempotence=true\nacks=1"}},
		{expected: "p.properties:2: producer.enable.idempotence, which the files leave at its default: transactional.id requires idempotence", files: []string{"p.properties\ntransactional.id=a\nacks=1"}},
		{expected: "p.properties:1: max.in.flight.requests.per.connection: must be at most 5", files: []string{"p.properties\nmax.in.flight.requests.per.connection=6"}, options: audit.Options{Set: txnsim.Settings{"kafka.version": "4.0"}}},
		{expected: "c.properties:2: session.timeout.ms: the broker returns", files: []string{"c.properties\ngroup.id=g\nsession.timeout.ms=5000"}},
		{expected: "offsets.topic.replication.factor, which the files leave at its default", files: []string{"compose.yml\nservices: {k: {environment: {KAFKA_NODE_ID: 1}}}", "c.properties\ngroup.id=g"}},
		{expected: `p.properties:1: acks: bad value "al": did you mean all?`, files: []string{"p.properties\nacks=al"}},
		{expected: "does not start with auto commit and a manual ack-mode", files: []string{yml + "spring.kafka: {consumer.enable-auto-commit: true, listener.ack-mode: MANUAL}"}},
		{expected: "application.yml:1: ack-mode: did you mean record?", files: []string{yml + "spring.kafka.listener.ack-mode: records"}},
		{expected: "expected a duration", files: []string{yml + "spring.kafka.consumer.heartbeat-interval: 3 weeks"}},
		{expected: "librdkafka rejects a value below session.timeout.ms", files: []string{"c.conf\nenable.partition.eof=false\nmax.poll.interval.ms=10000"}},
		{expected: "Net.MaxOpenRequests", files: []string{"p.properties\nacks=all\nenable.idempotence=true"}, options: sarama},
		{expected: "kgo.DisableIdempotentWrite", files: []string{"p.properties\nacks=1"}, options: franz},

		{expected: "a.properties: the file has no Kafka settings", files: []string{"p.properties\nacks=1", "a.properties\nport=80"}},
		{expected: "the file has no Kafka settings", files: []string{"empty.yml\n"}},
		{expected: "the file has no Kafka settings", files: []string{yml + "spring.application.name: a"}},
		{expected: "Did you mean acks?", files: []string{"p.properties\nack=1"}},
		{expected: "--profile chooses", files: []string{yml + "spring.config.activate.on-profile: prod\nspring.kafka.producer.acks: 1"}},
		{expected: `no file mentions the profile "prd"`, files: []string{yml + "spring.kafka.producer.acks: 1"}, options: audit.Options{Profiles: []string{"prd"}}},
		{expected: "b.properties:1: acks differs from that at a.properties:1", files: []string{"a.properties\nacks=1", "b.properties\nacks=all"}},
		{expected: "differs from that at", files: []string{"application-a.yml\nspring.kafka.producer.acks: 1", "application-b.yml\nspring.kafka.producer.acks: 0"}},
		{expected: "application.yml:1: acks: ${ACKS} has no value", files: []string{yml + "spring.kafka.producer.acks: ${ACKS}"}},
		{expected: "cyclic placeholder reference", files: []string{yml + "a: ${b}${b}\nb: ${a}\nspring.kafka.producer.acks: ${a}"}},
		{expected: "a.yml:2: YAML is indented with spaces", files: []string{"a.yml\nkafka:\n\tacks: 1"}},
		{expected: "a.yml:2: this key is given twice", files: []string{"a.yml\nacks: 1\nacks: 0"}},
		{expected: "exceeds the limit", files: []string{aliasBomb}},
		{expected: "exceeds the limit", files: []string{"a.yml\na: &a {<<: *a}"}},
		{expected: "larger than the limit", files: []string{"p.properties\n" + strings.Repeat("#", 4<<20+1)}},
		{expected: "not text", files: []string{"p.jks\n\xfe\xed\x00\x02"}},
		{expected: "did you mean sarama?", files: []string{"p.properties\nacks=1"}, options: audit.Options{Client: "sarma"}},
		{expected: "did you mean consume?", files: []string{"p.properties\nacks=1"}, options: audit.Options{App: "consumer"}},
		{expected: "--set producer.ack: not a setting", files: []string{"p.properties\nacks=1"}, options: audit.Options{Set: txnsim.Settings{"producer.ack": "1"}}},
		{expected: "--set app.comit: not a parameter", files: []string{"p.properties\nacks=1"}, options: audit.Options{Set: txnsim.Settings{"app.comit": "1"}}},

		// Mistakes beside a secret.
		{expected: "p.properties:1: acks: bad value", files: []string{"p.properties\nacks=all,\\\npassword=" + secret}},
		{expected: "p.properties:2: expected key=value", files: []string{"p.properties\nacks=1\npassword=\\u" + secret}},
		{expected: "a.env:2: unterminated quoted value", files: []string{"a.env\nKAFKA_ACKS=1\nKAFKA_PASSWORD=\"" + secret}},
		{expected: "names no anchor", files: []string{"a.yml\nacks: 1\npassword: *" + secret}},
		{expected: "a.yml:2: ", files: []string{"a.yml\nacks: 1\npassword: a: " + secret}},
		{expected: "no Kafka settings", files: []string{"key.pem\n-----BEGIN KEY-----\n" + secret}},
	} {
		t.Run(c.expected, func(t *testing.T) {
			_, err := describeFiles(t, c.options, c.files...)
			if err == nil || !strings.Contains(err.Error(), c.expected) || strings.Contains(err.Error(), secret) {
				t.Errorf("error = %v, expected it to contain %q and no secret", err, c.expected)
			}
		})
	}
}

func FuzzLoad(f *testing.F) {
	for _, c := range configurations {
		path := c.listPaths()[0]
		f.Add(strings.TrimPrefix(filepath.Ext(path), "."), readFile(f, path))
	}
	for _, d := range deployments {
		path := filepath.Join("testdata", "deployed", strings.Fields(d.files)[0])
		f.Add(strings.TrimPrefix(filepath.Ext(path), "."), readFile(f, path))
	}
	f.Fuzz(func(t *testing.T, extension, text string) {
		if !regexp.MustCompile(`^[a-z]{1,10}$`).MatchString(extension) {
			return
		}
		a, err := audit.Load([]string{writeTempFile(t, "application."+extension, text)}, audit.Options{})
		if err == nil && a.Describe().Client == "" {
			t.Error("Load succeeded, and Report.Client is empty")
		}
	})
}
