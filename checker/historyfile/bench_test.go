package historyfile

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/txnsim/txnsim/checker"
	"github.com/txnsim/txnsim/checker/checkertest"
)

// generateJepsenHistory returns a valid history.edn in which ten processes at a time
// run transactions of up to six sends and polls, on keys that are created and retired.
func generateJepsenHistory(lines int) string {
	const processes, perKey = 10, 256
	r := rand.New(rand.NewPCG(1, 0))
	var b strings.Builder
	index := 0
	writeOperation := func(typ string, process int, micro []string) {
		fmt.Fprintf(&b, "{:index %d, :time %d, :type :%s, :process %d, :f :txn, :value [%s]}\n", index, 1e10+int64(index)*1e6, typ, process, strings.Join(micro, " "))
		index++
	}
	type log struct{ key, sent, committed, read int }
	var logs [processes]log // process n polls log n
	for n := range logs {
		logs[n].key = n
	}
	formatPoll := func(l *log) string {
		var records []string
		for ; l.read < l.committed; l.read++ {
			records = append(records, fmt.Sprintf("[%d %d]", 2*l.read, l.read+1))
		}
		return fmt.Sprintf("[:poll {%d [%s]}]", l.key, strings.Join(records, " "))
	}
	for closing := false; !closing; {
		closing = index >= lines-2*processes
		var results [processes][]string
		for process := range processes {
			var invocationValue []string
			for range 1 + r.IntN(6) {
				if l := &logs[r.IntN(processes)]; !closing && l.sent < perKey && r.IntN(2) == 0 {
					invocationValue = append(invocationValue, fmt.Sprintf("[:send %d %d]", l.key, l.sent+1))
					results[process] = append(results[process], fmt.Sprintf("[:send %d [%d %d]]", l.key, 2*l.sent, l.sent+1))
					l.sent++
				} else {
					invocationValue, results[process] = append(invocationValue, "[:poll]"), append(results[process], formatPoll(&logs[process]))
				}
			}
			writeOperation("invoke", process, invocationValue)
		}
		for process := range processes {
			writeOperation("ok", process, results[process])
			if l := &logs[process]; l.read == perKey {
				*l = log{key: l.key + processes}
			} else {
				l.committed = l.sent
			}
		}
	}
	// The final reads: one empty poll is enough, since every record has been read.
	for _, typ := range []string{"invoke", "ok"} {
		fmt.Fprintf(&b, "{:type :%s, :process 0, :f :assign, :value [0], :seek-to-beginning? true}\n", typ)
	}
	writeOperation("invoke", 0, []string{"[:poll]"})
	writeOperation("ok", 0, []string{"[:poll {}]"})
	return b.String()
}

func BenchmarkReadAndCheck(b *testing.B) {
	generate := map[string]func(lines int) string{
		"edn": generateJepsenHistory,
		"jsonl": func(lines int) string {
			var text strings.Builder
			if err := Write(&text, checkertest.Generate(1, lines*52/100)); err != nil {
				b.Fatal(err)
			}
			return text.String()
		},
	}
	for _, format := range []string{"edn", "jsonl"} {
		for _, lines := range []int{100_000, 1_000_000} {
			b.Run(fmt.Sprintf("%s/lines=%d", format, lines), func(b *testing.B) {
				path, text := filepath.Join(b.TempDir(), "history"), generate[format](lines)
				if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
					b.Fatal(err)
				}
				size, lines := len(text), strings.Count(text, "\n")
				b.ReportAllocs()
				for b.Loop() {
					f, err := ReadFile(path)
					if err != nil {
						b.Fatal(err)
					}
					if r := checker.CheckAll(f.History); len(r.Violated())+len(r.Undecided) > 0 {
						b.Fatal(r)
					}
				}
				b.ReportMetric(float64(size)/1e6, "MB")
				b.ReportMetric(float64(lines), "lines")
			})
		}
	}
}
