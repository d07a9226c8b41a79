package audit

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strconv"

	"github.com/txnsim/txnsim/audit/internal/clients"
	"github.com/txnsim/txnsim/internal/catalog"
	"github.com/txnsim/txnsim/model/config"
	"github.com/txnsim/txnsim/model/kafka"
)

// brokerDefaultKeys maps each topic key to the broker key that gives its default.
var brokerDefaultKeys = buildBrokerDefaultKeys()

func buildBrokerDefaultKeys() map[string]string {
	keys := map[string]string{replicasKey: defaultRFKey, topicMinISRKey: minISRKey, topicUncleanKey: brokerUncleanKey, "topic.retention.ms": retentionKey}
	for _, k := range kafka.CleanupKeys {
		keys["topic."+k.Name] = "broker." + k.BrokerName
	}
	return keys
}

// computeEffectiveValues returns the value of every setting in p, with defaults and inheritance applied.
func (s *setup) computeEffectiveValues(p *plan) config.Settings {
	values := config.Settings{}
	for _, k := range config.Keys() {
		if k.Default != "" {
			values[k.Name] = k.Default
		}
	}
	values = values.With(p.settings, config.Settings{clients.Assignors: p.config.Consumer.Assignors})
	for topicKey, brokerKey := range brokerDefaultKeys {
		values[topicKey] = cmp.Or(values[topicKey], values[brokerKey])
	}
	if producer, err := p.config.ResolveProducer(nil); err == nil {
		values[clients.Idempotence] = strconv.FormatBool(producer.Idempotence)
		values["producer.linger.ms"] = strconv.FormatInt(producer.Linger.Milliseconds(), 10)
	}
	return values
}

// alwaysShownKeys are the settings that the text report shows even at their defaults.
var alwaysShownKeys = []string{
	clients.Acks, clients.Idempotence, clients.Retries, clients.InFlight, clients.AutoCommit, clients.OffsetReset, clients.Isolation,
	replicasKey, topicMinISRKey, topicUncleanKey,
}

// describeSettings returns the value, status and source of every setting in p.
func (s *setup) describeSettings(p *plan) map[string]Setting {
	settings := map[string]Setting{}
	for key, value := range s.computeEffectiveValues(p) {
		from := key
		if _, isExplicit := p.settings[key]; !isExplicit && brokerDefaultKeys[key] != "" {
			from = brokerDefaultKeys[key]
		}
		role := catalog.RoleOf(from)
		_, given := s.given[from]
		origin, inFile := s.origins[from]
		setting := Setting{Value: value, Status: Default}
		isImpliedID := key == clients.TransactionalID && !given
		switch {
		case p.assumed[from] != "" || inFile && origin.IgnoredByComponent || isImpliedID:
			setting.Status = Assumed
		case (key == clients.InFlight || key == clients.AutoCommit) && given && s.given[key] != value: // the client ignores it
			setting.Status = Default
		case inFile:
			setting.Status = Set
			setting.Source = fmt.Sprint(origin.Location)
			setting.location = origin.Location
		case given:
			setting.Status = Set
			setting.Source = "--set"
			setting.location.File = "--set"
		case role&catalog.Clients != 0 && s.application.Defaults[from] != "":
			setting.Status = Default
		case role != 0 && role&(s.simulatedRoles|s.configuredRoles) == 0:
			setting.Status = Assumed
		}
		setting.Source = cmp.Or(setting.Source, string(setting.Status))
		setting.isShown = s.shouldShowKey(key, p)
		settings[key] = setting
	}
	return settings
}

// shouldShowKey reports whether the text report lists key.
func (s *setup) shouldShowKey(key string, p *plan) bool {
	isAssumedClient := catalog.RoleOf(key)&catalog.Clients&^s.simulatedRoles != 0
	if slices.Contains(alwaysShownKeys, key) && !isAssumedClient {
		return true
	}
	if key == clients.AutoStore && s.client == clients.Librdkafka && s.simulatedRoles&catalog.Consumer != 0 {
		return true
	}
	if key == groupKey || key == instanceKey || s.isShownAsTopicKey(key, p) {
		return false
	}
	_, isGiven := s.given[key]
	_, isNonDefault := p.nonDefault[key]
	if s.origins[key].IsEffective && catalog.RoleOf(key) == catalog.Topic {
		return !isTopicDefault(key, s.given[key])
	}
	// A log or a cluster reports every key, most of them at their defaults.
	isGiven = isGiven && (!s.origins[key].IsEffective || catalog.RoleOf(key) == 0)
	return isGiven || isNonDefault && key != clients.TransactionalID
}

// isTopicDefault reports whether value is Kafka's default for the topic setting key, which has no Default since it is inherited.
func isTopicDefault(key, value string) bool {
	defaults, _ := config.Parse(nil) // the defaults are valid
	parsed, err := config.Parse(config.Settings{key: value})
	return err == nil && reflect.DeepEqual(parsed.Topic, defaults.Topic)
}

// isShownAsTopicKey reports whether the report shows the broker setting key under the topic key that inherits it.
func (s *setup) isShownAsTopicKey(key string, p *plan) bool {
	return slices.ContainsFunc(alwaysShownKeys, func(topicKey string) bool { return brokerDefaultKeys[topicKey] == key && p.settings[topicKey] == "" })
}
