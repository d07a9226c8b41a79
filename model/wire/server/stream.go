package server

import (
	"bufio"
	"errors"
	"net"
	"time"

	"github.com/txnsim/txnsim/model/kafka"
)

const (
	// maxInFlightRequests limits a stream's requests without a response. Further requests stay in the
	// TCP buffer, so a client that never reads cannot exhaust the server's memory.
	maxInFlightRequests = 8
	// closeTimeout is the write timeout for the remaining responses of a closing stream.
	closeTimeout = 5 * time.Second
)

// A stream is the transport of an accepted connection. It has a reader and a writer goroutine,
// so that the simulation never blocks on a client.
type stream struct {
	tcp           net.Conn
	inFlightSlots chan struct{} // semaphore of size maxInFlightRequests
	responses     chan response
	closed        chan struct{} // closed when runWriteLoop returns
}

func (s *Server) openStream(tcp net.Conn, broker kafka.BrokerID, endpoint *Endpoint) {
	if endpoint != nil {
		if endpoint.isClosed {
			tcp.Close()
			return
		}
		endpoint.hasAccepted = true
	}
	t := &stream{
		tcp: tcp, inFlightSlots: make(chan struct{}, maxInFlightRequests), responses: make(chan response, maxInFlightRequests), closed: make(chan struct{}),
	}
	k := &socket{server: s, transport: t, local: tcp.LocalAddr(), remote: tcp.RemoteAddr(), broker: broker, endpoint: endpoint}
	s.sockets[k] = true
	s.goroutines.Go(func() { t.runReadLoop(k) })
	s.goroutines.Go(t.runWriteLoop)
}

func (t *stream) runReadLoop(k *socket) {
	err := t.readRequests(k)
	k.server.submitWork(func() {
		if parseErr, ok := errors.AsType[malformedError](err); ok {
			k.closeWithError(parseErr)
		}
		k.closeConnection()
	})
	<-t.closed
	k.server.submitWork(func() { delete(k.server.sockets, k) })
}

func (t *stream) readRequests(k *socket) error {
	frames := frameReader{from: bufio.NewReader(t.tcp)}
	for {
		r, err := frames.readRequest()
		if err != nil {
			return err
		}
		select {
		case t.inFlightSlots <- struct{}{}:
			k.server.Do(func() { k.forwardRequest(r) }) // the adapter retains no slice of the frame
		case <-t.closed:
			return nil
		}
	}
}

func (t *stream) runWriteLoop() {
	defer close(t.closed)
	defer t.tcp.Close()
	var frame []byte
	for r := range t.responses {
		if r.body != nil {
			frame = r.appendTo(frame[:0])
			if _, err := t.tcp.Write(frame); err != nil {
				return
			}
		}
		if cap(frame) > maxRetainedBufferBytes && len(frame) < maxRetainedBufferBytes {
			frame = nil
		}
		<-t.inFlightSlots
	}
}

func (t *stream) sendResponse(r response) { t.responses <- r }

func (t *stream) closeAfterResponses() {
	close(t.responses)
	if t.tcp.SetWriteDeadline(time.Now().Add(closeTimeout)) != nil {
		t.tcp.Close()
	}
}

func (t *stream) abortConnection() { t.tcp.Close() }
