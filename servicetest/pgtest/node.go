package pgtest

import (
	"context"
	"fmt"
	"slices"

	"github.com/txnsim/txnsim/internal/realclient"
	"github.com/txnsim/txnsim/sim"
)

// NodeName is the database's name as a target of faults.
const NodeName = "postgres"

// node represents the real server in the world of one run. It executes each request at the virtual
// instant at which that arrives. The world's goroutine owns it.
type node struct {
	*sim.Node
	database *Database
	run      *realclient.Session

	sessions      []*session // that have a backend, oldest first
	lastSessionID uint32
	watchedRows   map[string]rowValues // by Watch.Table, after the last commit
	failure       error                // the first of the real server
}

func newNode(d *Database, run *realclient.Session) *node {
	n := &node{database: d, run: run, watchedRows: map[string]rowValues{}}
	n.Node = run.GetWorld().AddNode(NodeName, sim.Service, (*program)(n))
	n.Start()
	return n
}

// program implements sim.Program. Committed transactions survive a crash. The sessions are
// rolled back at the restart, since no client can observe them in between.
type program node

func (p *program) Start() {
	n := (*node)(p)
	for _, s := range n.sessions {
		s.isClosed, s.queue = true, nil
	}
	for _, s := range slices.Clone(n.sessions) {
		s.cancelStatement()
	}
	n.advanceSessions()
	n.Listen(func(conn *sim.Conn) sim.Handler { return &session{node: n, conn: conn} })
}

func (p *program) Stop() { p.Exit() }

// callServer runs f on the real server, and reports whether it succeeded. A failure ends the run.
func (n *node) callServer(f func(context.Context) error) bool {
	if n.failure != nil {
		return false
	}
	if err := n.database.runOutsideBubble(f); err != nil {
		n.failRun(err)
	}
	return n.failure == nil
}

func (n *node) failRun(err error) {
	if n.failure == nil {
		n.failure = fmt.Errorf("pgtest: %w", err)
		n.World().Fail(n.failure)
	}
}

// advanceSessions runs every session until it is idle or waits for a lock. One
// session's progress can release the lock that another waits for.
func (n *node) advanceSessions() {
	for hasProgress := true; hasProgress && n.failure == nil; {
		hasProgress = false
		for _, s := range slices.Clone(n.sessions) {
			hasProgress = s.processNextStep() || hasProgress
		}
	}
}

// recordCommit adds the rows that s has just committed to the history and the trace.
func (n *node) recordCommit(s *session) {
	var result snapshot
	hasResult := n.callServer(func(ctx context.Context) (err error) {
		result, err = n.database.querySnapshot(ctx)
		return err
	})
	if !hasResult {
		return
	}
	for i, watch := range n.database.options.Watches {
		n.emitRowChanges(s, watch, result.watchedRows[i])
	}
	for i, effects := range n.database.options.Effects {
		inserted, deleted := n.run.RecordRows(s.process, effects.Table, result.inputNumbers[i])
		for _, row := range inserted {
			sim.Emit(n.Node, rowCommitted{row: row, table: effects.Table, client: s.getClientName()})
		}
		if len(deleted) > 0 {
			sim.Emit(n.Node, rowsDeleted{records: deleted, table: effects.Table, client: s.getClientName()})
		}
	}
}

// Detach implements realclient.Attachment.
func (n *node) Detach() error {
	if n.failure != nil {
		for _, s := range n.sessions {
			s.backend.conn.Close()
		}
		return n.failure
	}
	return n.database.runOutsideBubble(func(ctx context.Context) error {
		for _, s := range n.sessions {
			if s.running == nil {
				continue
			}
			if _, err := n.database.cancelStatement(ctx, s.backend); err != nil {
				return err
			}
		}
		for _, s := range n.sessions {
			if err := n.database.releaseBackend(ctx, s.backend); err != nil {
				return err
			}
		}
		return nil
	})
}
