package server

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/model/wire"
	"github.com/txnsim/txnsim/sim"
)

// Endpoint is a set of loopback ports, one for each broker, that belongs to one node. The brokers
// are advertised at those ports, so every connection of a program is attributed to that node. Call
// its methods from the goroutine that calls RunStep.
type Endpoint struct {
	server      *Server
	client      *client
	ports       []*port
	addresses   []wire.Address
	bootstrap   []string
	hasAccepted bool
	hasFetched  bool
	isClosed    bool

	softwareName, softwareVersion string
}

// OpenEndpoint opens an Endpoint for n, a node that the caller created. Call it from the goroutine
// that calls RunStep.
func (s *Server) OpenEndpoint(n *sim.Node) (*Endpoint, error) {
	listeners, err := Listen("127.0.0.1:0", len(s.cluster.Brokers))
	if err != nil {
		return nil, err
	}
	s.RegisterClientNode(n)
	e := &Endpoint{server: s, client: s.getClient(n.Name)}
	for i, l := range listeners {
		address, _ := toAdvertisedAddress(l.Addr()) // a TCP address always has a port
		p := &port{server: s, broker: kafka.BrokerID(i + 1), endpoint: e}
		p.startAccepting(l)
		e.ports = append(e.ports, p)
		e.addresses = append(e.addresses, address)
		e.bootstrap = append(e.bootstrap, l.Addr().String())
	}
	s.ports = append(s.ports, e.ports...)
	return e, nil
}

// Bootstrap returns the brokers' addresses, in order of their ids.
func (e *Endpoint) Bootstrap() []string { return e.bootstrap }

// HasAccepted reports whether any port has accepted a connection.
func (e *Endpoint) HasAccepted() bool { return e.hasAccepted }

// HasFetched reports whether any connection has sent a Fetch.
func (e *Endpoint) HasFetched() bool { return e.hasFetched }

// ClientSoftware returns the client software of the first ApiVersions request that had one, or empty strings.
func (e *Endpoint) ClientSoftware() (name, version string) { return e.softwareName, e.softwareVersion }

func (e *Endpoint) recordRequest(body kmsg.Request) {
	switch request := body.(type) {
	case *kmsg.FetchRequest:
		e.hasFetched = true
	case *kmsg.ApiVersionsRequest:
		if e.softwareName == "" {
			e.softwareName = request.ClientSoftwareName
			e.softwareVersion = request.ClientSoftwareVersion
		}
	}
}

// Close closes the ports and their connections. Requests that the server has not read are discarded.
func (e *Endpoint) Close() {
	e.isClosed = true
	for _, p := range e.ports {
		p.listener.Close()
	}
	e.server.ports = slices.DeleteFunc(e.server.ports, func(p *port) bool { return p.endpoint == e })
	for k := range e.server.sockets {
		if k.endpoint == e {
			k.closeConnection()
		}
	}
}
