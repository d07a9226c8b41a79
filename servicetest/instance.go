package servicetest

import (
	"context"
	"net"
)

// Instance holds the identity and connection parameters of one start of a service.
type Instance struct {
	// Name is the service's name and a number, such as service-1. It stays the same across
	// restarts, and a zombie shares it with its replacement, so it can be a transactional id.
	Name string
	// Brokers are the bootstrap addresses. Only the Instance's dialer reaches them.
	Brokers []string
	// DatabaseURL is the connection string of System.Database. Only the Instance's dialer reaches it.
	DatabaseURL string
	// Lifetime ends when the instance is killed or has exited. Unlike the context of
	// Run, it is not cancelled by a request for a clean shutdown.
	Lifetime context.Context

	incarnation    *incarnation
	servesRequests bool
}

// DialContext connects to a broker or the database through the simulated network.
// The connection blocks while the instance is paused, and closes when it is killed.
func (in Instance) DialContext(ctx context.Context, _, address string) (net.Conn, error) {
	return in.incarnation.openConn(ctx, address)
}

// Dial is DialContext without a context. It makes an Instance a value for sarama's Net.Proxy.Dialer.
func (in Instance) Dial(network, address string) (net.Conn, error) {
	return in.DialContext(context.Background(), network, address)
}

// ReportEffect records an effect of input n outside Kafka and the database, such as an email.
// It blocks while the instance is paused. Once the instance has been killed, it records nothing
// and returns an error, and the caller must not apply the effect.
func (in Instance) ReportEffect(n int) error {
	l, err := in.incarnation, errKilled
	l.waitWhilePaused()
	l.session.Server.Do(func() {
		if l.session.IsRunning(l.process) {
			l.session.RecordEffect(l.process, n)
			err = nil
		}
	})
	return err
}

// ServeRequests calls handle with the number of each request that reaches this instance, one at
// a time, until ctx ends. A request for which handle returns nil must have its effect. One that
// fails, or whose instance is killed, may have it, and is not retried.
// It panics unless the Service sets ServesRequests.
func (in Instance) ServeRequests(ctx context.Context, handle func(n int) error) error {
	if !in.servesRequests {
		panic("ServeRequests requires Service.ServesRequests=true, got false")
	}
	l := in.incarnation
	for ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case <-l.aliveCtx.Done():
			return errKilled
		case n := <-l.session.Requests():
			l.waitWhilePaused()
			hasBegun := false
			l.session.Server.Do(func() { hasBegun = l.session.BeginRequest(l.process, n) })
			if !hasBegun {
				return errKilled
			}
			err := handle(n)
			l.waitWhilePaused()
			l.session.Server.Do(func() { l.session.CompleteRequest(n, err) })
		}
	}
	return ctx.Err()
}
