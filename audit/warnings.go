package audit

import (
	"fmt"
	"slices"
	"strings"

	"github.com/txnsim/txnsim/audit/internal/clients"
	"github.com/txnsim/txnsim/internal/catalog"
)

// listConfigWarnings returns a warning for each setting with a commonly misunderstood effect. Warnings affect no verdict.
func (s *setup) listConfigWarnings(p *plan) (warnings []string) {
	c := p.config
	values := s.computeEffectiveValues(p)
	addWarning := func(condition bool, key, format string, args ...any) {
		if !condition {
			return
		}
		text := fmt.Sprintf(format, args...)
		if s.origins[key].File != "" {
			text = fmt.Sprint(s.origins[key].Location) + ": " + text
		}
		warnings = append(warnings, text)
	}
	idempotent := values[clients.Idempotence] == "true"
	if !idempotent && p.settings[clients.Idempotence] == "" {
		cause := clients.InFlight
		if values[clients.Acks] != "all" {
			cause = clients.Acks
		} else if c.Producer.Retries == 0 {
			cause = clients.Retries
		}
		addWarning(true, cause, "%s=%s silently switches idempotence off.", strings.TrimPrefix(cause, "producer."), values[cause])
	}
	addWarning(p.hasExcessInFlight, clients.InFlight, "more than 5 requests in flight silently disables idempotence in a 3.x client, as is assumed. A 4.x client rejects that value.")
	addWarning(!s.canLimitInFlight(p) && s.given[clients.InFlight] != "", clients.InFlight, "with idempotence, franz-go ignores this and allows 5 requests in flight.")
	addWarning(c.EphemeralStorage, storageKey, "with ephemeral storage, a broker loses its disk each time its pod is replaced, as in any restart.")
	minISR := topicMinISRKey
	if s.given[minISR] == "" {
		minISR = minISRKey
	}
	topic := c.Topic
	addWarning(values[clients.Acks] != "all" && topic.MinInsyncReplicas > 1 && s.given[minISR] != "", minISR, "min.insync.replicas protects only writes with acks=all.")
	addWarning(topic.MinInsyncReplicas >= topic.ReplicationFactor && topic.ReplicationFactor > 1 && values[clients.Acks] == "all", minISR,
		"min.insync.replicas=%d with %d replicas stops all writes while any one of them is down.", topic.MinInsyncReplicas, topic.ReplicationFactor)
	addWarning(topic.MinInsyncReplicas > topic.ReplicationFactor && topic.ReplicationFactor == 1, minISR, "min.insync.replicas cannot protect a topic that has one replica.")
	addWarning(s.configuredRoles&catalog.Broker != 0 && p.assumed[replicasKey] != "" && topic.ReplicationFactor > 1 && c.Broker.AutoCreateTopics, "",
		"default.replication.factor is not set, so a topic that is created automatically has one replica, and not the %d assumed here.", topic.ReplicationFactor)
	policyKey := "topic.cleanup.policy"
	if s.given[policyKey] == "" {
		policyKey = brokerDefaultKeys[policyKey]
	}
	addWarning(topic.Cleanup.Compact, policyKey, "compaction can remove a record before it is read, once its key has a later one. no-loss then covers only the latest value of each key.")
	consumes := slices.ContainsFunc(s.apps, func(app string) bool { return app != produce && app != transactions })
	addWarning(consumes && values[clients.OffsetReset] == "latest", clients.OffsetReset, "With auto.offset.reset=latest, a group with no committed offset skips all that was written before it joined. no-loss covers only the records after its first assignment.")
	addWarning(slices.Contains(s.apps, transform) && values[clients.AutoCommit] == "true", clients.AutoCommit,
		"Auto commit is on, and would commit offsets outside the transaction. The audit's loop switches it off, as yours must.")
	return warnings
}
