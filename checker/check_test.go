package checker

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
)

const (
	request            = "p send in 1@0; final read in 1@0; final end in 1; "
	forwardedTwice     = request + "c send a 2@0 from=in:1; c send a 3@1 from=in:1; final read a 2@0 3@1; final end a 2; "
	resent             = "p send a 1@0; p send a 2@1 resends=a:1; final read a 1@0 2@1; final end a 2; "
	resentAndForwarded = "c subscribe a; c send b 3@0 from=a:1; c send b 4@1 from=a:2; final read b 3@0 4@1; final end b 2; "
)

// Each case lists the expected result: kinds, "~kind" if tolerated, and
// "?guarantee" if undecided. Valid histories follow the anomaly that they resemble.
var cases = []struct{ name, history, expected string }{
	{"clean", "p send a 1@0 2@1; c read a 1@0 2@1; final read a 1@0 2@1; final end a 2", ""},
	{"values are unique per partition only", "p send a 1@0; p send b 1@0; c read a 1@0; c read b 1@0", ""},

	{"lost in a gap", "p send a 1@0 2@1; final read a 2@1; final end a 2", "lost-write vanished-record"},
	{"lost at the end", "p send a 1@0 2@1; final read a 1@0; final end a 1", "lost-write vanished-record"},
	{"lost after it was read", "p send? a 1; c read a 1@0; final end a 0", "lost-write vanished-record"},
	{"lost without a final reader", "p send a 1@0 2@1; c read a 2@1", "lost-write unseen"},
	{"a committed transaction entirely lost", "p begin; p send a 1@0 2@1; p commit; final end a 3", "lost-write lost-write vanished-record vanished-record"},
	{"overwritten", "p send a 1@0 2@1 3@2; c read a 1@0 2@1 3@2; p send a 4@1; c read a 4@1; final read a 1@0 4@1; final end a 2",
		"inconsistent-offsets lost-write lost-write vanished-record"},
	{"truncated, then retried", "p send a 1@0; p send a 2@1 lasts=1; c read a 2@3; final read a 1@0 2@1; final end a 2", "vanished-record"},
	{"behind an open transaction", "q begin; q send a 1@0; p send a 2@1; final end a 2 0", "stuck-lso ?no-loss ?no-duplicates"},
	{"missing during a stall", "p send a 1@0; final end a 0; p stall", "stall ?no-loss ?no-duplicates"},
	{"a gap during a stall", "p send a 1@0 2@1; final read a 2@1; p stall", "lost-write vanished-record stall"},
	{"a partition that was not read to its end", "p send a 1@0; p send b 2@0; final read a 1@0; final end a 1", "?no-loss ?no-duplicates"},
	{"unknown and failed sends may be absent", "p send? a 1; p send! a 2; p send a 3@0; final read a 3@0; final end a 1", ""},
	{"acks=0 lost", "p send a 1; final end a 0", "unseen"},
	{"acks=0 delivered late", "p send a 1; q send a 2@0; final read a 2@0 1@1; final end a 2", ""},
	{"an aborted offset is reused", "p begin; p send a 1@0; p abort; q send a 2@0; c read a 2@0", ""},

	{"duplicate", "p send a 1@2 lasts=1; p send a 2@1; c read a 1@0 2@1 1@2; final read a 1@0 2@1 1@2; final end a 3", "duplicate"},
	{"one offset read twice", "p send a 1@0; c read a 1@0; c seek a; c read a 1@0; d read a 1@0", ""},
	{"phantom", "p send a 1@0; c read a 1@0 9@1", "phantom-read"},

	{"aborted and visible", "p begin; p send a 1@0; p abort; final read a 1@0; final end a 2", "g1a"},
	{"failed and visible", "p send! a 1; final read a 1@0; final end a 1", "g1a"},
	{"aborted and read uncommitted", `p send a 1@0; q begin; q send a 2@1; q abort; p send a 3@3
		c read a 1@0 2@1 3@3; d read a 1@0 3@3; final read a 1@0 3@3; final end a 4`, "g1a"},
	{"unknown, aborted and read uncommitted", "p begin; p send a 1@0 2@1; p commit?; c read a 1@0; final end a 3", "g1a"},
	{"aborted and read by a transaction that failed", "p begin; p send a 1@0; p abort; c begin; c read a 1@0; c abort", "g1a"},
	{"unknown and committed", "p begin; p send a 1@0 2@1; p commit?; c read a 1@0; final read a 1@0 2@1; final end a 3", ""},
	{"early read", "p begin; p send a 1@0; c read a 1@0; p commit; final read a 1@0; final end a 2", "early-read"},
	{"read while the commit is under way", "p begin; p send a 1@0; p commit lasts=1; c read a 1@0", ""},
	{"own write", "p begin; p send a 1@0; p read a 1@0; p commit", "precommitted-read"},
	{"own earlier transaction", "p begin; p send a 1@0; p commit; p begin; p read a 1@0; p commit", ""},

	{"torn", "p begin; p send a 1@0; p send b 2@0; p commit; final read a 1@0; final end a 2; final end b 2", "torn-transaction lost-write vanished-record"},
	{"torn with no offset", "p begin; p send a 1@0; p send? b 2; p commit?; final read a 1@0; final end a 2; final end b 0", "torn-transaction"},
	{"torn with no offset or final reader", "p begin; p send a 1@0; p send? b 2; p commit?; c read a 1@0; q send b 3@5; c read b 3@5", "torn-transaction"},
	{"not provably torn without a final reader", "p begin; p send a 1@0; p send? b 2; p commit?; q send b 3@5; c read a 1@0; c read b 3@5", ""},
	{"possibly torn", "p begin; p send a 1@0; p send? b 2; p commit?; final read a 1@0; final end a 2", "?atomic"},
	{"unknown and entirely absent", "p begin; p send a 1@0; p send b 2@0; p commit?; final end a 2; final end b 2", ""},
	{"records without their offsets", "p begin; p send a 1@0; p store in 1; p commit?; final read a 1@0; final end a 2; final fetch in -1", "torn-transaction"},
	{"records with an older offset", "c store in 1; p begin; p send a 1@0; p store in 2; p commit; final read a 1@0; final end a 2; final fetch in 1", "torn-transaction stale-offset"},
	{"offsets absent from every fetch", "p begin; p send a 1@0; p store in 1; p commit; c fetch in -1; final read a 1@0; final end a 2; final fetch in -1", "torn-transaction stale-offset"},
	{"a stale fetch of offsets that are then overwritten", "p begin; p send a 1@0; p store in 1; p commit; c fetch in -1; c store in 2; final read a 1@0; final end a 2; final fetch in 2", "stale-offset ?atomic"},
	{"a stale fetch with no final fetch", "p begin; p send a 1@0; p store in 1; p commit; c read a 1@0; c fetch in -1", "stale-offset ?atomic"},
	{"offsets moved back later", "c store in 1; p begin; p send a 1@0; p store in 2; p commit; c store in 1; final read a 1@0; final end a 2; final fetch in 1", ""},
	{"offsets without their records", "p begin; p send a 1@0; p store in 1; p commit?; final end a 2; final fetch in 1", "torn-transaction"},
	{"offsets without their committed records", "p begin; p send a 1@0; p store in 1; p commit; final end a 2; final fetch in 1", "torn-transaction lost-write vanished-record"},
	{"the final reader could not fetch the offsets", "p begin; p send a 1@0; p store in 1; p commit; final read a 1@0; final end a 2", "?atomic ?linearizable"},
	{"offsets of an aborted transaction", "p begin; p store in 1; p abort; final fetch in 1", "g1a stale-offset"},
	{"offsets of a retried transaction", "p begin; p send a 1@0; p store in 1; p commit?; q begin; q send a 2@2; q store in 1; q commit; final read a 2@2; final end a 4; final fetch in 1", ""},

	{"whole", "p whole a b; " + request + "p send a 2@0 from=in:1; p send b 3@0 from=in:1; final read a 2@0; final read b 3@0", ""},
	{"no part of an atomic set", "p whole a b; " + request + "p send? a 2 from=in:1; final end a 0", ""},
	{"half of an atomic set", "p whole a b; " + request + "p send a 2@0 from=in:1; p send? b 3 from=in:1; final read a 2@0; final end b 0", "torn-transaction"},
	{"the other half was never sent", "p whole a b; " + request + "p send a 2@0 from=in:1; final read a 2@0", "torn-transaction"},
	{"the other half is pending", "p whole a b; " + request + "p send a 2@0 from=in:1; p send? b 3 from=in:1; final read a 2@0", "?atomic"},
	{"half of an atomic set during a stall", "p whole a b; " + request + "p send a 2@0 from=in:1; final read a 2@0; p stall", "stall ?atomic"},
	{"an atomic set reached transitively", "p whole in b; " + request + "p send a 2@0 from=in:1; p send b 3@0 from=a:2; final read a 2@0; final read b 3@0", ""},
	{"the second of two atomic sets", "p whole in a; p whole in b; " + request + "p send b 3@0 from=in:1; final read b 3@0", ""},
	{"two atomic sets for one record", "p whole in a; p whole in b; " + request + "p send a 2@0 from=in:1; p send b 3@0 from=in:1; final read a 2@0; final read b 3@0", "torn-transaction"},

	{"forwarded twice with no subscriber", forwardedTwice, "duplicate-effect"},
	{"forwarded twice and deduplicated", forwardedTwice + "other subscribe a; other process a 2", ""},
	{"forwarded twice, and the second processed", forwardedTwice + "other subscribe a; other process a 3", ""},
	{"forwarded twice and processed twice", forwardedTwice + "other subscribe a; other process a 2; other process a 3", "duplicate-effect"},
	{"forwarded twice and never processed", forwardedTwice + "other subscribe a", "unprocessed unprocessed"},

	{"resent", resent, "duplicate"},
	{"resent by another producer to another partition", "p send a 1@0; q send a1 2@0 resends=a:1; final read a 1@0; final read a1 2@0", "duplicate"},
	{"resent after an unknown outcome", "p send? a 1; p send a 2@1 resends=a:1; final read a 1@0 2@1; final end a 2", "duplicate"},
	{"resent without a final reader", "p send a 1@0; p send a 2@1 resends=a:1; c read a 1@0 2@1", "duplicate"},
	{"resent twice after a failure", "p send! a 1; p send a 2@0 3@1 resends=a:1; final read a 2@0 3@1; final end a 2", "duplicate"},
	{"resent after a failure", "p send! a 1; p send a 2@0 resends=a:1; final read a 2@0; final end a 1", ""},
	{"resent after a timeout that wrote nothing", "p send? a 1; p send a 2@0 resends=a:1; final read a 2@0; final end a 1", ""},
	{"resent after an abort", "p begin; p send a 1@0; p abort; p send a 2@2 resends=a:1; final read a 2@2; final end a 3", ""},
	{"resent while the first is in flight", "p send? a 1; p send a 2@0 resends=a:1; final read a 2@0", "?no-duplicates"},
	{"resent and deduplicated", resent + "c subscribe a; c process a 2", ""},
	{"resent and processed twice", resent + "c subscribe a; c process a 1; c process a 2", "duplicate-effect"},
	{"resent and forwarded twice", resent + resentAndForwarded, "duplicate-effect"},
	{"resent and deduplicated two hops later", resent + resentAndForwarded + "other subscribe b; other process b 3", ""},
	{"resent and deduplicated in an atomic set", "p whole a b; " + resent + "c subscribe a; c send b 3@0 from=a:2; final read b 3@0; final end b 1", ""},
	{"resent before the only subscriber started", resent + "c subscribe a; c start a 2", "duplicate"},

	{"sent before the group started", "c subscribe a; p send a 1@0; c start a 1; final read a 1@0; final end a 1", ""},
	{"sent before another group started", "c subscribe a; p send a 1@0; other start a 1; final read a 1@0; final end a 1", "unprocessed"},
	{"sent before the group started in another partition", "c subscribe a; p send a 1@0; c start a1 1; final read a 1@0; final end a 1", "unprocessed"},
	{"sent after the group started, below its offset", "c subscribe a; c start a 1; p send a 1@0; final read a 1@0; final end a 1", "unprocessed"},
	{"sent before the group started, at its offset", "c subscribe a; p send a 1@0; c start a 0; final read a 1@0; final end a 1", "unprocessed"},

	{"zombie", "z1 init; z1 begin; z1 send a 1@0; z2 init; z1 commit; final read a 1@0; final end a 2", "zombie-commit"},
	{"prepared by a zombie, for its successor to commit", "z1 init; z1 begin; z1 send a 1@0; z2 init; z1 prepare?; final read a 1@0; final end a 2", ""},
	{"fenced zombie", "z1 init; z1 begin; z1 send a 1@0; z2 init; z1 commit?; final end a 2", ""},
	{"commit during the takeover", "z1 init; z1 begin; z1 send a 1@0; z2 init lasts=1; z1 commit; c read a 1@0", ""},
	{"overlapping inits", "z1 init lasts=1; z2 init; z1 begin; z1 send a 1@0; z1 commit; c read a 1@0", ""},
	{"empty transaction of a zombie", "z1 init; z2 init; z1 begin; z1 commit", ""},

	{"sends swapped", "p send a 1@1 2@0; c read a 2@0 1@1", "nonmonotonic-send"},
	{"sends swapped in a transaction", "p begin; p send a 1@1 2@0; p commit; c read a 2@0 1@1", "int-nonmonotonic-send"},
	{"an unknown send is appended late", "p send? a 1; p send a 2@0; c read a 2@0 1@1", ""},
	{"concurrent producers", "p send a 1@1 lasts=1; q send a 2@0; c read a 2@0 1@1", ""},
	{"appended before an acknowledged send", "p send a 1@1; q send a 2@0; c read a 2@0 1@1", "realtime-order ~g0-realtime"},
	{"read before it was sent", "c read a 1@0; p send a 1@0", "future-read ~g1c-realtime"},
	{"read before it was acknowledged", "p send a 1@0 lasts=1; c read a 1@0", ""},

	{"skip between polls", "p send a 1@0 2@1 3@2; c read a 1@0; c read a 3@2; d read a 2@1", "poll-skip"},
	{"skip inside a poll", "p send a 1@0 2@1 3@2; c read a 1@0 3@2; d read a 2@1", "int-poll-skip"},
	{"skip after a seek", "p send a 1@0 2@1 3@2; c read a 1@0; c seek a; c read a 3@2; d read a 2@1", ""},
	{"skip by a roaming consumer", "p send a 1@0 2@1 3@2; roaming read a 1@0; roaming read a 3@2; d read a 2@1", "~poll-skip"},
	{"sparse offsets", "p send a 1@5 2@9; c read a 1@5; c read a 2@9", ""},
	{"nonmonotonic between polls", "p send a 1@0 2@1; c read a 1@0 2@1; c read a 2@1", "nonmonotonic-poll"},
	{"nonmonotonic inside a poll", "p send a 1@0 2@1; c read a 2@1 1@0", "int-nonmonotonic-poll"},
	{"reading again after an abort", "p send a 1@0 2@1; c read a 1@0; c begin; c read a 2@1; c abort; c read a 2@1", ""},
	{"continuing after an abort", "p send a 1@0 2@1 3@2; c read a 1@0; c begin; c read a 2@1; c abort; c read a 3@2; d read a 2@1", "poll-skip"},

	{"interleaved transactions", "p begin; q begin; p send a 1@0; q send a 2@1; p send a 3@2; p commit; q commit; c read a 1@0 2@1 3@2", "~g0 ~int-send-skip"},
	{"a cycle of reads", "p begin; q begin; p send a 1@0; q send b 2@0; p read b 2@0 lasts=3; q read a 1@0 lasts=2; p commit; q commit", "g1c"},
	{"a cycle of a read and a write", "p begin; q begin; p send a 1@0; q send a 2@1; q send b 3@0; q commit; p read b 3@0; p commit; c read a 1@0 2@1", "~g1c"},

	{"processed once", "c subscribe a; p send a 1@0; c process a 1; final read a 1@0; final end a 1", ""},
	{"processed twice", "p send a 1@0; c process a 1; d process a 1; final read a 1@0; final end a 1", "duplicate-effect"},
	{"transformed twice", "p send a 1@0; c send b 2@0 from=a:1; d send b1 3@0 from=a:1; e read a 1@0; e read b 2@0; e read b1 3@0", "duplicate-effect"},
	{"transformed again after an abort", "p send a 1@0; c begin; c send b 2@0 from=a:1; c abort; d send b 3@2 from=a:1; final read a 1@0; final read b 3@2; final end a 1; final end b 3", ""},
	{"fan-out", "p send a 1@0; c send b 2@0 from=a:1; c send d 3@0 from=a:1; c process a 1; other process a 1; e read a 1@0; e read b 2@0; e read d 3@0", ""},
	{"a duplicate processed twice", "p send a 1@1; c process a 1; c process a 1; final read a 1@0 1@1; final end a 2", "duplicate"},
	{"never processed", "c subscribe a; p send a1 1@0; other process a1 1; final read a1 1@0; final end a1 1", "unprocessed"},
	{"possibly processed", "c subscribe a; p send a 1@0; c process? a 1; final read a 1@0; final end a 1", "?no-loss"},
	{"possibly processed twice", "p send a 1@0; c process? a 1; d process a 1; final read a 1@0; final end a 1", "?no-duplicates"},
	{"not processed during a stall", "c subscribe a; p send a 1@0; final read a 1@0; final end a 1; c stall", "stall ?no-loss"},
	{"the output is lost", "c subscribe a; p send a 1@0; c send b 2@0 from=a:1; final read a 1@0; final end a 1; final end b 0", "lost-write vanished-record"},
	{"effect of an aborted input", "p begin; p send a 1@0; p abort; c process a 1; final end a 2", "orphan-effect"},
	{"effect of an absent input", "p send? a 1; c process a 1; c process a 2; final end a 0", "orphan-effect orphan-effect"},
	{"effect of a lost input", "p send a 1@0; c process a 1; final end a 0", "lost-write vanished-record"},

	{"one key processed out of order", "p send a 1@0 2@1 key=1; c process a 2; c process a 1; e read a 1@0 2@1", "key-order"},
	{"one key written out of order", "p send a 1@0 2@1 key=1; c send b 3@0 from=a:2; d send b 4@1 from=a:1; e read a 1@0 2@1; e read b 3@0 4@1", "key-order"},
	{"one key across repartitioning", "p send a 1@0 key=1; p send a1 2@0 key=1; c process a1 2; d process a 1; e read a 1@0; e read a1 2@0", "key-order"},
	{"two keys", "p send a 1@0 key=1; p send a 2@1 key=2; c process a 2; c process a 1; e read a 1@0 2@1", ""},
	{"a replay is not reordering", "p send a 1@0 2@1 key=1; c process a 1; c process a 2; d process a 1; e read a 1@0 2@1", "duplicate-effect"},

	{"stale offset", "c store a 1; c store a 2; d fetch a 1", "stale-offset"},
	{"stale offset among overlapping calls", "c store a 1 lasts=1; d store a 2; e fetch a 1 lasts=1; f fetch a 2", "stale-offset"},
	{"an offset that was never committed", "other store a 1; c fetch a 1", "stale-offset"},
	{"fetch during a commit", "c store a 1; c store a 2 lasts=2; d fetch a 1; d fetch a 2", ""},
	{"a timed-out commit is applied late", "c store? a 1; c store a 2; d fetch a 2; d fetch a 1; d fetch a 1", ""},
	{"a timed-out commit is applied twice", "c store? a 1; d fetch a 1; c store a 2; d fetch a 1", "stale-offset"},
	{"a timed-out commit is never applied", "c store a 1; c store? a 2; c store? a 1; d fetch a 1", ""},
	{"offsets move back", "c store a 5; c store a 2; d fetch a 2", ""},
}

