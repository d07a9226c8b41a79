package server

import (
	"cmp"
	"net"

	"github.com/txnsim/txnsim/model/wire"
	"github.com/txnsim/txnsim/sim"
)

// Clients is the name of the default node for real clients. A connection uses another node if its
// remote address is a [ClientAddr], or if its client.id is the name of a client node.
const Clients = "client"

// ClientAddr is the remote address of an in-memory connection. Its value is the source node's
// name.
type ClientAddr string

// Network implements net.Addr.
func (ClientAddr) Network() string { return "txnsim" }

func (a ClientAddr) String() string { return string(a) }

// A client is the source node of real connections, with its open sockets.
type client struct {
	*sim.Node
	sockets []*socket
}

// GetOrAddClient returns the node of a real client, creating it if necessary, or nil if name belongs to a
// node that is not a client. Call it before Run, or inside Do.
func (s *Server) GetOrAddClient(name string) *sim.Node {
	if name != "" && s.world.Node(name) == nil {
		c := &client{}
		c.Node = wire.AddClient(s.world, name, c.closeSockets)
		s.clients = append(s.clients, c)
	}
	if c := s.getClient(name); c != nil {
		return c.Node
	}
	return nil
}

// Client is the former name of GetOrAddClient.
//
// Deprecated: use GetOrAddClient.
func (s *Server) Client(name string) *sim.Node { return s.GetOrAddClient(name) }

// RegisterClientNode attributes connections from ClientAddr(n.Name) to n, a node that the caller created. Call
// it from the goroutine that calls RunStep.
func (s *Server) RegisterClientNode(n *sim.Node) {
	if s.getClient(n.Name) == nil {
		s.clients = append(s.clients, &client{Node: n})
	}
}

// getClient returns nil if name is not a client's node.
func (s *Server) getClient(name string) *client {
	for _, c := range s.clients {
		if c.Name == name {
			return c
		}
	}
	return nil
}

func (s *Server) findClient(remote net.Addr, clientID string) *client {
	if name, ok := remote.(ClientAddr); ok {
		s.GetOrAddClient(string(name))
		return s.getClient(string(name))
	}
	return cmp.Or(s.getClient(clientID), s.getClient(Clients))
}

func (c *client) closeSockets() {
	for len(c.sockets) > 0 {
		c.sockets[len(c.sockets)-1].closeConnection()
	}
}

// listFaultNodes returns the names of the nodes that f references.
func listFaultNodes(f sim.Fault) (names []string) {
	if f.Kind.Descriptor().Resource == "" && f.Target != sim.Sender && f.Target != sim.Receiver {
		names = append(names, f.Target)
	}
	for _, trigger := range f.Triggers() {
		names = append(names, trigger.From)
	}
	return append(names, f.Peers...)
}
