package site

import (
	"os"
	"strings"
	"testing"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/internal/playground"
)

const sampleLesson = `# 7. Sample

[Try this lesson in the playground](http://127.0.0.1:8090/#lesson=07-sample), after ~make playground~.

See [lesson 2](02-acks.md), [the checker](../checker.md) and [Kafka](https://kafka.apache.org/).

## Predict

## Run

~~~console
$ txnsim run produce --seed 3 \
    --set producer.acks=1 --out acks
VIOLATED no-loss
$ txnsim run produce --set kafka.extension=draft
~~~
![A picture](pictures/acks.svg)

## Repair

~~~console
$ txnsim replay acks/*.yaml --set producer.acks=all
$ txnsim run failures/acks-one-failover --fixed --runs 50
~~~
`

func TestParseLessonConvertsCommandsAndLinks(t *testing.T) {
	l, err := parseLesson("07-sample", strings.ReplaceAll(sampleLesson, "~", "`"))
	if err != nil {
		t.Fatal(err)
	}
	expectedFailure := playground.NewRun(txnsim.Builtin("produce").With(txnsim.Settings{"producer.acks": "1"})).EncodeLink()
	if l.Failure.Link != expectedFailure || l.Failure.Search.Seed != 3 {
		t.Errorf("expected a search of produce with acks=1 and seed 3, got %+v", l.Failure)
	}
	expectedRepair := playground.NewRun(txnsim.Builtin("failures/acks-one-failover").Fixed()).EncodeLink()
	if l.Repair.Link != expectedRepair || l.Repair.Search.RunLimit != 50 {
		t.Errorf("expected 50 runs of the fixed scenario, got %+v", l.Repair)
	}
	if replay := l.Stages[2].Blocks[1].Command; replay.Edit.Settings["producer.acks"] != "all" {
		t.Errorf("expected an edit to acks=all, got %+v", replay)
	}
	var html strings.Builder
	for _, s := range l.Stages {
		for _, b := range s.Blocks {
			html.WriteString(b.HTML)
		}
	}
	for text, isExpected := range map[string]bool{
		`<a href="#lesson=02-acks">`: true, `<a href="https://kafka.apache.org/">`: true, "kafka.extension=draft": true,
		`href="../checker.md"`: false, "VIOLATED": false, "<img": false, "make playground": false,
	} {
		if strings.Contains(html.String(), text) != isExpected {
			t.Errorf("expected the presence of %q to be %t in:\n%s", text, isExpected, &html)
		}
	}
}

func TestEveryLessonHasItsStages(t *testing.T) {
	c, err := buildCatalog(os.DirFS("../../../docs/lessons"))
	if err != nil {
		t.Fatal(err)
	}
	if len(c.Lessons) == 0 {
		t.Fatal("expected lessons in docs/lessons")
	}
	for _, l := range c.Lessons {
		for _, s := range l.Stages {
			if len(s.Blocks) == 1 && s.Blocks[0].HTML == "" {
				t.Errorf("lesson %s: stage %s is empty; expected the headings Predict, Run and Repair", l.Name, s.Title)
			}
		}
		if l.Failure != nil && l.Repair == nil {
			t.Errorf("lesson %s: expected a txnsim run command under Repair", l.Name)
		}
	}
}