func summarizeResult(r Result) string {
	var found []string
	for _, a := range r.Anomalies {
		found = append(found, selectValue(a.Guarantee == tolerated, "~", "")+string(a.Kind))
	}
	for _, g := range r.Undecided {
		found = append(found, "?"+string(g))
	}
	return strings.Join(found, " ")
}

func TestHistoriesYieldExpectedAnomalies(t *testing.T) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			h := parseScript(t, c.history)
			result := CheckAll(h)
			for _, a := range result.Anomalies {
				t.Logf("%s %v: %s", a.Kind, a.Ops, a.Text)
				if len(a.Ops) == 0 && a.Guarantee != Live {
					t.Errorf("%s has no Ops", a.Kind)
				}
			}
			if got := summarizeResult(result); got != c.expected {
				t.Errorf("got %q, expected %q", got, c.expected)
			}
			RequireIndependentVerdicts(t, h)
		})
	}
}

// RequireIndependentVerdicts checks that each guarantee has the same verdict when checked alone as with
// all the others.
func RequireIndependentVerdicts(t *testing.T, h *History) {
	combined := CheckAll(h)
	for _, g := range Guarantees() {
		single := Check(h, g)
		expected := slices.DeleteFunc(slices.Clone(combined.Anomalies), func(a Anomaly) bool { return a.Guarantee != g })
		if len(single.Anomalies)+len(expected) > 0 && !reflect.DeepEqual(single.Anomalies, expected) ||
			len(single.Undecided) != selectValue(slices.Contains(combined.Undecided, g), 1, 0) {
			t.Errorf("%s alone finds %q, but with all guarantees %q", g, summarizeResult(single), summarizeResult(combined))
		}
	}
}

