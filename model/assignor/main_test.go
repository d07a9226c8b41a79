package assignor

import (
	"flag"
	"testing"
)

// TestMain sets rapid.seed to 1. The -rapid.seed flag overrides it.
func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	m.Run()
}
