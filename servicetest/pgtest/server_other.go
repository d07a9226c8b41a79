//go:build !unix

package pgtest

import "testing"

func startServer(t testing.TB) string {
	t.Helper()
	t.Fatal("pgtest: a temporary server needs Unix: set Options.ServerURL")
	return ""
}
