package checker

import (
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

// parseScript builds a history from calls separated by semicolons or line ends, each
// of which returns before the next begins. A call is a client, a verb, and words:
//
//	p send a 1@0 key=1 from=in:7    record 1 to partition a, acknowledged at offset 0
//	c read a 1@0 2@1                one poll
//	c process a 1; c subscribe a; c seek a; c store a 5; c fetch a 5
//	p init; p begin; p commit; p prepare?; p abort
//	final end a 3 [LSO]; p stall; p whole a b
//	p send a 2@1 resends=a:1        the application sends record 1 again
//	c start a 5                     a GroupStart at offset 5
//
// A verb ends in "?" if its outcome is unknown and in "!" if it failed. "lasts=N"
// makes a call overlap the next N. All clients are in one group, unless named
// "other", and clients whose names start with "z" share a transactional id.
func parseScript(t testing.TB, text string) *History {
	b := scriptBuilder{t: t, openTxns: map[ClientID]TxnID{}}
	for line := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ';' || r == '\n' }) {
		if words := strings.Fields(line); len(words) > 0 {
			b.parseCall(words)
		}
	}
	return &b.History
}

var (
	outcomesBySuffix = map[string]Outcome{"": OK, "?": Unknown, "!": Failed}
	opKindsByVerb    = map[string]OpKind{
		"send": Send, "read": Read, "process": Process, "subscribe": Subscribe,
		"seek": Seek, "store": CommitOffset, "fetch": FetchOffset, "init": Init,
	}
)

type scriptBuilder struct {
	History
	t        testing.TB
	now      time.Duration
	openTxns map[ClientID]TxnID
}

func (b *scriptBuilder) parseInt(s string) int64 {
	n, err := strconv.ParseInt(s, 10, 64)
	if err != nil {
		b.t.Fatal(err)
	}
	return n
}

func internItem[T comparable](list *[]T, x T) int {
	if !slices.Contains(*list, x) {
		*list = append(*list, x)
	}
	return slices.Index(*list, x)
}

// parsePartition reads "a" as a-0 and "a1" as a-1.
func (b *scriptBuilder) parsePartition(name string) PartitionID {
	topic := strings.TrimRight(name, "0123456789")
	return PartitionID(internItem(&b.Partitions, Partition{topic, int32(b.parseInt("0" + name[len(topic):]))}))
}

// parseCall adds one call of a script to the history.
func (b *scriptBuilder) parseCall(words []string) {
	name := words[0]
	verb := strings.TrimRight(words[1], "?!")
	client := ClientID(internItem(&b.Clients, Client{
		Name: name, Group: selectValue(name == "other", "other", "g"), Final: name == "final",
		TransactionalID: selectValue(name[0] == 'z', "z", name), RebalancesUnrecorded: name == "roaming",
	}))
	b.now += 10
	op := Op{Client: client, Reader: client, Txn: b.openTxns[client], Offset: NoOffset, Start: b.now, End: b.now + 5}
	op.Outcome = outcomesBySuffix[words[1][len(verb):]]
	var args []string
	var first Record
	for _, word := range words[2:] {
		option, value, _ := strings.Cut(word, "=")
		switch option {
		case "key":
			op.Key = int32(b.parseInt(value))
		case "lasts":
			op.End += 10 * time.Duration(b.parseInt(value))
		case "from":
			partition, value, _ := strings.Cut(value, ":")
			op.Source = Record{b.parsePartition(partition), b.parseInt(value)}
		case "resends":
			partition, value, _ := strings.Cut(value, ":")
			first = Record{b.parsePartition(partition), b.parseInt(value)}
		default:
			args = append(args, word)
		}
	}
	if verb == "whole" {
		b.AtomicSets = append(b.AtomicSets, args)
		return
	}
	if len(args) > 0 {
		op.Record.Partition = b.parsePartition(args[0])
		args = args[1:]
	}
	op.Kind = opKindsByVerb[verb]
	switch verb {
	case "begin":
		b.Txns = append(b.Txns, Txn{Client: client, Outcome: Failed, Begin: b.now, Commit: Never, End: Never})
		b.openTxns[client] = TxnID(len(b.Txns))
	case "commit", "prepare":
		txn := &b.Txns[op.Txn-1]
		txn.Prepared = verb == "prepare"
		txn.Outcome = op.Outcome
		txn.Commit = op.Start
		txn.End = selectValue(op.Outcome == OK, op.End, Never)
		delete(b.openTxns, client)
	case "abort":
		b.Txns[op.Txn-1].End = op.End
		delete(b.openTxns, client)
	case "end":
		b.Ends = append(b.Ends, End{op.Record.Partition, b.parseInt(args[0]), b.parseInt(args[len(args)-1])})
	case "start":
		b.GroupStarts = append(b.GroupStarts, GroupStart{b.Clients[client].Group, op.Record.Partition, b.parseInt(args[0]), b.now})
	case "stall":
		b.Stalls = append(b.Stalls, Stall{Who: name, What: "is still blocked"})
	case "send", "read":
		for _, arg := range args {
			value, offset, known := strings.Cut(arg, "@")
			op.Record.Value, op.Offset = b.parseInt(value), b.parseInt(selectValue(known, offset, "-1"))
			b.Ops = append(b.Ops, op)
			if first.Value != 0 {
				b.Resends = append(b.Resends, Resend{op.Record, first})
			}
		}
	case "process":
		op.Source = Record{op.Record.Partition, b.parseInt(args[0])}
		b.Ops = append(b.Ops, op)
	case "store", "fetch":
		op.Offset = b.parseInt(args[0])
		b.Ops = append(b.Ops, op)
	case "subscribe", "seek", "init":
		b.Ops = append(b.Ops, op)
	default:
		b.t.Fatalf("unknown verb in %q", words)
	}
}
