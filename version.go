package txnsim

import (
	"fmt"
	"runtime/debug"
	"sync"
)

const modulePath = "github.com/txnsim/txnsim"

// Version returns the version of txnsim in the running program. The schedules that a seed generates
// can differ between versions.
func Version() string { return version() }

var version = sync.OnceValue(func() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, m := range append(info.Deps, &info.Main) {
			if m.Path == modulePath && m.Version != "" {
				return m.Version
			}
		}
	}
	return "(devel)"
})

// buildID distinguishes builds that have the same version, or none, but simulate different events.
func (s *Simulator) buildID() string {
	return fmt.Sprintf("%s, fingerprint %016x", Version(), s.space.Fingerprint())
}
