package database

import (
	"errors"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/txnsim/txnsim/checker"
	"github.com/txnsim/txnsim/internal/history"
	"github.com/txnsim/txnsim/model/client"
	"github.com/txnsim/txnsim/sim"
)

const second = time.Second

type fixture struct {
	*testing.T
	world    *sim.World
	recorder *history.Recorder
	server   *Server
	tasks    []*sim.Task
}

func newFixture(t *testing.T, seed uint64, faults ...sim.Fault) *fixture {
	f := &fixture{T: t, world: sim.New(seed), recorder: new(history.Recorder)}
	f.recorder.Reset(f.world)
	f.server = New(f.world, f.recorder, "db", "t")
	f.server.Node.Start()
	f.world.Inject(faults...)
	return f
}

type noopProgram struct{}

func (noopProgram) Start() {}
func (noopProgram) Stop()  {}

// startClient runs body at time start on a new node. Nodes are named c1, c2 and so on.
func (f *fixture) startClient(start time.Duration, body func(c *Client, sleep func(time.Duration))) {
	node := f.world.AddNode("c"+strconv.Itoa(len(f.tasks)+1), sim.Application, noopProgram{})
	node.Start()
	f.tasks = append(f.tasks, node.Go(func() {
		node.Task().Sleep(start)
		body(f.server.Connect(node, ""), node.Task().Sleep)
	}))
}

// runAndCheckHistory runs the clients to completion, and checks the history against every guarantee.
func (f *fixture) runAndCheckHistory() {
	f.Helper()
	defer f.world.Close()
	f.world.RunUntil(time.Hour)
	if err := f.world.Failure(); err != nil || slices.ContainsFunc(f.tasks, func(t *sim.Task) bool { return !t.Done() }) {
		f.Fatalf("a client task did not finish within 1h; World.Failure = %v", err)
	}
	f.server.RecordFinalRead(f.recorder.AddClient(checker.Client{Final: true}))
	result := checker.Check(&f.recorder.History, checker.Guarantees()...)
	pendingWork := f.server.DescribePendingWork()
	if len(result.Anomalies)+len(result.Undecided) > 0 || pendingWork != "" {
		f.Errorf("result = %+v, pending work = %q; expected no anomaly and no pending work", result, pendingWork)
	}
}

// assertEqual compares errors with errors.Is, and other values with ==.
func (f *fixture) assertEqual(label string, got, expected any) {
	f.Helper()
	gotErr, _ := got.(error)
	expectedErr, isError := expected.(error)
	isMatch := got == expected || isError && errors.Is(gotErr, expectedErr)
	if !isMatch {
		f.Errorf("%s: got %v, expected %v", label, got, expected)
	}
}

func readKey(c *Client, key string) (value string) {
	if err := c.Transact(func(tx *Tx) { value = tx.Get(key) }); err != nil {
		return err.Error()
	}
	return value
}

func formatRows(rows []client.Record, err error) (text string) {
	for _, r := range rows {
		text += r.Value + strconv.FormatInt(r.Offset, 10)
	}
	if err != nil {
		return err.Error()
	}
	return text
}

func beginAndInsertRow(c *Client, value string) *Tx {
	tx := c.Begin()
	tx.Insert("t", client.Record{Value: value})
	return tx
}

func TestKeyedRowsSupportConditionalWrites(t *testing.T) {
	f := newFixture(t, 1)
	f.startClient(0, func(c *Client, _ func(time.Duration)) {
		f.assertEqual("commit", c.Transact(func(tx *Tx) {
			f.assertEqual("first create", tx.Create("k", "a"), true)
			f.assertEqual("second create", tx.Create("k", "b"), false)
			f.assertEqual("stale swap", tx.Swap("k", "b", "c"), false)
			f.assertEqual("own write", tx.Get("k"), "a")
			f.assertEqual("swap", tx.Swap("k", "a", "d"), true)
		}), nil)
		tx := c.Begin()
		tx.Put("k", "e")
		tx.Rollback()
		f.assertEqual("commit after rollback", tx.Commit(), errEnded)
		f.assertEqual("value", readKey(c, "k"), "d")
	})
	f.runAndCheckHistory()
}

func TestUniqueKeyWaitsForConcurrentTransaction(t *testing.T) {
	for _, commits := range []bool{true, false} {
		f := newFixture(t, 1)
		f.startClient(0, func(c *Client, sleep func(time.Duration)) {
			tx := c.Begin()
			tx.Create("k", "a")
			sleep(2 * second)
			if commits {
				f.assertEqual("commit", tx.Commit(), nil)
			}
			tx.Rollback()
		})
		f.startClient(second, func(c *Client, _ func(time.Duration)) {
			f.assertEqual("commit", c.Transact(func(tx *Tx) { f.assertEqual("created", tx.Create("k", "b"), !commits) }), nil)
		})
		f.runAndCheckHistory()
	}
}