func TestEveryKindHasACase(t *testing.T) {
	aggregateKinds := []Kind{Overcount, Undercount, StaleAggregate} // their cases are in aggregates_test.go
	for _, kind := range Kinds() {
		if !slices.Contains(aggregateKinds, kind) && !slices.ContainsFunc(cases, func(c struct{ name, history, expected string }) bool {
			return slices.Contains(strings.Fields(strings.ReplaceAll(c.expected, "~", "")), string(kind))
		}) {
			t.Errorf("no case finds %s", kind)
		}
	}
}

func TestResendAnomaliesNameBothSends(t *testing.T) {
	const sends = "p sent it, and p sent it again as record 2 (a-0 offset 1)"
	for history, expected := range map[string]string{
		resent: "record 1 (a-0 offset 0) is in topic a twice: " + sends,
		resent + resentAndForwarded + "other subscribe b; other process b 3; other process b 4": "record 1 (a-0 offset 0) took effect twice: " + sends,
	} {
		anomaly := Check(parseScript(t, history), NoDuplicates).Anomalies[0]
		if !strings.HasPrefix(anomaly.Text, expected) || !slices.Equal(anomaly.Ops[:2], []int{0, 1}) {
			t.Errorf("got %+v, expected %q and ops 0 and 1", anomaly, expected)
		}
	}
}

