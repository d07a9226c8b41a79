package kafka

import (
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/txnsim/txnsim/experiments/conformance"
)

// Send sends a request exactly as given. A client library would choose its
// own versions, retry, and queue requests behind one that is pending.
func (c *Cluster) Send(broker int32, req kmsg.Request) conformance.Reply {
	var (
		resp kmsg.Response
		err  error
		done = make(chan struct{})
	)
	frame := kmsg.NewRequestFormatter(kmsg.FormatterClientID("conformance")).AppendRequest(nil, req, 1)
	go func() {
		defer close(done)
		resp = req.ResponseKind()
		err = c.nodes[broker].sendOnPooledConn(frame, resp)
	}()
	return func(timeout time.Duration) (kmsg.Response, error) {
		select {
		case <-done:
			return resp, err
		case <-time.After(timeout):
			return nil, conformance.ErrPending
		}
	}
}

// A connPool holds the idle connections to one node.
type connPool struct {
	address string
	mu      sync.Mutex
	idle    []net.Conn
}

func (p *connPool) acquireConn() (net.Conn, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.idle) == 0 {
		return net.Dial("tcp", p.address)
	}
	conn := p.idle[0]
	p.idle = p.idle[1:]
	return conn, nil
}

func (p *connPool) closeIdleConns() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, conn := range p.idle {
		conn.Close()
	}
	p.idle = nil
}

func (p *connPool) sendOnPooledConn(frame []byte, resp kmsg.Response) error {
	conn, err := p.acquireConn()
	if err != nil {
		return err
	}
	if err := exchangeFrames(conn, frame, resp); err != nil {
		conn.Close()
		return fmt.Errorf("%s: %w", kmsg.NameForKey(resp.Key()), err)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = append(p.idle, conn)
	return nil
}

func exchangeFrames(conn net.Conn, frame []byte, resp kmsg.Response) error {
	if _, err := conn.Write(frame); err != nil {
		return err
	}
	var size uint32
	if err := binary.Read(conn, binary.BigEndian, &size); err != nil {
		return err
	}
	body := kbin.Reader{Src: make([]byte, size)}
	if _, err := io.ReadFull(conn, body.Src); err != nil {
		return err
	}
	body.Int32() // the correlation id
	if resp.IsFlexible() && resp.Key() != kmsg.ApiVersions.Int16() {
		kmsg.SkipTags(&body)
	}
	return resp.ReadFrom(body.Src)
}
