package pgtest

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/txnsim/txnsim/internal/apphost"
)

// A message has a type byte, and a length that counts itself but not the type.
const headerSize = 5

// The types of the frontend's messages.
const (
	typeBind         = 'B'
	typeCopyDone     = 'c'
	typeCopyFail     = 'f'
	typeFlush        = 'H'
	typeFunctionCall = 'F'
	typeParse        = 'P'
	typeQuery        = 'Q'
	typeSync         = 'S'
	typeTerminate    = 'X'
)

// The types of the backend's messages.
const (
	typeCommandComplete = 'C'
	typeCopyInResponse  = 'G'
	typeErrorResponse   = 'E'
	typeReadyForQuery   = 'Z'
)

// maxMessageSize is PostgreSQL's own limit.
const maxMessageSize = 1 << 30

// request is a client's messages up to one that makes the server respond. It is one message of the simulated network.
type request struct {
	// name is the first keyword of the SQL that is executed, or else one of the names below.
	name  string
	sql   string
	bytes []byte

	process    *apphost.Process  // of a startupRequest
	parameters map[string]string // of a startupRequest
	sessionID  uint32            // of a cancelRequest
}

const (
	startupRequest = "Startup"
	cancelRequest  = "CancelRequest"
	prepareRequest = "Parse"
	copyRequest    = "CopyData"
	emptyRequest   = "EmptyQuery"
)

// Name implements sim.Message.
func (r *request) Name() string { return r.name }

var errUnsupported = errors.New("pgtest does not support")

// requestReader splits a client's stream into requests.
type requestReader struct {
	conn       io.ReadWriter
	statements map[string]string // the SQL of each prepared statement, by name
}

// readStartup declines encryption, and returns a startupRequest or a cancelRequest.
func (r *requestReader) readStartup() (*request, error) {
	decoder := pgproto3.NewBackend(r.conn, r.conn)
	for {
		message, err := decoder.ReceiveStartupMessage()
		if err != nil {
			return nil, err
		}
		switch m := message.(type) {
		case *pgproto3.StartupMessage:
			return &request{name: startupRequest, parameters: m.Parameters}, nil
		case *pgproto3.CancelRequest:
			return &request{name: cancelRequest, sessionID: m.ProcessID}, nil
		}
		if _, err := r.conn.Write([]byte{'N'}); err != nil {
			return nil, err
		}
	}
}

// readRequest returns io.EOF after a Terminate.
func (r *requestReader) readRequest() (*request, error) {
	next := &request{name: prepareRequest}
	for {
		header := make([]byte, headerSize)
		if _, err := io.ReadFull(r.conn, header); err != nil {
			return nil, err
		}
		size := binary.BigEndian.Uint32(header[1:])
		if size < 4 || size > maxMessageSize {
			return nil, fmt.Errorf("%w a message of %d bytes", errUnsupported, size)
		}
		body := make([]byte, size-4)
		if _, err := io.ReadFull(r.conn, body); err != nil {
			return nil, err
		}
		next.bytes = append(append(next.bytes, header...), body...)
		first, rest, _ := bytes.Cut(body, []byte{0})
		second, _, _ := bytes.Cut(rest, []byte{0})
		switch header[0] {
		case typeParse:
			r.statements[string(first)] = string(second)
		case typeBind:
			next.sql = r.statements[string(second)]
			next.name = findKeyword(next.sql)
		case typeQuery:
			next.sql = string(first)
			next.name = findKeyword(next.sql)
			return next, nil
		case typeCopyDone, typeCopyFail:
			next.name = copyRequest
			return next, nil
		case typeSync, typeFunctionCall:
			return next, nil
		case typeFlush:
			return nil, fmt.Errorf("%w the Flush message of pipeline mode: end each pipeline with Sync", errUnsupported)
		case typeTerminate:
			return nil, io.EOF
		}
	}
}

var leadingKeyword = regexp.MustCompile(`^(?s:\s|\(|--[^\n]*(?:\n|$)|/\*.*?\*/)*([a-zA-Z]*)`)

func findKeyword(sql string) string {
	keyword := leadingKeyword.FindStringSubmatch(sql)[1]
	if keyword == "" {
		return emptyRequest
	}
	return strings.ToUpper(keyword)
}

// summarizeResponse returns whether a response acknowledges a COMMIT, and its error if it has one.
func summarizeResponse(response []byte) (hasCommit bool, failure *pgproto3.ErrorResponse) {
	for len(response) > 0 {
		size := 1 + int(binary.BigEndian.Uint32(response[1:]))
		switch body := response[headerSize:size]; response[0] {
		case typeCommandComplete:
			hasCommit = hasCommit || bytes.HasPrefix(body, []byte("COMMIT"))
		case typeErrorResponse:
			failure = &pgproto3.ErrorResponse{}
			_ = failure.Decode(body) // the real server encoded it
		}
		response = response[size:]
	}
	return hasCommit, failure
}

func encodeMessages[M pgproto3.Message](messages ...M) (encoded []byte) {
	for _, message := range messages {
		encoded, _ = message.Encode(encoded) // fails only above maxMessageSize
	}
	return encoded
}
