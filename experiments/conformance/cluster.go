// Package conformance measures how closely a cluster follows Apache Kafka. It sends the raw
// requests of scripts to a [Cluster], and compares the responses with those recorded from real
// brokers. README.md describes the script language.
package conformance

import (
	"errors"
	"maps"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// Brokers is the size of the cluster. Its brokers have the ids 1 to Brokers, and its controller is
// a separate node that never fails.
const Brokers = 3

// A Cluster is real Kafka or a model of it. The runner calls it from one goroutine and blocks only
// in its methods, so a model may use a virtual clock.
type Cluster interface {
	// Send transmits req, whose version must be set, on an idle connection, and returns without
	// waiting for the response.
	Send(broker int32, req kmsg.Request) Reply
	Now() time.Time
	Sleep(d time.Duration)
	// Stop shuts a broker down cleanly and returns once it has exited.
	Stop(broker int32) error
	// Kill terminates a broker's process immediately. Its page cache survives.
	Kill(broker int32) error
	// Start restarts a broker. It need not wait for the broker to be ready.
	Start(broker int32) error
}

// A Reply waits up to timeout for the response to one request. It returns
// [ErrPending] if there is none yet, and can then be called again. Any other
// error means that the connection was refused or closed.
type Reply func(timeout time.Duration) (kmsg.Response, error)

// ErrPending reports that a request has no response yet.
var ErrPending = errors.New("the response is pending")

// A Target is a Kafka release, with one configuration, whose responses are recorded.
type Target struct {
	// Name is the directory of the target's recordings.
	Name    string
	Release string
	// Protocol is the transaction protocol, 1 or 2, of a new cluster of Release.
	Protocol int
	// Variant, if not empty, is a key of variantSettings. Such a target runs only the scripts written
	// for it.
	Variant string
}

// ListTargets returns every release and configuration that has recordings.
func ListTargets() []Target {
	return []Target{
		{Name: "4.4.0", Release: "4.4.0", Protocol: 2},
		{Name: "3.9.1", Release: "3.9.1", Protocol: 1},
		{Name: "3.9.1-unverified", Release: "3.9.1", Protocol: 1, Variant: "unverified"},
		{Name: "4.4.0-expiring", Release: "4.4.0", Protocol: 2, Variant: "expiring"},
		{Name: "3.9.1-expiring", Release: "3.9.1", Protocol: 1, Variant: "expiring"},
		{Name: "4.4.0-broker-min-isr", Release: "4.4.0", Protocol: 2, Variant: "broker-min-isr"},
		{Name: "4.4.0-controller-min-isr", Release: "4.4.0", Protocol: 2, Variant: "controller-min-isr"},
	}
}

var commonSettings = map[string]string{
	// Scripts create their topics, and only their faults change leaders.
	"auto.create.topics.enable":    "false",
	"auto.leader.rebalance.enable": "false",
	// One partition per broker, so that a script can choose its coordinators.
	"offsets.topic.num.partitions":         "3",
	"transaction.state.log.num.partitions": "3",
	// Shorter intervals and delays reduce the scripts' run time.
	"broker.heartbeat.interval.ms":                                "500",
	"group.consumer.assignment.interval.ms":                       "0",
	"group.initial.rebalance.delay.ms":                            "0",
	"group.min.session.timeout.ms":                                "1000",
	"log.cleaner.backoff.ms":                                      "200",
	"replica.fetch.backoff.ms":                                    "100",
	"transaction.abort.timed.out.transaction.cleanup.interval.ms": "500",
}

var variantSettings = map[string]map[string]string{
	// No partition verification (KIP-890 part 1).
	"unverified": {"transaction.partition.verification.enable": "false"},
	// Retention and expiration periods of at most a minute.
	"expiring": {
		"group.consumer.assignment.interval.ms":                      "10000",
		"log.retention.check.interval.ms":                            "500",
		"offsets.retention.minutes":                                  "1",
		"offsets.retention.check.interval.ms":                        "500",
		"producer.id.expiration.ms":                                  "15000",
		"producer.id.expiration.check.interval.ms":                   "500",
		"transactional.id.expiration.ms":                             "30000",
		"transaction.remove.expired.transaction.cleanup.interval.ms": "500",
	},
	// The brokers and the dedicated controller have different values: see controllerVariants.
	"broker-min-isr":     {minISRKey: "2"},
	"controller-min-isr": {minISRKey: "1"},
}

const minISRKey = "min.insync.replicas"

// controllerVariants replaces a variant's settings on the controller. A variant
// without an entry gives the controller the same settings as the brokers.
var controllerVariants = map[string]map[string]string{
	"broker-min-isr":     {},
	"controller-min-isr": {minISRKey: "2"},
}

// BuildSettings returns, under Kafka's keys, every broker setting that affects responses and differs
// from the release's default. A model must use the same settings.
func (t Target) BuildSettings() map[string]string {
	s := maps.Clone(commonSettings)
	maps.Copy(s, variantSettings[t.Variant])
	return s
}

// BuildControllerSettings is [Target.BuildSettings] for the dedicated controller.
func (t Target) BuildControllerSettings() map[string]string {
	overrides, differs := controllerVariants[t.Variant]
	if !differs {
		return t.BuildSettings()
	}
	merged := maps.Clone(commonSettings)
	maps.Copy(merged, overrides)
	return merged
}
