package audit

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/app"
	"github.com/txnsim/txnsim/audit/internal/clients"
	"github.com/txnsim/txnsim/checker"
	"github.com/txnsim/txnsim/internal/catalog"
	"github.com/txnsim/txnsim/model/config"
)

const (
	clientKey   = "kafka.client"
	storageKey  = "cluster.storage"
	intervalKey = "workload.interval.ms"
	deliveryKey = "producer.delivery.timeout.ms"
)

// plan holds the simulators for a setup, with any candidate changes applied.
type plan struct {
	settings config.Settings
	// assumed is the subset of settings that is neither given nor a default of the client.
	assumed    config.Settings
	config     *config.Config // settings, parsed and with defaults applied
	simulators []*txnsim.Simulator
	// nonDefault has each effective setting that is not Kafka's default, or the pattern's.
	nonDefault config.Settings
	apps       []string
	// given has the user's settings, with buildPlan's changes applied.
	given config.Settings
	// accepted names the defects that are simulated as fixed in every pattern.
	accepted []string
	// hasExcessInFlight is set for more than 5 requests in flight, which a 4.x Java client rejects and a 3.x client accepts.
	hasExcessInFlight bool
	// frameworkPattern is the pattern for which a framework has given the defaults, which replace the built-in scenario's.
	frameworkPattern string
}

// buildPlan applies changes to the setup, and creates a simulator for each of apps and each fault profile.
// The defects in accepted are simulated as fixed. A nil expect selects each pattern's own guarantees.
func (s *setup) buildPlan(apps []string, changes config.Settings, expect []txnsim.Guarantee, accepted []string) (*plan, error) {
	given := s.given.With(changes)
	for _, defect := range config.Defects() {
		if slices.Contains(accepted, defect.Name) { // Options.Accept overrides the defect's feature flag
			maps.DeleteFunc(given, func(key, _ string) bool { return defect.FixSettings()[key] != "" })
		}
	}
	if library := given[clientKey]; library != "" && library != s.client.Library() {
		return nil, &config.Error{Key: clientKey, Reason: "the audit's client is " + s.client.Name + ": use --client, which also sets the client's defaults"}
	}
	if given[clients.TransactionalID] == "" && (apps[0] == transactions || apps[0] == transform) {
		given[clients.TransactionalID] = "given" // the pattern's code sets it, and some clients derive defaults from it
	}
	settings, err := s.resolveSettings(given)
	if err != nil {
		return nil, err
	}
	p := &plan{settings: settings, assumed: config.Settings{}, nonDefault: config.Settings{}, apps: apps, given: given, accepted: accepted}
	p.frameworkPattern = s.application.Pattern
	p.settings[clientKey] = s.client.Library()
	s.assumeCluster(p)
	s.assumeClients(p, apps)
	var declared []string
	for _, name := range apps {
		scenario := p.buildScenario(name, expect)
		cfg, err := config.Parse(scenario.Settings, scenario.Protocol.Params...)
		if err != nil {
			return nil, err
		}
		p.config = cmp.Or(p.config, cfg)
		maps.Copy(p.nonDefault, cfg.ListNonDefaultSettings(scenario.Protocol.Params...))
		scenario.Accept = slices.Concat(accepted, s.listExcludedDefects(p, scenario))
		for _, profile := range p.listFaultProfiles(name, given) {
			simulator, err := txnsim.New(scenario.With(profile))
			if err != nil {
				return nil, err
			}
			p.simulators = append(p.simulators, simulator)
		}
		declared = slices.AppendSeq(declared, maps.Keys(scenario.Settings))
	}
	for _, key := range slices.Sorted(maps.Keys(given)) {
		if strings.HasPrefix(key, "app.") && !slices.Contains(declared, key) && slices.Equal(apps, s.apps) {
			return nil, &config.Error{Key: key, Reason: "not a parameter of " + strings.Join(apps, " or ")}
		}
	}
	return p, nil
}

