package wire

import (
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim"
)

// MaxItems is the maximum number of model requests, one for each partition, key or topic, that one
// wire request may expand to.
const MaxItems = 10_000

// ErrClosed is returned for a request on a connection that has closed.
var ErrClosed = errors.New("the connection is closed")

// Conn is a client's connection to a broker, over the simulated network.
type Conn struct {
	// ClientID is the client.id of the requests that follow.
	ClientID string
	// Host is the host name that the client dialled, or empty if it is unknown.
	Host string
	// Addresses, if set, are advertised on this connection instead of the adapter's.
	Addresses []Address

	adapter *Adapter
	node    *sim.Node
	broker  kafka.BrokerID
	conn    *sim.Conn // nil once closed
	closed  func()

	exchanges []*exchange // wire requests with no response yet, oldest first
	calls     []call      // model requests with no reply yet, oldest first
}

// An exchange is one wire request. It translates to zero or more model requests, and completes
// when each has a reply.
type exchange struct {
	*Adapter
	conn              *Conn
	response          kmsg.Response
	reply             func(kmsg.Response)
	unsent            []call
	pendingReplyCount int
}

type call struct {
	exchange      *exchange
	request       sim.Message
	onReply       func() // nil if the broker sends no reply
	onTappedReply func()
}

// Dial connects a client's node to a broker. It calls closed if the broker
// refuses or closes the connection, or a fault resets it.
func (a *Adapter) Dial(from *sim.Node, to kafka.BrokerID, closed func()) *Conn {
	c := &Conn{adapter: a, node: from, broker: to, closed: closed}
	c.conn = from.Dial(a.cluster.Brokers[to-1], (*connEvents)(c))
	return c
}

// Send transmits request without waiting for earlier responses. reply is called in request order,
// possibly before Send returns, and with nil for a Produce with acks=0. It is not called if the
// connection closes first.
//
// Send retains none of the request's byte slices.
//
// If Kafka would reject request by closing the connection, Send closes it and returns an error.
func (c *Conn) Send(request kmsg.Request, reply func(kmsg.Response)) error {
	if c.conn == nil {
		return ErrClosed
	}
	x := &exchange{Adapter: c.adapter, conn: c, reply: reply}
	err := x.translateRequest(request)
	if err == nil && len(x.unsent) > MaxItems {
		err = errTooManyItems
	}
	if err != nil {
		c.Close()
		return fmt.Errorf("%s v%d: %w", kmsg.NameForKey(request.Key()), request.GetVersion(), err)
	}
	c.exchanges = append(c.exchanges, x)
	c.flushExchange(x)
	return nil
}

var errTooManyItems = fmt.Errorf("the request has more than %d partitions, keys or topics", MaxItems)

// Close closes the client side of the connection. Requests in flight are still delivered.
func (c *Conn) Close() {
	if c.conn != nil {
		c.conn.Close()
		c.conn = nil
		c.exchanges = nil
		c.calls = nil
	}
}

// enqueueRequest queues a model request. onReply may enqueue further requests.
func (x *exchange) enqueueRequest(request sim.Message, onReply func()) {
	if len(x.unsent) <= MaxItems {
		x.unsent = append(x.unsent, call{exchange: x, request: request, onReply: onReply})
	}
}

// flushExchange sends the queued requests of x, and delivers the completed responses in order.
func (c *Conn) flushExchange(x *exchange) {
	for _, call := range x.unsent {
		if x.Tap != nil {
			call.onTappedReply = x.Tap(c.node, call.request)
		}
		c.conn.Send(call.request)
		if call.onReply != nil {
			c.calls = append(c.calls, call)
			x.pendingReplyCount++
		}
	}
	x.unsent = nil
	for len(c.exchanges) > 0 && c.exchanges[0].pendingReplyCount == 0 {
		done := popFront(&c.exchanges)
		done.reply(done.response)
	}
}

// popFront removes the first item and zeroes its element, so that large record batches can be
// garbage collected.
func popFront[T any](queue *[]T) (first T) {
	first, (*queue)[0] = (*queue)[0], first
	*queue = (*queue)[1:]
	return first
}

// connEvents implements sim.Handler, so that Conn does not export those methods.
type connEvents Conn

func (*connEvents) Connected() {}

func (e *connEvents) Receive(sim.Message, time.Duration) {
	c := (*Conn)(e)
	call := popFront(&c.calls)
	call.exchange.pendingReplyCount--
	if call.onTappedReply != nil {
		call.onTappedReply()
	}
	call.onReply()
	c.flushExchange(call.exchange)
}

func (e *connEvents) Closed() {
	(*Conn)(e).Close()
	e.closed()
}
