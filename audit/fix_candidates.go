package audit

import (
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/txnsim/txnsim/audit/internal/clients"
	"github.com/txnsim/txnsim/audit/internal/source"
	"github.com/txnsim/txnsim/internal/catalog"
	"github.com/txnsim/txnsim/model/config"
)

// settingChange is a candidate for a fix. Only a search determines whether it removes a violation.
type settingChange struct{ key, value string }

// fallbackPatterns maps a pattern to the one that is tried if no setting removes a violation.
var fallbackPatterns = map[string]string{consume: idempotentConsumer, dualWrite: outbox}

// listCandidateChanges returns the changes to more durable values that p does not have yet, the least disruptive first.
func (s *setup) listCandidateChanges(p *plan) (changes []settingChange) {
	c := p.config
	values := s.computeEffectiveValues(p)
	addCandidate := func(isCandidate bool, key, value string) {
		if isCandidate && values[key] != value {
			changes = append(changes, settingChange{key, value})
		}
	}
	isBelow := func(key string, n int) bool {
		current, _ := strconv.Atoi(values[key])
		return current < n
	}
	// A topic's own setting overrides the broker's, which otherwise also covers the offsets topic.
	selectKey := func(topicKey, brokerKey string) string {
		if _, isExplicit := s.given[topicKey]; isExplicit || s.configuredRoles&catalog.Servers == catalog.Topic {
			return topicKey
		}
		return brokerKey
	}
	addCandidate(true, clients.Acks, "all")
	hasIdempotence := s.client.IdempotentInFlight > 0
	addCandidate(hasIdempotence, clients.Idempotence, "true")
	addCandidate(c.Producer.Retries == 0, clients.Retries, strconv.Itoa(math.MaxInt32))
	_, isInFlightGiven := s.given[clients.InFlight]
	isInFlightRejected := hasIdempotence && c.Producer.MaxInFlight > s.client.IdempotentInFlight && (isInFlightGiven || s.client == clients.Sarama)
	addCandidate(isInFlightRejected && s.canLimitInFlight(p), clients.InFlight, strconv.Itoa(s.client.IdempotentInFlight))
	addCandidate(true, clients.Isolation, "read_committed")
	isFranzConsumer := s.client == clients.FranzGo && s.simulatedRoles&catalog.Consumer != 0
	addCandidate(isFranzConsumer, clients.OffsetReset, noReset)
	addCandidate(!isFranzConsumer, clients.OffsetReset, "earliest")
	addCandidate(c.Consumer.AutoCommitByTimer && values[commitKey] == "auto", clients.AutoStore, "false")
	addCandidate(values[commitKey] == "before", commitKey, "after")
	addCandidate(slices.Contains(s.apps, streamProcessor) && !p.isExactlyOnce(), source.ProcessingGuaranteeKey, "exactly_once_v2")
	addCandidate(slices.Contains(s.apps, sourceConnector) && !p.isExactlyOnce(), source.ExactlyOnceSourceKey, "enabled")
	addCandidate(true, storageKey, "persistent")
	addCandidate(c.Topic.UncleanLeaderElection, selectKey(topicUncleanKey, brokerUncleanKey), "false")
	addCandidate(c.Topic.MinInsyncReplicas < 2 && p.assumed[topicMinISRKey] == "" && p.assumed[minISRKey] != "1", selectKey(topicMinISRKey, minISRKey), "2")
	addCandidate(c.Topic.ReplicationFactor < 3, selectKey(replicasKey, defaultRFKey), "3")
	addCandidate(c.Brokers < 3, brokersKey, "3")
	usesGroup := slices.ContainsFunc(s.apps, func(app string) bool { return app != produce && app != transactions })
	usesTransactions := slices.ContainsFunc(s.apps, func(app string) bool { return app != produce && app != consume })
	addCandidate(usesGroup && isBelow(offsetsRFKey, 3) && p.assumed[offsetsRFKey] == "", offsetsRFKey, "3")
	addCandidate(usesGroup && isBelow(minISRKey, 2) && selectKey(topicMinISRKey, minISRKey) != minISRKey, minISRKey, "2")
	addCandidate(usesGroup && selectKey(topicUncleanKey, brokerUncleanKey) != brokerUncleanKey, brokerUncleanKey, "false")
	addCandidate(usesTransactions && isBelow(txnRFKey, 3) && p.assumed[txnRFKey] == "", txnRFKey, "3")
	addCandidate(usesTransactions && isBelow("broker.transaction.state.log.min.isr", 2), "broker.transaction.state.log.min.isr", "2")
	addCandidate(usesTransactions, "broker.transaction.partition.verification.enable", "true")
	newest := config.NewestRelease()
	addCandidate(!c.Version.IsAtLeast(newest), versionKey, newest.String())
	return changes
}

// canLimitInFlight is false for an idempotent franz-go producer, which always allows five requests in flight.
func (s *setup) canLimitInFlight(p *plan) bool {
	return s.client != clients.FranzGo || p.settings[clients.Idempotence] != "true"
}

// listResets returns a change back to the default for each non-default setting that changes does not cover.
func (s *setup) listResets(p *plan, changes []settingChange) (resets []settingChange) {
	defaults := map[string]string{}
	for _, k := range config.Keys() {
		if catalog.RoleOf(k.Name) != 0 {
			defaults[k.Name] = k.Default
		}
	}
	defaults["topic.retention.ms"] = defaults[retentionKey]
	for _, simulator := range p.simulators {
		for _, param := range simulator.Scenario().Protocol.Params {
			defaults[param.Key] = strconv.Itoa(param.Default)
			if len(param.Choices) > 0 {
				defaults[param.Key] = param.Choices[0]
			}
		}
	}
	durabilityKeys := []string{clients.Isolation, clients.OffsetReset, clients.AutoCommit, clients.AutoStore, clients.InFlight, minISRKey, defaultRFKey}
	for _, key := range slices.Sorted(maps.Keys(s.given)) {
		defaultValue := defaults[key]
		isNonDefault := defaultValue != "" && defaultValue != s.given[key]
		isCovered := slices.ContainsFunc(changes, func(change settingChange) bool { return change.key == key })
		if isNonDefault && !isCovered && !slices.Contains(durabilityKeys, key) {
			resets = append(resets, settingChange{key, defaultValue})
		}
	}
	return resets
}
