package conformance

import (
	"fmt"
	"strings"
	"sync/atomic"

	"pgregory.net/rapid"
)

// Every sequence starts with two partitions, two transactional producers and an idempotent one. p2
// is a second instance of p that is not yet initialised.
const sequencePrologue = `topic t replicas=1/2
init p
init q
init i idempotent
producer p2 id=p
`

// NewSequenceGenerator generates fault-free scripts of transactions, idempotent appends
// and offset commits. Most steps are what a correct client would send, so
// that the stale epochs, wrong sequence numbers and late requests among them
// reach deep states.
func NewSequenceGenerator(target Target) *rapid.Generator[Script] {
	// Nested slices generate long scripts that rapid can still shrink to one step.
	bursts := rapid.SliceOfN(rapid.SliceOfN(rapid.Custom(drawStep), 1, 12), 1, 10)
	return rapid.Custom(func(t *rapid.T) Script {
		var steps []string
		add := func(text string) {
			for line := range strings.Lines(text) {
				line = strings.ReplaceAll(line, "$", fmt.Sprintf("v%d", len(steps)))
				steps = append(steps, expandShorthand(strings.Fields(line), target.Protocol)...)
			}
		}
		add(sequencePrologue)
		hasHeldRequest, secondInstanceStarted := false, false
		for _, burst := range bursts.Draw(t, "steps") {
			for _, template := range burst {
				if template == "release late" && !hasHeldRequest {
					continue
				}
				if !secondInstanceStarted && strings.Contains(template, " p2") {
					add("init p2\ninit p2") // the first may only abort p's transaction
					secondInstanceStarted = true
				}
				hasHeldRequest = hasHeldRequest || strings.HasPrefix(template, "hold")
				add(template)
			}
		}
		add("read t/0\nread t/1\nread t/0 uncommitted\nproducers t/0\nproducers t/1\ntxn p\ntxn q\noffset-fetch g t/0")
		return Script{Name: "sequence", Steps: steps}
	})
}

// GenerateSuite returns the first n distinct sequences from seeds 0, 1, 2 and so on.
func GenerateSuite(target Target, n int) Suite {
	suite, sequences, seen := Suite{Name: Generated}, NewSequenceGenerator(target), map[string]bool{}
	for seed := 0; len(suite.Scripts) < n; seed++ {
		script := sequences.Example(seed)
		if text := strings.Join(script.Steps, "\n"); !seen[text] {
			seen[text] = true
			script.Name = fmt.Sprintf("sequence-%d", seed)
			suite.Scripts = append(suite.Scripts, script)
		}
	}
	return suite
}

// stepTemplates are the templates of steps, repeated to weight them. A placeholder in
// capitals is drawn from choices; $ becomes a value that no other step has.
var stepTemplates = []string{
	"send P T VALUES", "send P T VALUES", "send P T VALUES", "send P T VALUES", "send P T VALUES",
	"END P", "END P", "END P", "END P EPOCH",
	"produce i T VALUES", "produce i T VALUES SEQ", "produce i T VALUES SEQ", "produce i T VALUES EPOCH SEQ",
	"produce P T VALUES", "produce P T VALUES SEQ", "produce P T VALUES EPOCH SEQ", "produce - T VALUES",
	"init P", "init P bump", "init P bump EPOCH", "END P pid=i",
	"add P T EPOCH", "verify P T", "verify P T EPOCH",
	"send-offsets P g t/0 OFFSET", "send-offsets P g t/0 OFFSET", "txn-offset-commit P g t/0 OFFSET EPOCH",
	"offset-commit g t/0 OFFSET", "offset-fetch g t/0", "offset-fetch g t/0 unstable",
	"hold late END P", "hold late produce P T VALUES", "hold late produce i T VALUES",
	"release late", "release late", "release late",
	"read T", "read T from=OFFSET", "offsets T", "producers T", "txn P",
}

var choices = []struct {
	placeholder string
	values      []string
}{
	{"VALUES", []string{"$", "$", "$a $b"}},
	{"EPOCH", []string{"epoch=-1", "epoch=-1", "epoch=+1", "epoch=-2"}},
	{"SEQ", []string{"seq=+0", "seq=-1", "seq=0", "seq=+1", "seq=-2", "seq=-6"}},
	{"OFFSET", []string{"1", "2", "3", "4", "5", "6", "7"}},
	{"END", []string{"commit", "abort"}},
	{"P", []string{"p", "p", "p", "p", "p", "p", "p", "p", "q", "q", "q", "p2"}},
	{"T", []string{"t/0", "t/0", "t/1"}},
}

func drawStep(t *rapid.T) string {
	template := drawUniformChoice(t, stepTemplates)
	for _, choice := range choices {
		if before, after, ok := strings.Cut(template, choice.placeholder); ok {
			template = before + drawUniformChoice(t, choice.values) + after
		}
	}
	return template
}

// drawUniformChoice builds its index from random bits, because rapid's integers are biased toward
// small values. It still shrinks toward the first choice.
func drawUniformChoice(t *rapid.T, from []string) string {
	index := 0
	for span := 1; span < 4*len(from); span *= 2 {
		if rapid.Bool().Draw(t, "bit") {
			index += span
		}
	}
	return from[index%len(from)]
}

// Compare runs generated sequences on two clusters and fails t with a shrunk sequence on which
// their responses differ. oracle and subject may each return a new cluster or the same one every
// time. rapid's flags set the number of sequences and the time spent shrinking.
func Compare(t rapid.TB, target Target, oracle, subject func() Cluster) {
	t.Helper()
	sequences := NewSequenceGenerator(target)
	rapid.Check(t, func(rt *rapid.T) {
		script := sequences.Draw(rt, "sequence")
		script.Name = fmt.Sprintf("compared-%d", comparisonCount.Add(1))
		expected, err := RunScript(oracle(), target, script)
		if err == nil {
			expected.Name = script.Name + "-again" // both arguments may be the same cluster
			err = Replay(subject(), target, expected)
		}
		if err != nil {
			// rapid shrinks only while the failure message is unchanged.
			rt.Log(err)
			rt.Fatal("the clusters' responses differ")
		}
	})
}

// comparisonCount keeps script names unique on a cluster that serves many comparisons.
var comparisonCount atomic.Int64