func TestTruncationKeepsOnlyPositiveEvidence(t *testing.T) {
	expectedKinds := map[string]string{
		"clean": "", "lost at the end": "", "lost without a final reader": "", "acks=0 lost": "", "phantom": "",
		"never processed": "", "stale offset": "", "the other half was never sent": "", "resent": "",
		"one key processed out of order": "", "effect of an absent input": "", "torn with no offset or final reader": "",
		"lost in a gap": "lost-write vanished-record", "duplicate": "duplicate", "aborted and visible": "g1a",
		"processed twice": "duplicate-effect", "resent and processed twice": "duplicate-effect",
		"skip between polls": "poll-skip", "zombie": "zombie-commit", "behind an open transaction": "stuck-lso",
	}
	for _, c := range cases {
		expected, isListed := expectedKinds[c.name]
		if !isListed {
			continue
		}
		delete(expectedKinds, c.name)
		h := parseScript(t, c.history)
		h.Truncation = &Truncation{Cause: "cut"}
		result := CheckAll(h)
		if got := summarizeResult(Result{Anomalies: result.Anomalies}); got != expected {
			t.Errorf("%s: found %q, expected %q", c.name, got, expected)
		}
		if len(result.Violated())+len(result.Undecided) != len(Guarantees()) {
			t.Errorf("%s: a guarantee is neither violated nor undecided: %q", c.name, summarizeResult(result))
		}
		RequireIndependentVerdicts(t, h)
	}
	if len(expectedKinds) > 0 {
		t.Errorf("no cases named %v", expectedKinds)
	}
}

