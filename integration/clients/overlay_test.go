package clients

import (
	"context"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/IBM/sarama"
	"github.com/rcrowley/go-metrics"

	"github.com/txnsim/txnsim/servicetest"
)

// This module's tests are built without the overlay, so sarama stalls the virtual clock.
// The failure leaves goroutines blocked, so it occurs in a child process.
func TestStalledSaramaErrorNamesFix(t *testing.T) {
	const childVariable = "TXNSIM_TEST_CHILD"
	if mode := os.Getenv(childVariable); mode != "" {
		metrics.UseNilMetrics = mode == "nil-metrics"
		service := servicetest.Service{Run: sendConcurrentRequests, Inputs: []string{"in"}}
		servicetest.Play(t, servicetest.System{Client: servicetest.Sarama, Services: []servicetest.Service{service}})
		return
	}
	executable, err := os.Executable()
	requireNoError(t, err)
	for mode, expected := range map[string]string{
		"nil-metrics":     `go test -overlay "$(go run github.com/txnsim/txnsim/servicetest/overlay)"`,
		"default-metrics": "metrics.UseNilMetrics = true",
	} {
		child := exec.CommandContext(t.Context(), executable, "-test.run", "^"+t.Name()+"$")
		child.Env = append(os.Environ(), childVariable+"="+mode)
		output, err := child.CombinedOutput()
		if err == nil || !strings.Contains(string(output), expected) {
			t.Errorf("%s: expected a failure with %q in its output, got %v:\n%s", mode, expected, err, output)
		}
	}
}

// sendConcurrentRequests makes one goroutine wait for the mutex that another holds until its response arrives.
func sendConcurrentRequests(ctx context.Context, in servicetest.Instance) error {
	config := sarama.NewConfig()
	config.Net.Proxy.Enable, config.Net.Proxy.Dialer = true, in
	broker := sarama.NewBroker(in.Brokers[0])
	if err := broker.Open(config); err != nil {
		return err
	}
	// With meters, which start once the broker has connected, their ticker must be the only cause of the stall.
	for i := 0; i < 2 && metrics.UseNilMetrics; i++ {
		go func() { _, _ = broker.GetMetadata(sarama.NewMetadataRequest(config.Version, nil)) }()
	}
	<-ctx.Done()
	return broker.Close()
}