// assumeSetting sets key to value and records the assumption, unless key is already set.
func (p *plan) assumeSetting(key, value string) {
	if _, known := p.settings[key]; !known {
		p.settings[key], p.assumed[key] = value, value
	}
}

// getInt returns the integer value of key, or defaultValue if it is unset or invalid.
func (p *plan) getInt(key string, defaultValue int) int {
	if n, err := strconv.Atoi(p.settings[key]); err == nil {
		return n
	}
	return defaultValue
}

// assumeCluster gives each omitted cluster setting the most durable value that the given
// settings allow, so that no assumption causes a violation.
func (s *setup) assumeCluster(p *plan) {
	p.assumeSetting(versionKey, config.NewestRelease().String())
	if p.settings[defaultRFKey] == "" {
		replicaCount := max(3, p.getInt(topicMinISRKey, p.getInt(minISRKey, 0)))
		// The bound is the given broker count, so that a fix which adds brokers does not add replicas.
		if brokers, err := strconv.Atoi(s.given[brokersKey]); err == nil {
			replicaCount = min(replicaCount, brokers)
		}
		p.assumeSetting(replicasKey, strconv.Itoa(replicaCount))
	}
	replicas := p.getInt(replicasKey, p.getInt(defaultRFKey, 3))
	requiredBrokers := min(max(3, replicas, p.getInt(offsetsRFKey, 0), p.getInt(txnRFKey, 0)), config.MaxBrokers)
	p.assumeSetting(brokersKey, strconv.Itoa(requiredBrokers))
	brokers := p.getInt(brokersKey, requiredBrokers)
	if _, inFile := s.origins[brokersKey]; inFile && brokers > requiredBrokers {
		// More brokers would only lower the probability that a fault targets a replica.
		p.settings[brokersKey] = strconv.Itoa(requiredBrokers)
		p.assumed[brokersKey] = strconv.Itoa(requiredBrokers)
	}
	if s.configuredRoles&catalog.Broker != 0 {
		return
	}
	p.assumeSetting(minISRKey, strconv.Itoa(min(2, max(brokers, 1))))
	if replicas == 1 {
		p.assumeSetting(topicMinISRKey, "1")
	}
	if brokers == 1 || brokers == 2 {
		for _, key := range []string{offsetsRFKey, txnRFKey, "broker.transaction.state.log.min.isr"} {
			p.assumeSetting(key, strconv.Itoa(brokers))
		}
	}
}

// assumeClients sets the omitted client, application and workload settings that apps need.
func (s *setup) assumeClients(p *plan, apps []string) {
	if s.simulatedRoles&catalog.Consumer == 0 {
		p.assumeSetting(clients.Isolation, "read_committed")
		p.assumeSetting(clients.OffsetReset, "earliest")
		p.assumeSetting(clients.AutoCommit, "false")
	}
	// A 4.x client rejects more than 5 requests in flight, so assume a 3.x client, which disables idempotence.
	hasDefaultIdempotence := p.settings[clients.Idempotence] == "" && p.settings[clients.TransactionalID] == ""
	if p.getInt(clients.InFlight, 0) > 5 && hasDefaultIdempotence && p.assumed[versionKey] != "" {
		p.settings[clients.Idempotence] = "false"
		p.hasExcessInFlight = true
	}
	if s.client == clients.Spring && slices.Contains(apps, transform) {
		// The listener container always has a rebalance listener, which defers a rejoin to the next poll.
		p.assumeSetting(config.KeepPolledGroupMetadata.Key(), "true")
	}
	if p.usesGroup() && cmp.Or(p.settings[clients.OffsetReset], "latest") == "latest" {
		// no-loss covers only the records after the group's first assignment, which can take two
		// initial rebalance delays. Spread a producer's 8 batches over three times that duration.
		startupMillis := 2 * max(p.getInt("broker.group.initial.rebalance.delay.ms", 0), 3000)
		p.assumeSetting(intervalKey, strconv.Itoa(3*startupMillis/8))
	}
	if !slices.Contains(apps, consume) {
		return
	}
	if p.settings[clients.AutoCommit] == "false" {
		p.assumeSetting(commitKey, "after")
	} else if p.settings[commitKey] == "" {
		p.settings[commitKey] = "auto"
	}
	// The commit timer can commit an unprocessed record only if processing takes time.
	// At half of auto.commit.interval.ms, the timer fires during every second record.
	if p.settings[clients.CommitTrigger] == "timer" && p.settings[commitKey] == "auto" {
		processingMillis := max(p.getInt("consumer.auto.commit.interval.ms", 5000)/2, 20)
		limit := p.getInt("consumer.max.poll.interval.ms", 300_000) / 10 / max(p.getInt("consumer.max.poll.records", 500), 1)
		p.assumeSetting("app.processing.ms", strconv.Itoa(max(min(processingMillis, limit, maxTimeoutMillis/20), 1)))
	}
}

