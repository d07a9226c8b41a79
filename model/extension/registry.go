package extension

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/txnsim/txnsim/model/kafka"
)

// None is the value of kafka.extension that selects unmodified Kafka.
const None = "none"

var (
	registryMutex sync.Mutex
	registry      = map[string]*Extension{}
	namePattern   = regexp.MustCompile(`^[a-z0-9][a-z0-9.-]*$`)
)

// Register makes e selectable by its name, and is usually called from an init function. It panics
// if e.Name is invalid or in use, or if e.Requests has a nil handler or the name of a Kafka request.
func Register(e Extension) {
	registryMutex.Lock()
	defer registryMutex.Unlock()
	switch {
	case !namePattern.MatchString(e.Name):
		panic(fmt.Sprintf("extension.Register: Name %q must match %s", e.Name, namePattern))
	case e.Name == None || registry[e.Name] != nil:
		panic(fmt.Sprintf("extension.Register: Name %q is already in use", e.Name))
	}
	for name, handler := range e.Requests {
		if handler == nil || slices.Contains(kafka.ListRequestNames(), name) {
			panic(fmt.Sprintf("extension.Register: Requests[%q] requires a non-nil handler, and a name that no Kafka request has", name))
		}
	}
	e.completeHooks()
	registry[e.Name] = &e
}

// Find returns the extension that is registered under name, ignoring case, or nil for None. It
// has no nil hook, and the caller must not modify it.
func Find(name string) (*Extension, error) {
	registryMutex.Lock()
	defer registryMutex.Unlock()
	name = strings.ToLower(name)
	if name == None || registry[name] != nil {
		return registry[name], nil
	}
	names := append(slices.Sorted(maps.Keys(registry)), None)
	return nil, fmt.Errorf("the extension is not registered in this program, which accepts %s; use a Go test or program that calls extension.Register for it", strings.Join(names, ", "))
}

// ListRequestNames returns the sorted names of the requests that the registered extensions add.
func ListRequestNames() (names []string) {
	registryMutex.Lock()
	defer registryMutex.Unlock()
	for _, e := range registry {
		names = slices.AppendSeq(names, maps.Keys(e.Requests))
	}
	slices.Sort(names)
	return names
}
