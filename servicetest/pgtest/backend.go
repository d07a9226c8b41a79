package pgtest

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"net"
	"os"
	"slices"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
)

// backend is a real connection to PostgreSQL. Its methods run inside Database.runOutsideBubble.
type backend struct {
	conn       net.Conn
	pid        uint32
	poolKey    string
	parameters map[string]string // that the server reported at startup

	buffer     []byte // of the response that is being read
	parsedSize int    // of the complete messages in buffer
	isCopying  bool   // the server waits for the data of a COPY FROM
	txStatus   byte   // of the last ReadyForQuery
}

// The transaction status of a session outside a transaction block.
const txIdle = 'I'

// response is the server's messages up to a ReadyForQuery or a CopyInResponse.
type response struct {
	name  string // of the request
	bytes []byte
}

// Name implements sim.Message.
func (r *response) Name() string { return r.name }

// acquireBackend returns a session with the client's startup parameters, as the test's role and in its database.
func (d *Database) acquireBackend(ctx context.Context, parameters map[string]string) (*backend, error) {
	parameters = maps.Clone(parameters)
	delete(parameters, "user")
	delete(parameters, "database")
	poolKey := fmt.Sprintf("%q", parameters)
	if idle := d.idleBackends[poolKey]; len(idle) > 0 {
		d.idleBackends[poolKey] = idle[:len(idle)-1]
		return idle[len(idle)-1], nil
	}
	config := d.config.Config.Copy()
	maps.Copy(config.RuntimeParams, parameters)
	conn, err := pgconn.ConnectConfig(ctx, config)
	if err != nil {
		return nil, err
	}
	if err := conn.SyncConn(ctx); err != nil {
		return nil, errors.Join(err, conn.Close(ctx))
	}
	hijacked, err := conn.Hijack()
	if err != nil {
		return nil, err
	}
	return &backend{conn: hijacked.Conn, pid: hijacked.PID, poolKey: poolKey, parameters: hijacked.ParameterStatuses, txStatus: txIdle}, nil
}

// releaseBackend rolls back and resets a session that has no statement running, and pools it.
// Unlike after a disconnect, its locks are certain to have been released on return.
func (d *Database) releaseBackend(ctx context.Context, b *backend) error {
	var requests []pgproto3.FrontendMessage
	if b.isCopying {
		requests = append(requests, &pgproto3.CopyFail{Message: "the connection has closed"})
	}
	if b.isCopying || b.txStatus != txIdle {
		requests = append(requests, &pgproto3.Query{String: "ROLLBACK"})
	}
	requests = append(requests, &pgproto3.Query{String: "DISCARD ALL"})
	for _, message := range requests {
		if err := b.writeRequest(encodeMessages(message)); err != nil {
			return err
		}
		if _, err := b.readResponse(ctx, operationTimeout); err != nil {
			return err
		}
	}
	d.idleBackends[b.poolKey] = append(d.idleBackends[b.poolKey], b)
	return nil
}

func (b *backend) writeRequest(request []byte) error {
	// The server may block on its response, or on a lock, before it has read a large request.
	const maxSynchronousSize = 32 << 10
	if len(request) > maxSynchronousSize {
		go func() { _, _ = b.conn.Write(request) }() // a failure also fails the next read
		return nil
	}
	_, err := b.conn.Write(request)
	return err
}

// readResponse returns the next response, or nil if it is still incomplete after timeout.
func (b *backend) readResponse(ctx context.Context, timeout time.Duration) ([]byte, error) {
	if err := b.conn.SetReadDeadline(time.Now().Add(timeout)); err != nil {
		return nil, err
	}
	for {
		if complete := b.takeResponse(); complete != nil {
			return complete, nil
		}
		b.buffer = slices.Grow(b.buffer, 4096)
		size, err := b.conn.Read(b.buffer[len(b.buffer):cap(b.buffer)])
		b.buffer = b.buffer[:len(b.buffer)+size]
		if errors.Is(err, os.ErrDeadlineExceeded) {
			if timeout < operationTimeout && ctx.Err() == nil {
				return nil, nil
			}
			return nil, fmt.Errorf("a statement has run for %v of real time without waiting for a lock", operationTimeout)
		}
		if err != nil {
			return nil, fmt.Errorf("the server closed a session: %w", err)
		}
	}
}

// takeResponse removes a complete response from the buffer, or returns nil.
func (b *backend) takeResponse() []byte {
	for len(b.buffer) >= b.parsedSize+headerSize {
		message := b.buffer[b.parsedSize:]
		size := 1 + int(binary.BigEndian.Uint32(message[1:]))
		if len(message) < size {
			return nil
		}
		b.parsedSize += size
		if message[0] != typeReadyForQuery && message[0] != typeCopyInResponse {
			continue
		}
		b.isCopying = message[0] == typeCopyInResponse
		if !b.isCopying {
			b.txStatus = message[headerSize]
		}
		complete := slices.Clone(b.buffer[:b.parsedSize])
		b.buffer, b.parsedSize = slices.Delete(b.buffer, 0, b.parsedSize), 0
		return complete
	}
	return nil
}

// lockPollInterval is the real time after which a missing response is checked for a lock wait.
const lockPollInterval = 2 * time.Millisecond

// blockersQuery returns the sessions that $1 waits for, unless it is part of a deadlock. The
// server breaks a deadlock after deadlock_timeout, which passes in real time.
const blockersQuery = `WITH RECURSIVE blocker(pid) AS (
	SELECT unnest(pg_blocking_pids($1)) UNION SELECT unnest(pg_blocking_pids(pid)) FROM blocker)
SELECT CASE WHEN $1 IN (SELECT pid FROM blocker) THEN '{}' ELSE pg_blocking_pids($1) END`

// waitForResponse returns the response of b, or else the pids of the sessions whose locks it waits for.
// A blocker that is itself still running may finish at any moment, so the caller must poll again later.
func (d *Database) waitForResponse(ctx context.Context, b *backend, isBlocked bool) (complete []byte, blockers []uint32, err error) {
	for {
		if !isBlocked {
			complete, err = b.readResponse(ctx, lockPollInterval)
			if complete != nil || err != nil {
				return complete, nil, err
			}
		}
		err = d.admin.QueryRow(ctx, blockersQuery, int32(b.pid)).Scan(&blockers)
		if len(blockers) > 0 || err != nil {
			return nil, blockers, err
		}
		isBlocked = false
	}
}

// cancelStatement cancels the running statement of b, and returns its response.
func (d *Database) cancelStatement(ctx context.Context, b *backend) ([]byte, error) {
	if _, err := d.admin.Exec(ctx, "SELECT pg_cancel_backend($1)", int32(b.pid)); err != nil {
		return nil, err
	}
	return b.readResponse(ctx, operationTimeout)
}