func TestUnreadPartitionIsUndecided(t *testing.T) {
	h := parseScript(t, "p send a 1@0 2@1; c read a 1@0")
	h.Unread = []PartitionID{0}
	if got, expected := summarizeResult(CheckAll(h)), "~unseen ?no-loss"; got != expected {
		t.Errorf("got %q, expected %q", got, expected)
	}
}

func TestOutputIsBounded(t *testing.T) {
	h := buildTypicalHistory(2000, 3, false)
	h.Ops = slices.DeleteFunc(h.Ops, func(op Op) bool { return op.Kind == Read })
	r := Check(h, NoLoss)
	if len(r.Anomalies) != MaxPerKind || r.Omitted[LostWrite] != 8000-MaxPerKind {
		t.Errorf("%d anomalies, and %v omitted", len(r.Anomalies), r.Omitted)
	}
}

func TestDescribeFormatsOps(t *testing.T) {
	h := parseScript(t, "p begin; p send orders 17@12; p commit; q send orders 18@12; final read orders 18@12; final end orders 13")
	lost := Check(h, NoLoss).Anomalies[0]
	got := []string{lost.Text}
	for _, op := range lost.Ops {
		got = append(got, h.Describe(op))
	}
	expected := []string{
		"record 17 (orders-0 offset 12) was acknowledged to p and then lost: final found record 18 in its place",
		"p sent record 17 (orders-0 offset 12), in transaction 1 (committed)",
		"final read record 18 (orders-0 offset 12)",
	}
	if !slices.Equal(got, expected) {
		t.Errorf("got %q, expected %q", got, expected)
	}
}

