package historyfile

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/txnsim/txnsim/checker"
)

var (
	acknowledgedSend = regexp.MustCompile(`\[:send (\S+) \[\S+ (\S+?)\]\]`)
	pollResult       = regexp.MustCompile(`\[:poll \{.*?\}\]`)
)

// expandEDNScript expands lines of "process type f value and more fields" into an
// invocation and its completion. The type "invoke" gives the first alone, and a
// type ending in "." the second.
func expandEDNScript(script string) string {
	var b strings.Builder
	for line := range strings.SplitSeq(script, ";") {
		words := strings.SplitN(strings.TrimSpace(line), " ", 4)
		process, typ, f, value := words[0], words[1], words[2], words[3]
		if !strings.HasSuffix(typ, ".") {
			invocationValue := pollResult.ReplaceAllString(acknowledgedSend.ReplaceAllString(value, "[:send $1 $2]"), "[:poll]")
			fmt.Fprintf(&b, "{:type :invoke, :process %s, :f :%s, :value %s}\n", process, f, invocationValue)
		}
		if typ != "invoke" {
			fmt.Fprintf(&b, "{:type :%s, :process %s, :f :%s, :value %s}\n", strings.TrimSuffix(typ, "."), process, f, value)
		}
	}
	return b.String()
}

// summarizeVerdict lists the kinds found, as "~kind" if tolerated, then "?guarantee" for each undecided.
func summarizeVerdict(h *checker.History) string {
	var found []string
	r := checker.CheckAll(h)
	for _, a := range r.Anomalies {
		if a.Guarantee == "" {
			a.Kind = "~" + a.Kind
		}
		found = append(found, string(a.Kind))
	}
	for _, g := range r.Undecided {
		found = append(found, "?"+string(g))
	}
	return strings.Join(slices.Compact(found), " ")
}

const (
	three   = "9 ok send [[:send 0 [0 1]] [:send 0 [1 2]] [:send 0 [2 3]]]; 8 ok poll [[:poll {0 [[0 1] [1 2] [2 3]]}]]; "
	first   = "1 ok poll [[:poll {0 [[0 1]]}]]; "
	third   = "1 ok poll [[:poll {0 [[2 3]]}]]"
	rewound = ", :seek-to-beginning? true"
)

