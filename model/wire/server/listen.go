package server

import (
	"cmp"
	"fmt"
	"math"
	"net"
	"strconv"

	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/model/wire"
)

// Listen opens one TCP listener for each broker, on consecutive ports starting at the port of
// address. An empty host selects loopback, and port 0 selects ephemeral ports.
func Listen(address string, brokers int) (listeners []net.Listener, err error) {
	host, first, err := splitAddress(address)
	if err != nil {
		return nil, err
	}
	if first+brokers-1 > math.MaxUint16 {
		return nil, fmt.Errorf("first port %d with cluster.brokers=%d exceeds the maximum port 65535", first, brokers)
	}
	for i := range brokers {
		port := first
		if first != 0 {
			port += i
		}
		l, err := listenTCP(net.JoinHostPort(cmp.Or(host, "127.0.0.1"), strconv.Itoa(port)))
		if err != nil {
			for _, opened := range listeners {
				opened.Close()
			}
			return nil, fmt.Errorf("%v: %w", kafka.BrokerID(i+1), err)
		}
		listeners = append(listeners, l)
	}
	return listeners, nil
}

type tcpListener struct{ net.Listener }

func listenTCP(address string) (Reopener, error) {
	l, err := net.Listen("tcp", address)
	return tcpListener{l}, err
}

func (l tcpListener) Reopen() (Reopener, error) { return listenTCP(l.Addr().String()) }

func splitAddress(address string) (host string, port int, err error) {
	host, digits, err := net.SplitHostPort(address)
	n, portErr := strconv.ParseUint(digits, 10, 16)
	if err != nil || portErr != nil {
		return "", 0, fmt.Errorf("address %q is not a HOST:PORT, such as 127.0.0.1:9092", address)
	}
	return host, int(n), nil
}

// toAdvertisedAddress omits a wildcard host, which clients cannot dial.
func toAdvertisedAddress(listening net.Addr) (wire.Address, error) {
	host, port, err := splitAddress(listening.String())
	if net.ParseIP(host).IsUnspecified() {
		host = ""
	}
	return wire.Address{Host: host, Port: int32(port)}, err
}
