package config

import (
	"strings"
)

// ListNonDefaultSettings returns each effective setting that differs from the default
// of the release: Kafka's keys, cluster.*, kafka.fix.* and the protocol's parameters.
// It omits workload.* and faults, which are not Kafka settings.
func (c *Config) ListNonDefaultSettings(params ...Param) Settings {
	defaults, err := Parse(Settings{"kafka.version": c.Version.String()}, params...)
	if err != nil {
		panic(err) // c was parsed with the same release and params
	}
	settings := c.FeatureOverrides()
	for key, value := range c.explicitSettings {
		// A topic's setting overrides the broker's even if it has Kafka's default value.
		if strings.HasPrefix(key, "topic.") || defaults.IsChangedBy(key, value) {
			settings[key] = value
		}
	}
	for key, value := range c.App {
		if value != defaults.App[key] {
			settings[key] = value
		}
	}
	producer, err := c.ResolveProducer(nil)
	if err == nil && !producer.Idempotence {
		settings["producer.enable.idempotence"] = "false"
	}
	return settings
}

// IsChangedBy reports whether setting key to value would change the clients, the topics or the cluster of c.
func (c *Config) IsChangedBy(key, value string) bool {
	k := keysByName[key]
	if k == nil || strings.HasPrefix(key, "kafka.") {
		return false
	}
	changed := *c
	if k.set(&changed, value) != nil {
		return true
	}
	sameClients := changed.Producer == c.Producer && changed.Consumer == c.Consumer
	sameCluster := changed.Broker == c.Broker && changed.Brokers == c.Brokers && changed.EphemeralStorage == c.EphemeralStorage
	return !sameClients || !sameCluster || changed.Topic != c.Topic
}
