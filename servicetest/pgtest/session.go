package pgtest

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/txnsim/txnsim/internal/apphost"
	"github.com/txnsim/txnsim/model/event"
	"github.com/txnsim/txnsim/sim"
)

// The coverage points of the database.
const (
	commitAfterDisconnect sim.Case = "database-commit-after-disconnect"
	lockWait              sim.Case = "database-lock-wait"
)

// session is the server's end of a simulated connection. It implements sim.Handler.
type session struct {
	node    *node
	conn    *sim.Conn
	id      uint32 // the client's key for a CancelRequest
	process *apphost.Process
	backend *backend // nil before the startup and after the release

	queue    []*request
	running  *request // forwarded, and with no response yet
	blockers []uint32 // the pids whose locks running waited for at the last poll
	// isLockWaitCurrent is set while no blocker has acted since that poll, so that another is unnecessary.
	isLockWaitCurrent bool
	isClosed          bool

	pendingWrite string       // the SQL of the last write of the open transaction
	lastWrite    sessionEnded // zero until a write has been committed
}

func (s *session) getClientName() string { return s.conn.Peer().Name }

func (s *session) Connected() {}

// Closed does not interrupt a statement that waits for a lock: PostgreSQL detects a disconnect only when it next reads or writes.
func (s *session) Closed() {
	s.isClosed = true
	s.node.advanceSessions()
}

func (s *session) Receive(m sim.Message, sent time.Duration) {
	n, received := s.node, m.(*request)
	switch received.name {
	case startupRequest:
		s.handleStartup(received)
		return
	case cancelRequest:
		for _, target := range n.sessions {
			if target.id == received.sessionID {
				target.cancelStatement()
			}
		}
		s.conn.Close()
	default:
		if age := n.Now() - sent; age > time.Second && s.conn.IsPeerClosed() {
			sim.EmitCause(n.Node, event.LateRequestHandled{Request: event.Request{Name: received.name}, Client: s.getClientName(), Age: age})
		}
		s.queue = append(s.queue, received)
	}
	n.advanceSessions()
}

// handleStartup responds to the startup itself, so that the service needs no credential of the real server.
func (s *session) handleStartup(startup *request) {
	n := s.node
	isConnected := n.callServer(func(ctx context.Context) (err error) {
		s.backend, err = n.database.acquireBackend(ctx, startup.parameters)
		return err
	})
	if !isConnected {
		return
	}
	n.lastSessionID++
	s.id, s.process = n.lastSessionID, startup.process
	n.sessions = append(n.sessions, s)
	messages := []pgproto3.Message{&pgproto3.AuthenticationOk{}}
	for _, name := range slices.Sorted(maps.Keys(s.backend.parameters)) {
		messages = append(messages, &pgproto3.ParameterStatus{Name: name, Value: s.backend.parameters[name]})
	}
	messages = append(messages, &pgproto3.BackendKeyData{ProcessID: s.id, SecretKey: make([]byte, 4)}, &pgproto3.ReadyForQuery{TxStatus: txIdle})
	s.conn.Send(&response{name: startup.name, bytes: encodeMessages(messages...)})
}

// processNextStep completes one request or releases a closed session, and reports whether it did either.
func (s *session) processNextStep() (hasProgress bool) {
	switch {
	case s.running != nil:
		return !s.isLockWaitCurrent && s.pollStatement(nil)
	case len(s.queue) > 0:
		s.running, s.queue = s.queue[0], s.queue[1:]
		if s.running.name == copyRequest && !s.backend.isCopying {
			s.completeRequest(nil) // the COPY has failed, so the server would ignore its data
			return true
		}
		s.invalidateLockWaits()
		s.pollStatement(s.running.bytes)
		return true // even a statement that blocks may have ended a deadlock
	case s.isClosed:
		s.releaseBackend()
		return true
	default:
		return false
	}
}

