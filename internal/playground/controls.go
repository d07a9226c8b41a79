package playground

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/app"
	"github.com/txnsim/txnsim/model/config"
)

// Control is a setting that the page offers to change.
type Control struct {
	Key         string `json:"key"`
	Description string `json:"description"`
	// Value is the effective value, which may be a default.
	Value string `json:"value"`
	// Choices is empty if the value is an integer.
	Choices []string `json:"choices"`
}

var kafkaControls = []Control{
	{Key: "producer.acks", Choices: []string{"0", "1", "all"}, Description: "Who must have a record before it is acknowledged: nobody, the leader, or every in-sync replica."},
	{Key: "producer.enable.idempotence", Choices: []string{"true", "false"}, Description: "Whether batches have sequence numbers, by which a broker discards a retried duplicate."},
	{Key: "consumer.isolation.level", Choices: []string{"read_committed", "read_uncommitted"}, Description: "Whether consumers skip the records of open and aborted transactions."},
	{Key: "broker.min.insync.replicas", Choices: []string{"1", "2", "3"}, Description: "With fewer in-sync replicas than this, a leader rejects acks=all writes."},
	{Key: "broker.unclean.leader.election.enable", Choices: []string{"true", "false"}, Description: "Whether a replica that may lack acknowledged records can become the leader."},
	{Key: "kafka.version", Choices: listReleaseLines(), Description: "The release of Kafka, with its defaults and its defects."},
	{Key: "faults", Choices: []string{"default", "crash", "pause", "partition", "hold", "harsh"}, Description: "The kinds of fault that a search injects. Kafka claims to tolerate those of default."},
}

func listReleaseLines() []string {
	var lines []string
	for _, release := range slices.Backward(config.Releases()) {
		lines = append(lines, release.ReleaseLine())
	}
	return slices.Compact(lines)
}

// listControls returns kafkaControls, and then the protocol's parameters.
func listControls(report *txnsim.Report) []Control {
	protocol := report.Scenario.Protocol
	controls := slices.Clone(kafkaControls)
	for _, param := range protocol.Params {
		controls = append(controls, newParamControl(protocol.Name, param))
	}

	defaults := txnsim.Settings{}
	for _, key := range config.Keys() {
		defaults[key.Name] = key.Default
	}
	// Setup has the values that other settings imply, such as no idempotence under acks=1.
	settings := report.Setup.Settings.With(report.Scenario.Settings)
	for i := range controls {
		control := &controls[i]
		topicKey := strings.Replace(control.Key, "broker.", "topic.", 1)
		if settings[topicKey] != "" { // it overrides the broker's setting
			control.Key = topicKey
		}
		control.Value = cmp.Or(settings[control.Key], defaults[control.Key], control.Value)
		if len(control.Choices) > 0 && !slices.Contains(control.Choices, control.Value) {
			control.Choices = slices.Concat([]string{control.Value}, control.Choices)
		}
	}
	return controls
}

func newParamControl(protocolName string, param app.Param) Control {
	control := Control{Key: param.Key, Choices: param.Choices, Value: strconv.Itoa(param.Default)}
	control.Description = cmp.Or(paramDescriptions[protocolName+" "+param.Key], paramDescriptions[param.Key])
	if len(param.Choices) > 0 {
		control.Value = param.Choices[0]
	}
	return control
}

// listOtherSettings returns, as KEY=VALUE, the settings and accepted defects of scenario that have no control.
func listOtherSettings(scenario txnsim.Scenario, controls []Control) []string {
	settings := scenario.Settings.With()
	for _, control := range controls {
		delete(settings, control.Key)
	}
	formatted := formatSettings(settings)
	for _, defect := range scenario.Accept {
		formatted = append(formatted, "simulated as fixed: "+defect)
	}
	return formatted
}
