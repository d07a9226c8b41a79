package rpc_test

import (
	"slices"
	"testing"
	"time"

	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/model/rpc"
	"github.com/txnsim/txnsim/sim"
)

type numberedRequest int

func (numberedRequest) Name() string { return "numbered" }

type noopProgram struct{}

func (noopProgram) Start() {}
func (noopProgram) Stop()  {}

// When the pause ends, a reply and the next request's arrival have the same timestamp.
func TestServerProcessesRequestsSequentially(t *testing.T) {
	w := sim.New(1)
	client, server := w.AddNode("client", sim.Application, noopProgram{}), w.AddNode("server", sim.Service, noopProgram{})
	client.Start()
	server.Start()
	var handled []sim.Message
	rpc.Serve(server, func(s *rpc.Session) func(sim.Message) {
		return func(m sim.Message) {
			handled = append(handled, m)
			if len(handled) == 2 && server.Now() < 2*time.Second {
				t.Errorf("request 1 was handled at %v, expected after the reply to request 0", server.Now())
			}
			server.After(time.Second, s.Reply)
		}
	})
	channel := rpc.NewChannel(client, server, rpc.Backoff{})
	for i, at := range []time.Duration{0, 0, 1500 * time.Millisecond} {
		w.After(at, func() { channel.Call(numberedRequest(i), time.Minute, func(kafka.Error) {}) })
	}
	w.Inject(sim.Fault{Kind: sim.Pause, Target: "server", At: 500 * time.Millisecond, For: 2 * time.Second})
	w.RunUntil(time.Minute)
	if firing := w.Firings()[0]; !firing.Fired {
		t.Fatalf("pause fault = %+v, expected it to fire", firing)
	}
	if expected := []sim.Message{numberedRequest(0), numberedRequest(1), numberedRequest(2)}; !slices.Equal(handled, expected) {
		t.Errorf("handled requests = %v, expected %v", handled, expected)
	}
}