// pollStatement writes unsent, if any, and reports whether the running statement has completed.
func (s *session) pollStatement(unsent []byte) (isComplete bool) {
	n := s.node
	var bytes []byte
	var blockers []uint32
	hasResult := n.callServer(func(ctx context.Context) (err error) {
		if unsent != nil {
			err = s.backend.writeRequest(unsent)
		}
		if err == nil {
			bytes, blockers, err = n.database.waitForResponse(ctx, s.backend, s.blockers != nil)
		}
		return err
	})
	if !hasResult {
		return false
	}
	if bytes != nil {
		s.completeRequest(bytes)
		return true
	}
	holderIndex := slices.IndexFunc(n.sessions, func(other *session) bool { return other.backend.pid == blockers[0] })
	if s.blockers == nil {
		n.World().Reach(lockWait)
		holder := "a prepared transaction" // whose pid is 0
		if holderIndex >= 0 {
			holder = n.sessions[holderIndex].getClientName()
		}
		sim.Emit(n.Node, lockAwaited{statement: s.running.name, client: s.getClientName(), holder: holder})
	}
	if !slices.Equal(s.blockers, blockers) {
		s.invalidateLockWaits() // it may have released a row lock before this wait
	}
	s.blockers = blockers
	s.isLockWaitCurrent = holderIndex >= 0 // any session can end a prepared transaction
	return false
}

// invalidateLockWaits must be called when s may release a lock or complete a deadlock. If s blocks
// another session, every lock wait is polled again, since any member of a deadlock can be aborted.
func (s *session) invalidateLockWaits() {
	sessions := s.node.sessions
	if slices.ContainsFunc(sessions, func(other *session) bool { return slices.Contains(other.blockers, s.backend.pid) }) {
		for _, other := range sessions {
			other.isLockWaitCurrent = false
		}
	}
}

func (s *session) cancelStatement() {
	var bytes []byte
	hasResult := s.running != nil && s.node.callServer(func(ctx context.Context) (err error) {
		bytes, err = s.node.database.cancelStatement(ctx, s.backend)
		return err
	})
	if hasResult {
		s.completeRequest(bytes)
	}
}

var writeKeywords = []string{"INSERT", "UPDATE", "DELETE", "MERGE"}

// completeRequest records the outcome of the running request, and sends its response.
func (s *session) completeRequest(bytes []byte) {
	n, name := s.node, s.running.name
	if slices.Contains(writeKeywords, name) {
		s.pendingWrite = s.running.sql
	}
	s.running, s.blockers, s.isLockWaitCurrent = nil, nil, false
	s.invalidateLockWaits()
	hasCommit, failure := summarizeResponse(bytes)
	if failure != nil {
		sim.Emit(n.Node, statementFailed{statement: name, client: s.getClientName(), code: failure.Code, message: failure.Message})
	}
	if hasCommit && s.conn.IsPeerClosed() {
		n.World().Reach(commitAfterDisconnect)
	}
	// Any statement outside a transaction block may have written, even a SELECT.
	isAutocommit := s.backend.txStatus == txIdle && name != prepareRequest && name != emptyRequest && name != "ROLLBACK"
	if hasCommit || isAutocommit {
		n.recordCommit(s)
	}
	// The COMMIT of a failed transaction rolls back with no error.
	isCommitted := failure == nil && (hasCommit || isAutocommit && name != "COMMIT")
	if isCommitted && s.pendingWrite != "" {
		s.lastWrite = sessionEnded{client: s.getClientName(), sql: s.pendingWrite, commitTime: n.Now()}
	}
	if s.backend.txStatus == txIdle {
		s.pendingWrite = ""
	}
	s.conn.Send(&response{name: name, bytes: bytes})
}

func (s *session) releaseBackend() {
	n := s.node
	s.invalidateLockWaits()
	if s.lastWrite.sql != "" {
		sim.Emit(n.Node, s.lastWrite)
	}
	if s.backend.txStatus != txIdle {
		sim.Emit(n.Node, transactionRolledBack{client: s.getClientName()})
	}
	if n.callServer(func(ctx context.Context) error { return n.database.releaseBackend(ctx, s.backend) }) {
		n.sessions = slices.DeleteFunc(n.sessions, func(other *session) bool { return other == s })
		s.backend = nil
	}
}
