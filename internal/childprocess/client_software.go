package childprocess

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/txnsim/txnsim"
)

// libraryKey is the setting that selects a client library.
const libraryKey = "kafka.client"

// clientSoftware is the name and version in a client's ApiVersions request (KIP-511). An older request has neither.
type clientSoftware struct{ name, version string }

func (s clientSoftware) String() string { return strings.TrimSpace(s.name + " " + s.version) }

// findLibrary returns the value of kafka.client that describes s, or "" if there is none.
func (s clientSoftware) findLibrary() string {
	if strings.Contains(s.String(), "rdkafka") { // a binding reports its own name, and has rdkafka in its version string
		return "librdkafka"
	}
	return map[string]string{"apache-kafka-java": "java", "kgo": "franz-go", "sarama": "sarama"}[s.name]
}

// libraryMismatchError reports that the program's client library, which is its value, differs from kafka.client.
type libraryMismatchError string

func (e libraryMismatchError) Error() string {
	return "the program uses " + libraryKey + "=" + string(e)
}

// identifyClient records the first client software, and aborts the run if kafka.client must change to match it.
func (r *run) identifyClient(c *child) {
	d := r.driver
	if d.clientSoftware.name != "" {
		return
	}
	d.clientSoftware.name, d.clientSoftware.version = c.endpoint.ClientSoftware()
	library := d.clientSoftware.findLibrary()
	if d.detectsLibrary && library != "" && library != r.cluster.Config.Library.Name {
		r.abortRun(libraryMismatchError(library))
	}
}

// clientDefects are fixed in the modelled clients only, so accepting one has no effect on a real program.
var clientDefects = []string{"expiry-renumbers-batches", "rejoin-revives-zombie"}

// applyToSetup names s in setup, and removes what applies only to the modelled clients.
func (s clientSoftware) applyToSetup(setup *txnsim.Setup) {
	setup.Client = cmp.Or(s.findLibrary(), s.name, "unidentified")
	setup.AcceptedDefects = slices.DeleteFunc(setup.AcceptedDefects, func(name string) bool { return slices.Contains(clientDefects, name) })
	maps.DeleteFunc(setup.Settings, func(key, _ string) bool { return strings.HasPrefix(key, "consumer.") })
}