// maxTimeoutMillis caps the timeouts that users set to be effectively infinite,
// since a run must outlast them before it reports a record as missing.
const maxTimeoutMillis = 600_000

// listCappedTimeouts returns the keys whose value exceeds maxTimeoutMillis.
func (p *plan) listCappedTimeouts() []string {
	keys := []string{"consumer.max.poll.interval.ms", "consumer.metadata.max.age.ms", "producer.max.block.ms", "producer.metadata.max.age.ms"}
	if p.getInt("producer.request.timeout.ms", 0)+p.getInt("producer.linger.ms", 0) < maxTimeoutMillis/2 {
		keys = append(keys, deliveryKey)
	}
	return slices.DeleteFunc(keys, func(key string) bool { return p.getInt(key, 0) <= maxTimeoutMillis })
}

// buildScenario returns the protocol of the built-in scenario called name, with p.settings.
// It adds to p, as assumptions, the settings that are specific to that built-in.
func (p *plan) buildScenario(name string, expect []txnsim.Guarantee) txnsim.Scenario {
	builtin := txnsim.Builtin(name)
	common := txnsim.Builtin(transactions).Settings
	for key, value := range builtin.Settings {
		if common[key] == "" && name != p.frameworkPattern {
			p.assumeSetting(key, value)
		}
	}
	settings := p.settings.With()
	for _, key := range p.listCappedTimeouts() {
		settings[key] = strconv.Itoa(maxTimeoutMillis)
	}
	maps.DeleteFunc(settings, func(key, _ string) bool {
		declared := slices.ContainsFunc(builtin.Protocol.Params, func(param app.Param) bool { return param.Key == key })
		isUndeclaredParam := strings.HasPrefix(key, "app.") && !declared
		return key == clients.TransactionalID || key == groupKey || key == clients.AckMode || isUndeclaredParam
	})
	if expect == nil {
		// Also check the guarantees that the pattern does not provide, since users need those verdicts too.
		expect = append([]txnsim.Guarantee{txnsim.NoLoss, txnsim.NoDuplicates, txnsim.Linearizable, txnsim.Live}, builtin.Expect...)
		if name == produce || name == consume || name == idempotentConsumer {
			expect = slices.DeleteFunc(expect, func(g txnsim.Guarantee) bool { return g == txnsim.Atomic })
		} else {
			expect = append(expect, txnsim.Atomic)
		}
	}
	return txnsim.Scenario{Name: cmp.Or(builtin.Name, name), Protocol: builtin.Protocol, Settings: settings, Expect: expect}
}

// listGuarantees returns the guarantees that at least one of p.simulators checks.
func (p *plan) listGuarantees() []txnsim.Guarantee {
	return slices.DeleteFunc(checker.Guarantees(), func(g txnsim.Guarantee) bool {
		return !slices.ContainsFunc(p.simulators, func(s *txnsim.Simulator) bool { return slices.Contains(s.Scenario().Expect, g) })
	})
}

// String returns a cache key: two plans have the same key only if their scenarios are equal.
func (p *plan) String() (text string) {
	for _, s := range p.simulators {
		text += fmt.Sprint(s.Scenario().Name, s.Scenario().Settings, s.Scenario().Accept)
	}
	return text
}
