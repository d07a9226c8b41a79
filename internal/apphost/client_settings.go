package apphost

import (
	"slices"

	"github.com/txnsim/txnsim/model/config"
)

// ClientSetting is a setting that application code passes to a client, overriding the scenario's value.
type ClientSetting struct {
	Application string
	// Key has the prefix "producer." or "consumer.".
	Key, Value string
}

// RecordClientSettings adds to Host.ClientSettings the entries of overrides that change an effective
// value. Client ids are omitted, because they only distinguish clients.
func (p *Process) RecordClientSettings(prefix string, overrides config.Settings) {
	for key, value := range overrides {
		key = config.NormalizeKey(key)
		if key == "transactional.id" || key == "group.id" || key == "group.instance.id" {
			continue
		}
		setting := ClientSetting{Application: p.ApplicationName(), Key: prefix + key, Value: value}
		if !slices.Contains(p.Host().ClientSettings, setting) && p.Host().Cluster.Config.IsChangedBy(setting.Key, value) {
			p.Host().ClientSettings = append(p.Host().ClientSettings, setting)
		}
	}
}