var jepsenCases = []struct{ name, script, expected string }{
	{"inconsistent offsets", "0 ok send [[:send 0 [0 1]]]; 1 ok send [[:send 0 [0 2]]]; 2 ok poll [[:poll {0 [[0 1]]}]]; 3 ok poll [[:poll {0 [[0 2]]}]]", "inconsistent-offsets"},
	{"duplicate", "0 ok send [[:send 0 [1 1]]]; 1 ok poll [[:poll {0 [[0 1] [1 1]]}]]", "duplicate"},
	{"aborted read", "0 fail send [[:send :x :a]]; 1 ok poll [[:poll {:x [[0 :a]]}]]", "g1a"},
	{"aborted read by a failed poll", "0 fail send [[:send 0 1]]; 1 fail poll [[:poll {0 [[0 1]]}]]", "g1a"},
	{"precommitted read", "0 ok txn [[:send 0 [0 1]] [:poll {0 [[0 1]]}]]", "precommitted-read"},
	{"lost write", "0 ok send [[:send 0 [0 1]] [:send 0 [1 2]]]; 1 ok poll [[:poll {0 [[1 2]]}]]", "torn-transaction lost-write unseen"},
	{"lost info write", "0 info send [[:send 0 [0 1]] [:send 1 1]]; 2 ok send [[:send 0 [1 2]]]; 1 ok poll [[:poll {1 [[0 1]], 0 [[1 2]]}]]", "torn-transaction lost-write"},
	{"unseen", `0 ok send [[:send "9" [nil 0]]]; 1 ok poll [[:poll {}]]`, "unseen"},
	{"seen only by a failed poll", "0 ok send [[:send 0 [0 1]]]; 1 fail poll [[:poll {0 [[0 1]]}]]", "unseen"},
	{"unseen by the final read", `0 ok send [[:send "9" [0 1]]]; 1 ok assign ["9"]` + rewound + "; 1 ok poll [[:poll {}]]", "unseen"},
	{"omitted from the final read", `0 ok send [[:send "9" [0 1]]]; 1 ok assign [9]` + rewound + "; 1 ok poll [[:poll]]", "~unseen ?no-loss"},
	{"skip across the polls of one operation", three + "1 fail poll [[:poll {0 [[0 1]]}] [:poll {0 [[2 3]]}]]", "int-poll-skip"},
	{"repeat within a poll", three + "1 ok poll [[:poll {0 [[0 1] [0 1]]}]]", "int-nonmonotonic-poll"},
	{"poll skip", three + first + third, "poll-skip"},
	{"nonmonotonic poll", three + first + "1 info poll [[:poll {0 [[0 1]]}]]", "nonmonotonic-poll"},
	{"sends swapped in an operation", "0 ok send [[:send 0 [1 1]] [:send 0 [0 2]]]; 1 ok poll [[:poll {0 [[0 2] [1 1]]}]]", "int-nonmonotonic-send"},
	{"sends swapped across an assign", "0 ok send [[:send 0 [1 1]]]; 0 ok assign [1]; 0 ok send [[:send 0 [0 2]]]; 1 ok poll [[:poll {0 [[0 2] [1 1]]}]]",
		"nonmonotonic-send realtime-order ~g0-realtime"},
	{"interleaved sends", "0 invoke send [[:send 0 1] [:send 0 3]]; 1 ok send [[:send 0 [1 2]]]; 0 ok. send [[:send 0 [0 1]] [:send 0 [2 3]]]; 2 ok poll [[:poll {0 [[0 1] [1 2] [2 3]]}]]",
		"~g0 ~int-send-skip"},
	{"a cycle of reads", "0 invoke txn [[:send 0 1] [:poll]]; 1 ok txn [[:send 1 [0 1]] [:poll {0 [[0 1]]}]]; 0 ok. txn [[:send 0 [0 1]] [:poll {1 [[0 1]]}]]", "g1c"},
	{"a cycle that needs a write", `0 invoke txn [[:send 0 1] [:send 1 2]]; 1 ok txn [[:poll {0 [[0 1]]}] [:send 1 [0 1]]]; 0 ok. txn [[:send 0 [0 1]] [:send 1 [1 2]]];
		2 ok poll [[:poll {1 [[0 1] [1 2]]}]]`, "~g1c"},
	{"polled before it was sent", first + "0 ok send [[:send 0 [0 1]]]", "future-read ~g1c-realtime"},
	{"polled but never sent", first + "0 fail send [[:send 0 2]]", "phantom-read"},
	{"an empty poll hides no skip", three + first + "1 ok poll [[:poll {0 []}]]; " + third, "poll-skip"},
	{"a key that is kept hides no skip", three + first + "1 ok assign (0 1); " + third, "poll-skip"},
	{"a failed assign hides no skip", three + first + "1 fail assign [1]; " + third, "poll-skip"},
	{"continuing after a failure", three + first + "1 fail poll [[:poll {0 [[1 2]]}]]; " + third, "poll-skip"},
	{"the rebalance of another key", three + "1 ok poll [[:poll {0 [[0 1] [2 3]]}]], :rebalance-log ({:type :revoked, :keys [1]})", "int-poll-skip"},

	{"gaps in offsets", "0 ok send [[:send 0 [5 1]] [:send 0 [9 2]]]; 1 ok poll [[:poll {0 [[5 1]]}]]; 1 ok poll [[:poll {0 [[9 2]]}]]", ""},
	{"offsets of failed and undecided sends", `0 ok send [[:send 0 [0 1]]]; 0 fail send [[:send 0 [1 2]]]; 2 info send [[:send 0 [2 3]] [:send 0 [3 4]]];
		0 ok send [[:send 0 [3 5]]]; 1 ok poll [[:poll {0 [[0 1] [3 5]]}]]`, ""},
	{"an undecided send is appended late", "0 info send [[:send 0 1]]; 2 ok send [[:send 0 [0 2]]]; 1 ok poll [[:poll {0 [[0 2] [1 1]]}]]", ""},
	{"an operation that never completes", "0 invoke send [[:send 0 1] [:send 0 2]]; 1 ok poll [[:poll {0 [[0 1] [1 2]]}]]", ""},
	{"a completion without a value", "0 invoke send [[:send 0 1]]; 0 info. send nil; " + first + "2 info crash nil", ""},
	{"reading again after a failure", three + first + "1 fail poll [[:poll {0 [[1 2]]}]]; 1 ok poll [[:poll {0 [[1 2]]}]]", ""},
	{"a new process starts anywhere", three + first + "1 info crash nil; 2 ok poll [[:poll {0 [[2 3]]}]]", ""},
	{"a dropped key starts anywhere", three + first + "1 info assign [1]; 1 ok assign [0]; " + third, ""},
	{"seek to the beginning", three + first + "1 ok assign [0]" + rewound + "; " + first + "1 ok debug-topic-partitions {:node 1}", ""},
	{"a skip under subscribe", three + "1 ok subscribe [0]; " + first + third, "~poll-skip"},
	{"a skip by a process that did not subscribe", three + "2 ok subscribe [0]; " + first + third, "poll-skip"},
	{"a rebalance inside an operation", three + "1 ok poll [[:poll {0 [[0 1]]}] [:poll {0 [[2 3]]}]], :rebalance-log ({:type :revoked, :keys [0]})", ""},
}

func TestJepsenHistoriesYieldExpectedAnomalies(t *testing.T) {
	for _, c := range jepsenCases {
		t.Run(c.name, func(t *testing.T) {
			f, err := Read(strings.NewReader(expandEDNScript(c.script)))
			if err != nil {
				t.Fatal(err)
			}
			checkRoundTrip(t, f.History)
			f.History.Truncation = nil // most scripts omit the final reads
			if got := summarizeVerdict(f.History); got != c.expected {
				t.Errorf("found %q, expected %q", got, c.expected)
			}
		})
	}
}
