package protocols_test

import (
	"flag"
	"testing"
)

// TestMain sets the default of -rapid.seed, so that the tests are deterministic.
func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	m.Run()
}
