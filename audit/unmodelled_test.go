package audit_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/audit"
	"github.com/txnsim/txnsim/model/config"
)

func TestUnmodelledDataLossIsUndecided(t *testing.T) {
	const (
		topic      = "topic.properties\nreplication.factor=3\n"
		server     = "server.properties\n" + durableCluster
		consumer   = "consumer.properties\n" + committedConsumer
		commitAcks = server + "offsets.commit.required.acks="
	)
	for name, c := range map[string]struct {
		files     []string
		version   string
		guarantee txnsim.Guarantee
		// expectedCause is empty if the expected verdict is ok.
		expectedCause string
	}{
		"compaction is modelled":         {files: []string{topic + "cleanup.policy=compact,delete"}, guarantee: loss},
		"a size limit and order":         {files: []string{topic + "retention.bytes=1024"}, guarantee: order},
		"a size limit on the broker":     {files: []string{server + "log.retention.bytes=1024"}, guarantee: loss, expectedCause: "server.properties:4: log.retention.bytes"},
		"the topic overrides the broker": {files: []string{server + "log.retention.bytes=1024", topic + "retention.bytes=-1"}, guarantee: loss},
		"a size limit":                   {files: []string{topic + "retention.bytes=1024"}, guarantee: loss, expectedCause: "topic.properties:2: retention.bytes"},
		"an unresolved size limit":       {files: []string{topic + "retention.bytes=${LIMIT}"}, guarantee: loss, expectedCause: "topic.properties:2: retention.bytes"},
		"no size limit":                  {files: []string{topic + "retention.bytes=-1"}, guarantee: loss},
		"commit acks=1":                  {files: []string{commitAcks + "1", consumer}, version: "3.9", guarantee: linearizable, expectedCause: "server.properties:4: offsets.commit.required.acks"},
		"commit acks=-1":                 {files: []string{commitAcks + "-1", consumer}, version: "3.9", guarantee: linearizable},
		"commit acks=1 after 4.0":        {files: []string{commitAcks + "1", consumer}, version: "4.4", guarantee: linearizable},
		"commit acks=1 with no group":    {files: []string{commitAcks + "1"}, version: "3.9", guarantee: loss},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			options := audit.Options{Runs: 2, Accept: listAllDefects(), Expect: []txnsim.Guarantee{c.guarantee}, Set: txnsim.Settings{"faults": "none"}}
			if c.version != "" {
				options.Set["kafka.version"] = c.version
			}
			r := runAudit(t, options, c.files...)
			expected := txnsim.OK
			if c.expectedCause != "" {
				expected = txnsim.Unknown
			}
			hasCause := slices.ContainsFunc(r.Doubts, func(reason string) bool { return strings.Contains(reason, c.expectedCause) })
			if r.Verdict != expected || hasCause != (expected == txnsim.Unknown) {
				t.Errorf("verdict = %s with the reasons %q, expected %s with %q", r.Verdict, r.Doubts, expected, c.expectedCause)
			}
		})
	}
}

func TestFranzGoOffsetResetIsUndecidedUnlessDisabled(t *testing.T) {
	const processor = "app.properties\ntransactional.id=x\ngroup.id=g\nisolation.level=read_committed\nenable.auto.commit=false\n"
	for name, c := range map[string]struct {
		file, client, resetOverride string
		guarantee                   txnsim.Guarantee
		expected                    txnsim.Verdict
	}{
		"default":           {file: processor, client: "franz-go", guarantee: duplicates, expected: txnsim.Unknown},
		"earliest and loss": {file: processor, client: "franz-go", guarantee: loss, expected: txnsim.OK},
		"latest and loss":   {file: processor + "auto.offset.reset=latest", client: "franz-go", guarantee: loss, expected: txnsim.Unknown},
		"none in the file":  {file: processor + "auto.offset.reset=none", client: "franz-go", guarantee: duplicates, expected: txnsim.OK},
		"none from --set":   {file: processor, client: "franz-go", resetOverride: "none", guarantee: duplicates, expected: txnsim.OK},
		"java":              {file: processor + "auto.offset.reset=earliest", client: "java", guarantee: duplicates, expected: txnsim.OK},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			options := audit.Options{Runs: 2, Client: c.client, Accept: listAllDefects(), Expect: []txnsim.Guarantee{c.guarantee}, Set: txnsim.Settings{"faults": "none"}}
			if c.resetOverride != "" {
				options.Set["consumer.auto.offset.reset"] = c.resetOverride
			}
			r := runAudit(t, options, c.file)
			hasCause := slices.ContainsFunc(r.Doubts, func(reason string) bool { return strings.Contains(reason, "kgo.NoResetOffset") })
			if r.Verdict != c.expected || hasCause != (c.expected == txnsim.Unknown) {
				t.Errorf("verdict = %s with the reasons %q, expected %s", r.Verdict, r.Doubts, c.expected)
			}
		})
	}
}

func listAllDefects() []string {
	var names []string
	for _, defect := range config.Defects() {
		names = append(names, defect.Name)
	}
	return names
}

func TestCompactionLimitsNoLossToLatestValues(t *testing.T) {
	options := audit.Options{Runs: 2, Accept: listAllDefects(), Expect: []txnsim.Guarantee{txnsim.NoLoss}, Set: txnsim.Settings{"faults": "none"}}
	r := runAudit(t, options, "server.properties\n"+durableCluster+"log.cleanup.policy=compact")
	const expected = "server.properties:4: compaction can remove"
	if !slices.ContainsFunc(r.Notes, func(warning string) bool { return strings.Contains(warning, expected) }) {
		t.Errorf("warnings = %q, expected one with %q", r.Notes, expected)
	}
}
