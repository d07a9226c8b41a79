package rpc_test

import (
	"testing"
	"time"

	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/model/rpc"
	"github.com/txnsim/txnsim/sim"
)

// Each retry is queued at the start of a reconnect backoff, and its deadline passes before the backoff ends.
func TestChannelReconnectsWithTimeoutBelowBackoff(t *testing.T) {
	const (
		requestTimeout   = 500 * time.Millisecond
		reconnectBackoff = time.Second
		pauseDuration    = 3 * time.Second
	)
	w := sim.New(1)
	defer w.Close()
	client := w.AddNode("client", sim.Application, noopProgram{})
	server := w.AddNode("server", sim.Service, noopProgram{})
	client.Start()
	server.Start()
	rpc.Serve(server, func(s *rpc.Session) func(sim.Message) {
		return func(sim.Message) { s.Reply() }
	})
	w.Inject(sim.Fault{Kind: sim.Pause, Target: "server", For: pauseDuration})

	channel := rpc.NewChannel(client, server, rpc.Backoff{Initial: reconnectBackoff, Max: reconnectBackoff})
	failureCount := 0
	completionTime := sim.Never
	var sendRequest func()
	sendRequest = func() {
		channel.Call(numberedRequest(failureCount), requestTimeout, func(err kafka.Error) {
			if err == kafka.None {
				completionTime = w.Now()
				return
			}
			failureCount++
			sendRequest()
		})
	}
	w.After(time.Millisecond, sendRequest)
	w.RunUntil(time.Minute)

	if firing := w.Firings()[0]; !firing.Fired {
		t.Fatalf("pause fault = %+v, expected it to fire", firing)
	}
	if failureCount == 0 {
		t.Error("failureCount = 0, expected a timeout during the pause")
	}
	if deadline := pauseDuration + reconnectBackoff + requestTimeout; completionTime > deadline {
		t.Errorf("completionTime = %v after %d failures, expected at most %v", completionTime, failureCount, deadline)
	}
}