func TestIDsAreAllocatedBeforeCommit(t *testing.T) {
	f := newFixture(t, 1)
	f.startClient(0, func(c *Client, sleep func(time.Duration)) {
		tx := beginAndInsertRow(c, "a")
		sleep(2 * second)
		f.assertEqual("commit", tx.Commit(), nil)
	})
	f.startClient(second, func(c *Client, sleep func(time.Duration)) {
		beginAndInsertRow(c, "x").Rollback()
		f.assertEqual("commit", beginAndInsertRow(c, "b").Commit(), nil)
		rows, err := c.Unmarked("t")
		f.assertEqual("early", formatRows(rows, err), "b3")
		f.assertEqual("mark", c.Mark(rows[0]), nil)
		f.assertEqual("marked", formatRows(c.Unmarked("t")), "")
		sleep(2 * second)
		f.assertEqual("all", formatRows(c.After("t", 0)), "a1b3")
		f.assertEqual("after 1", formatRows(c.After("t", 1)), "b3")
		f.assertEqual("past the end", formatRows(c.After("t", 9)), "")
		f.assertEqual("late", formatRows(c.Unmarked("t")), "a1")
	})
	f.runAndCheckHistory()
}

func TestCrashKeepsOnlyPreparedTransactions(t *testing.T) {
	f := newFixture(t, 1, sim.Fault{Kind: sim.Crash, Target: "db", At: second, For: second})
	f.startClient(0, func(c *Client, sleep func(time.Duration)) {
		tx := beginAndInsertRow(c, "a")
		tx.Put("k", "a")
		f.assertEqual("prepare", tx.Prepare("x"), nil)
		f.assertEqual("prepare under the same name", beginAndInsertRow(c, "b").Prepare("x"), ErrRolledBack)
		tx = beginAndInsertRow(c, "c")
		tx.Put("open", "c")
		sleep(3 * second)
		f.assertEqual("commit across the crash", tx.Commit(), ErrRolledBack)
	})
	f.startClient(4*second, func(c *Client, _ func(time.Duration)) {
		f.assertEqual("open row", readKey(c, "open"), "")
		f.assertEqual("prepared row", readKey(c, "k"), errLockTimeout.Error())
		names, _ := c.Prepared()
		f.assertEqual("in doubt", slices.Equal(names, []string{"x"}) && f.server.DescribePendingWork() != "", true)
		f.assertEqual("commit prepared", errors.Join(c.CommitPrepared("x"), c.CommitPrepared("x"), c.RollbackPrepared("x")), nil)
		f.assertEqual("committed row", readKey(c, "k"), "a")
		f.assertEqual("next id", beginAndInsertRow(c, "d").Commit(), nil)
		f.assertEqual("rows", formatRows(c.After("t", 0)), "a1d4")
	})
	f.runAndCheckHistory()
	f.assertEqual("blocked", f.world.Reached()[BlockedByPrepared], 1)
}

func TestCommitAppliesAfterClientTimeout(t *testing.T) {
	f := newFixture(t, 1, sim.Fault{Kind: sim.Hold, On: &sim.Trigger{Event: "COMMIT"}, For: SocketTimeout + 2*second})
	f.startClient(0, func(c *Client, _ func(time.Duration)) {
		tx := beginAndInsertRow(c, "a")
		tx.Put("k", "a")
		f.assertEqual("commit", tx.Commit(), ErrNoAnswer)
		f.assertEqual("a plain read", formatRows(c.After("t", 0)), "")
		f.assertEqual("a locking read", readKey(c, "k"), "a")
	})
	f.runAndCheckHistory()
	f.assertEqual("unknown", f.world.Reached()[CommitOutcomeUnknown], 1)
}

// Each client increments two keyed rows, in either lock order, and inserts one table row per increment.
func TestCountersStayConsistentUnderFaults(t *testing.T) {
	outcomes := map[error]int{}
	for seed := range uint64(150) {
		r := sim.NewRand(seed, "faults")
		var faults []sim.Fault
		for _, kind := range []sim.FaultKind{sim.Crash, sim.Pause, sim.Partition} {
			faults = append(faults, sim.Fault{Kind: kind, Target: "db", At: r.Between(0, 60*time.Millisecond), For: r.Between(0, 2*SocketTimeout)})
		}
		f := newFixture(t, seed, append(faults, sim.Fault{Kind: sim.Reset, Target: "c1", At: r.Between(0, 60*time.Millisecond)})...)
		for _, keys := range [][]string{{"a", "b"}, {"a", "b"}, {"b", "a"}}[:2+seed%2] {
			f.startClient(0, func(c *Client, _ func(time.Duration)) {
				for range 10 {
					err := c.Transact(func(tx *Tx) {
						for _, key := range keys {
							tx.Put(key, tx.Get(key)+"x")
						}
						tx.Insert("t", client.Record{})
					})
					outcomes[errors.Unwrap(err)]++
				}
			})
		}
		f.startClient(30*time.Minute, func(c *Client, _ func(time.Duration)) {
			rows, _ := c.After("t", 0)
			f.assertEqual("a", len(readKey(c, "a")), len(rows))
			f.assertEqual("b", len(readKey(c, "b")), len(rows))
		})
		f.runAndCheckHistory()
	}
	if outcomes[nil] == 0 || outcomes[ErrRolledBack] == 0 || outcomes[ErrNoAnswer] == 0 {
		t.Errorf("outcome counts = %v, expected success, ErrRolledBack and ErrNoAnswer at least once each", outcomes)
	}
}
