package config

import (
	"maps"
	"slices"
	"strings"
)

// IsEnvironmentKey reports whether key configures the workload, and not Kafka or the
// application's logic. The search may vary such a setting if the user has not set it.
func IsEnvironmentKey(key string) bool {
	return strings.HasPrefix(key, "workload.") && key != "workload.patience.ms"
}

// WithEnvironment returns c with the values of environment for the keys that c does not set.
func (c *Config) WithEnvironment(environment Settings) (*Config, error) {
	if len(environment) == 0 {
		return c, nil
	}
	variant := *c
	for _, key := range slices.Sorted(maps.Keys(environment)) {
		k := keysByName[key]
		if k == nil || !IsEnvironmentKey(key) {
			return nil, newConfigError(key, "invalid in a schedule's environment, which accepts only workload.* keys other than workload.patience.ms")
		}
		if c.IsSet(key) {
			continue
		}
		if err := k.set(&variant, environment[key]); err != nil {
			return nil, newConfigError(key, "bad value %q: %v", environment[key], err)
		}
	}
	return &variant, nil
}