// TestRandomOpsDoNotPanic covers history files, which can contain arbitrary calls and field values.
func TestRandomOpsDoNotPanic(t *testing.T) {
	for seed := range uint64(5000) {
		r := rand.New(rand.NewPCG(seed, 0))
		drawTime := func() time.Duration { return selectValue(r.IntN(9) == 0, Never, time.Duration(r.IntN(20))) }
		drawRecord := func() Record { return Record{PartitionID(r.IntN(2)), 1 + r.Int64N(4)} }
		h := &History{
			Partitions: []Partition{{"a", 0}, {"a", 1}},
			AtomicSets: [][]string{{"a", "b"}}[:r.IntN(2)],
			Clients:    []Client{{TransactionalID: "z"}, {TransactionalID: "z"}, {Final: r.IntN(2) == 0}},
		}
		for range 3 {
			h.Txns = append(h.Txns, Txn{Client: ClientID(r.IntN(3)), Outcome: Outcome(r.IntN(3)), Begin: drawTime(), Commit: drawTime(), End: drawTime()})
		}
		for p := range PartitionID(r.IntN(3)) {
			h.Ends = append(h.Ends, End{p, r.Int64N(5), r.Int64N(5)})
		}
		sent := map[Record]bool{}
		for range r.IntN(30) {
			op := Op{
				Kind: 1 + OpKind(r.IntN(selectValue(r.IntN(2) == 0, 2, 8))), Outcome: Outcome(r.IntN(3)), Client: ClientID(r.IntN(3)), Txn: TxnID(r.IntN(4)),
				Key: r.Int32N(2), Record: drawRecord(), Source: drawRecord(), Offset: r.Int64N(5) - 1, Start: time.Duration(r.IntN(20)),
			}
			op.End = max(op.Start, drawTime())
			if op.Kind != Send || !sent[op.Record] {
				h.Ops, sent[op.Record] = append(h.Ops, op), sent[op.Record] || op.Kind == Send
			}
		}
		for range r.IntN(3) {
			h.Resends = append(h.Resends, Resend{drawRecord(), drawRecord()})
			h.GroupStarts = append(h.GroupStarts, GroupStart{Partition: PartitionID(r.IntN(2)), Offset: r.Int64N(5), Time: drawTime()})
		}
		if r.IntN(4) == 0 {
			h.Truncation = &Truncation{}
		}
		RequireIndependentVerdicts(t, h)
		if t.Failed() {
			t.Fatalf("verdicts are not independent for seed %d", seed)
		}
	}
}

// A history file may group its calls by client, which is unrelated to offset order.
func TestResultIsIndependentOfOrderAcrossClients(t *testing.T) {
	h := buildTypicalHistory(400, 1, true)
	slices.SortStableFunc(h.Ops, func(a, b Op) int { return int(a.Client - b.Client) })
	if got := summarizeResult(Check(h, Guarantees()...)); got != "" {
		t.Errorf("result = %q", got)
	}
}
