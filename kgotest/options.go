package kgotest

import (
	"context"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/txnsim/txnsim/servicetest"
)

// NewOptions returns the options that connect a kgo client to the cluster of a servicetest
// run. They also close the clients that a killed instance leaves open.
func NewOptions(in servicetest.Instance) []kgo.Opt {
	clients := &clientSet{open: map[*kgo.Client]bool{}}
	context.AfterFunc(in.Lifetime, func() {
		// The service has one second to close its own clients. Closing the rest unblocks calls
		// that take no context. The second pass closes the clients that their callers then create.
		time.AfterFunc(time.Second, clients.closeAll)
		time.AfterFunc(5*time.Minute, clients.closeAll)
	})
	return []kgo.Opt{kgo.SeedBrokers(in.Brokers...), kgo.Dialer(in.DialContext), kgo.WithHooks(clients)}
}

// clientSet tracks the open clients of one incarnation.
type clientSet struct {
	mu   sync.Mutex
	open map[*kgo.Client]bool
}

// OnNewClient implements kgo.HookNewClient.
func (s *clientSet) OnNewClient(client *kgo.Client) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.open[client] = true
}

// OnClientClosed implements kgo.HookClientClosed.
func (s *clientSet) OnClientClosed(client *kgo.Client) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.open, client)
}

func (s *clientSet) closeAll() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for client := range s.open {
		go client.CloseAllowingRebalance()
	}
	clear(s.open)
}
