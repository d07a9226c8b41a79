//go:build !synctests

package kgotest

import "testing"

func TestMissingTagErrorNamesBuildTag(t *testing.T) {
	requireFailure(t, func() { Check(t, copier{}.newService()) }, "Run go test with -tags synctests", "franz-go/pkg/kgo")
}
