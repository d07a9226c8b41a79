package server

import (
	"net"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/model/wire"
)

// A transport carries the responses of a socket to its client. Its methods do not block.
type transport interface {
	sendResponse(response)
	// closeAfterResponses closes the connection once the client has the responses that were sent.
	closeAfterResponses()
	// abortConnection closes the connection at once.
	abortConnection()
}

// A socket bridges a real connection to a simulated one. Only Run's goroutine accesses it.
type socket struct {
	server        *Server
	transport     transport
	local, remote net.Addr
	broker        kafka.BrokerID
	endpoint      *Endpoint // may be nil

	// The first request, which identifies the client, sets client and conn.
	client   *client
	conn     *wire.Conn
	isClosed bool
}

func (k *socket) forwardRequest(r request) {
	s := k.server
	if k.isClosed {
		return
	}
	if k.conn == nil {
		k.client = s.findClient(k.remote, r.clientID)
		if k.endpoint != nil {
			k.client = k.endpoint.client
		}
		if k.client == nil || !k.client.Up() {
			k.closeConnection()
			return
		}
		k.client.sockets = append(k.client.sockets, k)
		k.conn = s.adapter.Dial(k.client.Node, k.broker, k.closeConnection)
		k.conn.Host, _, _ = net.SplitHostPort(k.local.String())
		if k.endpoint != nil {
			k.conn.Addresses = k.endpoint.addresses
		}
	}
	if k.endpoint != nil {
		k.endpoint.recordRequest(r.body)
	}
	k.conn.ClientID = r.clientID
	id := r.correlationID
	reply := func(body kmsg.Response) {
		k.transport.sendResponse(response{id, body})
		s.YieldToClients()
	}
	if err := k.conn.Send(r.body, reply); err != nil {
		k.closeWithError(err)
	}
}

func (k *socket) closeWithError(reason error) {
	if !k.isClosed {
		k.server.emitSocketFailure(k.broker, "drops the connection from "+k.remote.String(), reason)
		k.closeConnection()
	}
}

// closeConnection closes the simulated connection now, and the real one once the
// responses that have arrived are written.
func (k *socket) closeConnection() {
	if k.isClosed {
		return
	}
	k.isClosed = true
	if k.conn != nil {
		k.client.sockets = slices.DeleteFunc(k.client.sockets, func(other *socket) bool { return other == k })
		k.conn.Close()
	}
	k.transport.closeAfterResponses()
	k.server.YieldToClients()
}
