package audit

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/txnsim/txnsim/audit/internal/clients"
	"github.com/txnsim/txnsim/audit/internal/source"
	"github.com/txnsim/txnsim/internal/catalog"
	"github.com/txnsim/txnsim/model/config"
)

// lastZooKeeperLine is the last release line that runs with ZooKeeper.
const lastZooKeeperLine = "3.9"

// checkOtherServices rejects a Compose service that runs a framework that is not
// modelled, unless Options.Client shows that the audit is of another application.
func (s *setup) checkOtherServices(services []*source.Unsupported, client string) error {
	for _, service := range services {
		if client == "" {
			return fmt.Errorf("%w; to audit another client without this service, name that client with --client", service)
		}
		s.addAssumption(service.Location, "this service is "+service.Name+", and is not audited.")
	}
	return nil
}

// checkUnread rejects the lines that can affect the simulation and were not parsed, unless overrides has one of their keys.
func (s *setup) checkUnread(lines []source.Unread, overrides config.Settings) error {
	var messages []string
	for _, line := range lines {
		isOverridden := slices.ContainsFunc(line.Keys, func(key string) bool {
			_, isSet := overrides[key]
			// Only the presence of an id matters, and any consumer setting implies a group.
			isImplied := key == groupKey && s.simulatedRoles&catalog.Consumer != 0 || clients.IsIdentityKey(key) && s.given[key] != ""
			return isSet || isImplied
		})
		message := fmt.Sprintf("%v: %s: give the effective value with --set %s=VALUE", line.Location, line.Reason, strings.Join(line.Keys, "=VALUE or --set "))
		if catalog.RoleOf(line.Keys[0]) != 0 {
			message += ", or move it under Kafka's key in a properties file"
		}
		if !isOverridden && len(messages) < source.MaxNotes && !slices.Contains(messages, message) {
			messages = append(messages, message)
		}
	}
	if len(messages) > 0 {
		return errors.New(strings.Join(messages, "\n  "))
	}
	return nil
}

// applyVersion reads kafka.version before the other settings, whose meaning can depend on it.
func (s *setup) applyVersion(settings []source.Setting, overrides config.Settings) error {
	if _, isOverridden := overrides[versionKey]; isOverridden {
		return nil
	}
	zooKeeper, _, hasZooKeeper := findLastSetting(settings, "broker.zookeeper.connect", func(*source.Instance) bool { return true })
	hasZooKeeper = hasZooKeeper && !zooKeeper.IgnoredByComponent
	for _, setting := range settings {
		if setting.Key != versionKey {
			continue
		}
		value, err := setting.ResolveValue()
		if err != nil {
			return fmt.Errorf("%v: %s: %w", setting.Location, versionKey, err)
		}
		if value == source.LatestVersion && hasZooKeeper {
			continue
		}
		if value == source.LatestVersion {
			value = config.NewestRelease().String()
			if s.given[versionKey] == "" {
				s.addAssumption(setting.Location, "the image's tag is latest or absent: assumed Kafka "+value+", the newest release that is modelled.")
			}
		}
		version, err := config.ParseVersion(value)
		if err != nil {
			return fmt.Errorf("%v: this release of Kafka is not modelled (%w): to audit another release, add --set %s=RELEASE", setting.Location, err, versionKey)
		}
		earlier, hasEarlier := s.origins[versionKey]
		earlierVersion, _ := config.ParseVersion(s.given[versionKey])
		// A release line is compatible with any of its patch levels. Keep the patch level.
		if hasEarlier && value == earlierVersion.ReleaseLine() {
			continue
		}
		isConflicting := hasEarlier && earlierVersion != version && s.given[versionKey] != version.ReleaseLine()
		if isConflicting && !setting.Overrides(earlier) {
			return fmt.Errorf("%v: version differs from that at %v: audit the two separately, or choose with --set %s=VALUE", setting.Location, earlier.Location, versionKey)
		}
		s.given[versionKey], s.origins[versionKey] = value, setting
	}
	if hasZooKeeper && s.given[versionKey] == "" {
		s.given[versionKey], s.origins[versionKey] = lastZooKeeperLine, source.Setting{Key: versionKey, Location: zooKeeper.Location}
		s.addAssumption(zooKeeper.Location, "no release is named: assumed Kafka "+lastZooKeeperLine+", the last that runs with ZooKeeper.")
	}
	return nil
}

// checkValues rejects values that Kafka accepts and the simulator does not model, since a substitute value could give a false ok.
func (s *setup) checkValues() error {
	newError := func(key, reason, substitute string) error {
		return fmt.Errorf("%v: %s: %s: to audit with another value, add --set %s=%s", s.origins[key].Location, s.origins[key].Name(), reason, key, substitute)
	}
	reset := s.given[clients.OffsetReset]
	if reset == noReset && s.client != clients.FranzGo {
		return newError(clients.OffsetReset, "with no reset policy the application's code chooses where a new group starts, which is not modelled", "earliest")
	}
	if strings.HasPrefix(reset, "by_duration:") {
		return newError(clients.OffsetReset, "by_duration, which skips the records older than its duration, is not modelled", "latest")
	}
	if s.given[clients.Assignors] == "" {
		return nil
	}
	assignors := strings.Split(s.given[clients.Assignors], ",")
	for i, assignor := range assignors {
		switch strings.TrimSpace(assignor) {
		case "org.apache.kafka.clients.consumer.stickyassignor", "sticky":
			assignors[i] = config.RangeAssignor
			s.addAssumption(s.origins[clients.Assignors].Location, "the sticky assignor is simulated as range, which uses the same eager rebalance protocol.")
		case "cooperativesticky": // the .NET client's enum name
			assignors[i] = config.CooperativeStickyAssignor
		}
	}
	list := strings.Join(assignors, ",")
	s.given[clients.Assignors] = list
	if _, err := config.Parse(config.Settings{clients.Assignors: list}); err != nil && strings.Contains(list, ".") {
		return newError(clients.Assignors, "this assignor is not modelled, and its class determines the rebalance protocol", "range (or cooperative-sticky)")
	}
	return nil
}

// resolveDefaultReplicas gives a topic whose replication factor is -1 the cluster's default.
func (s *setup) resolveDefaultReplicas(overrides config.Settings) {
	if s.given[replicasKey] != "-1" {
		return
	}
	location := s.origins[replicasKey].Location
	if s.configuredRoles&catalog.Broker != 0 && s.given[defaultRFKey] == "" && overrides[defaultRFKey] == "" {
		s.addNote(location, "this topic takes the cluster's default.replication.factor, which is 1 unless it is set.")
		s.given[replicasKey] = getKafkaDefault(defaultRFKey)
		return
	}
	s.addNote(location, "this topic takes the cluster's default.replication.factor.")
	delete(s.given, replicasKey)
	delete(s.origins, replicasKey)
}
