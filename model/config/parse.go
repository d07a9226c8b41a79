package config

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/txnsim/txnsim/internal/suggest"
)

// Error reports that Kafka or txnsim rejects the setting Key.
type Error struct {
	Key    string
	Reason string
}

func (e *Error) Error() string { return e.Key + ": " + e.Reason }

func newConfigError(key, format string, args ...any) error {
	return &Error{key, fmt.Sprintf(format, args...)}
}

// Param is a protocol-specific setting.
type Param struct {
	Key string // begins with "app."
	// Choices lists the valid values. The first is the default.
	Choices []string
	// If Choices is empty, the value is an integer with default Default and minimum Least.
	Default, Least int
}

// NormalizeKey returns key in lower case, without leading or trailing whitespace.
func NormalizeKey(key string) string { return strings.ToLower(strings.TrimSpace(key)) }

// With returns s with the overrides applied.
func (s Settings) With(overrides ...Settings) Settings {
	merged := Settings{}
	for _, layer := range append([]Settings{s}, overrides...) {
		for _, key := range slices.Sorted(maps.Keys(layer)) {
			merged[NormalizeKey(key)] = strings.TrimSpace(layer[key])
		}
	}
	return merged
}

// Parse applies settings over Kafka's defaults and validates the result.
func Parse(settings Settings, params ...Param) (*Config, error) {
	c := &Config{App: Settings{}, explicitSettings: settings.With()}
	supportedKeys := keys
	for _, p := range params {
		if !strings.HasPrefix(p.Key, "app.") {
			return nil, newConfigError(p.Key, `Param.Key must have the prefix "app."`)
		}
		supportedKeys = append(slices.Clip(supportedKeys), p.buildKey())
	}
	for _, k := range supportedKeys {
		if k.Default != "" {
			if err := k.set(c, k.Default); err != nil {
				return nil, newConfigError(k.Name, "%v", err)
			}
		}
	}
	for _, key := range []string{"producer.transactional.id", "consumer.group.id"} {
		if c.IsSet(key) {
			return nil, newConfigError(key, "must be set per client in the application, and not in the scenario's settings")
		}
	}
	if err := c.applySettings(c.explicitSettings, supportedKeys); err != nil {
		return nil, err
	}
	if err := c.resolveCluster(); err != nil {
		return nil, err
	}
	// Clients are resolved when they are created, but Parse must report an invalid setting.
	if _, err := c.ResolveProducer(nil); err != nil {
		return nil, err
	}
	return c, c.Consumer.validateGroupSettings(c)
}

func (p Param) buildKey() Key {
	if len(p.Choices) == 0 {
		return Key{p.Key, strconv.Itoa(p.Default), func(c *Config, s string) error {
			n, err := parseInt(s, int64(p.Least), maxInt)
			c.App[p.Key] = strconv.FormatInt(n, 10)
			return err
		}}
	}
	choices := make([]choice[string], len(p.Choices))
	for i, name := range p.Choices {
		choices[i] = choice[string]{name, name}
	}
	return Key{p.Key, p.Choices[0], func(c *Config, s string) (err error) {
		c.App[p.Key], err = parseChoice(s, choices)
		return err
	}}
}

// applySettings sets the keys in table order, so kafka.version is applied first.
func (c *Config) applySettings(settings Settings, supportedKeys []Key) error {
	applied := 0
	for _, k := range supportedKeys {
		if value, ok := settings[k.Name]; ok {
			if err := k.set(c, value); err != nil {
				return newConfigError(k.Name, "bad value %q: %v", value, err)
			}
			applied++
			if applied == len(settings) {
				return nil
			}
		}
	}
	if len(settings) == 0 {
		return nil
	}
	var names []string
	for _, k := range supportedKeys {
		names = append(names, k.Name)
	}
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		if !slices.Contains(names, key) {
			return newConfigError(key, "not a setting that txnsim models; the nearest is %s", findNearestKey(key, names))
		}
	}
	return nil
}

// findNearestKey returns the entries of names that equal key with a prefix added, or else
// the one most similar to key.
func findNearestKey(key string, names []string) string {
	var scoped []string
	for _, name := range names {
		if _, rest, _ := strings.Cut(name, "."); rest == key {
			scoped = append(scoped, name)
		}
	}
	if scoped != nil {
		return strings.Join(scoped, " or ")
	}
	return suggest.FindNearest(key, names)
}

// copyWithClientSettings returns a copy of c with clientSettings applied under prefix.
func (c *Config) copyWithClientSettings(prefix string, clientSettings Settings) (*Config, error) {
	client := *c
	if len(clientSettings) == 0 {
		return &client, nil
	}
	scoped := make(Settings, len(clientSettings))
	for key, value := range clientSettings {
		scoped[prefix+NormalizeKey(key)] = value
	}
	client.clientSettings = scoped
	for key, value := range scoped {
		if k := keysByName[key]; k == nil || k.set(&client, value) != nil {
			return nil, client.applySettings(scoped, keys) // applySettings reports errors in a deterministic order
		}
	}
	return &client, nil
}
