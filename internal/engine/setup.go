package engine

import (
	"github.com/txnsim/txnsim/model/config"
)

// Setup holds the Kafka version, client library and settings of a report's runs.
type Setup struct {
	// KafkaVersion has the patch level, such as "4.4.0".
	KafkaVersion string `json:"kafka_version"`
	// IsVersionAssumed is set for a patch level that had not been released when Kafka's source was read.
	IsVersionAssumed bool `json:"kafka_version_assumed,omitempty"`
	// Client is the value of kafka.client.
	Client string `json:"kafka_client"`
	// Extension is the value of kafka.extension, or empty for unmodified Kafka.
	Extension string `json:"kafka_extension,omitempty"`
	// AcceptedDefects were simulated as fixed.
	AcceptedDefects []string `json:"accepted_defects"`
	// Settings has each effective setting that is not Kafka's default, or the protocol's.
	Settings config.Settings `json:"non_default_settings"`
	// ApplicationSettings has, for each application, the client settings that its code sets, which override Settings.
	ApplicationSettings map[string]config.Settings `json:"application_settings"`
}
