package audit

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/txnsim/txnsim/audit/internal/clients"
	"github.com/txnsim/txnsim/audit/internal/source"
	"github.com/txnsim/txnsim/internal/catalog"
	"github.com/txnsim/txnsim/model/config"
)

// controllerKeys are the modelled settings that a KRaft cluster takes from its
// controller, on every release (ControllerServer, ConfigurationControlManager).
var controllerKeys = []string{
	brokerUncleanKey, "broker.broker.session.timeout.ms", "broker.auto.leader.rebalance.enable", "broker.leader.imbalance.check.interval.seconds",
}

// creationKeys come from the controller for CreateTopics, and from the broker for a
// topic that is created automatically (DefaultAutoTopicCreationManager).
var creationKeys = []string{defaultRFKey, "broker.num.partitions"}

// controllerMinISRSince is the first release whose new clusters enable eligible leader replicas. The controller then
// writes its own min.insync.replicas as the cluster-wide default, which overrides each broker's (ActivationRecordsGenerator).
var controllerMinISRSince = config.Version{Major: 4, Minor: 1}

func isController(instance *source.Instance) bool { return instance != nil && instance.IsController }

func isBroker(instance *source.Instance) bool { return instance != nil && instance.IsBroker }

func isDedicatedController(instance *source.Instance) bool {
	return isController(instance) && !instance.IsBroker
}

// selectByProcessRole drops each setting of a node whose process.roles do not include the role that uses it.
func (s *setup) selectByProcessRole(settings []source.Setting, instances []*source.Instance, overrides config.Settings) []source.Setting {
	s.keysFromController = slices.Clone(controllerKeys)
	version, err := config.ParseVersion(cmp.Or(overrides[versionKey], s.given[versionKey], config.NewestRelease().String()))
	if err == nil && version.IsAtLeast(controllerMinISRSince) {
		s.keysFromController = append(s.keysFromController, minISRKey)
	}
	hasSeparateRoles := slices.ContainsFunc(instances, (*source.Instance).HasSingleRole)
	controllerIndex := slices.IndexFunc(instances, isController)
	if controllerIndex < 0 {
		if hasSeparateRoles {
			s.assumeControllerMatches(settings, overrides)
		}
		s.keysFromController = nil
		return settings
	}
	if !hasSeparateRoles {
		return settings
	}
	controller := instances[controllerIndex]
	hasBroker := slices.ContainsFunc(instances, isBroker)
	for _, key := range creationKeys {
		s.selectCreationDefault(settings, key)
	}
	var selected []source.Setting
	for _, setting := range settings {
		isSimulated := catalog.IsModelled(setting.Key) || findRetentionUnit(setting.Name()) >= 0
		isNodeSetting := (isBroker(setting.Instance) || isController(setting.Instance)) && catalog.RoleOf(setting.Key) == catalog.Broker
		if !isSimulated || !isNodeSetting || s.isKeySource(setting.Instance, setting.Key) || !hasBroker {
			selected = append(selected, setting)
		}
	}
	for _, key := range s.keysFromController {
		isSet := hasKey(settings, key)
		if !isSet && key != minISRKey || slices.Contains(creationKeys, key) {
			continue
		}
		// The default becomes a setting of the controller, so that a fix is located there.
		if !hasKey(selected, key) {
			selected = append(selected, controller.NewDefault(key[len("broker."):], getKafkaDefault(key)))
		}
		s.addBrokerOverrideNote(settings, selected, key)
	}
	return selected
}

// isKeySource reports whether the cluster takes the broker setting key from node.
func (s *setup) isKeySource(node *source.Instance, key string) bool {
	if slices.Contains(s.keysFromController, key) {
		return node.IsController
	}
	return node.IsBroker
}

func hasKey(settings []source.Setting, key string) bool {
	return slices.ContainsFunc(settings, func(setting source.Setting) bool { return setting.Key == key })
}

// findLastSetting returns the last setting of key whose instance satisfies matches, and its value. ok is false if there is none.
func findLastSetting(settings []source.Setting, key string, matches func(*source.Instance) bool) (found source.Setting, value string, ok bool) {
	for _, setting := range slices.Backward(settings) {
		if setting.Key == key && matches(setting.Instance) {
			value, _ = setting.ResolveValue() // applySetting reports the error
			return setting, value, true
		}
	}
	return found, "", false
}

// addBrokerOverrideNote adds a note if the controller's value of key, in selected, differs from the brokers' value in all.
func (s *setup) addBrokerOverrideNote(all, selected []source.Setting, key string) {
	effective, effectiveValue, _ := findLastSetting(selected, key, func(*source.Instance) bool { return true })
	_, brokerValue, ok := findLastSetting(all, key, func(node *source.Instance) bool { return isBroker(node) && !node.IsController })
	isSameValue := s.client.NormalizeValue(key, effectiveValue) == s.client.NormalizeValue(key, cmp.Or(brokerValue, getKafkaDefault(key)))
	if isSameValue || !ok && !isController(effective.Instance) {
		return
	}
	subject := "a KRaft cluster"
	if key == minISRKey {
		subject = "a cluster created with Kafka " + controllerMinISRSince.ReleaseLine() + " or later"
	}
	s.addNote(effective.Location, "%s takes %s from this controller, which has the default unless it sets the key. The brokers' value has no effect.", subject, effective.Name())
}

// assumeControllerMatches records the assumption that a controller that is not in the files has its brokers' settings.
func (s *setup) assumeControllerMatches(settings []source.Setting, overrides config.Settings) {
	for _, key := range s.keysFromController {
		setting, _, ok := findLastSetting(settings, key, isBroker)
		if ok && overrides[key] == "" {
			s.addAssumption(setting.Location, "the cluster takes "+setting.Name()+" from its controller, whose configuration is not given: assumed the same as this broker's.")
		}
	}
}

// selectCreationDefault selects the lower of the controller's and the brokers' value of key, or the only one that is set.
// A topic with replication factor -1 in CreateTopics gets the controller's value, even if the controller omits the key.
func (s *setup) selectCreationDefault(settings []source.Setting, key string) {
	onController, controllerValue, controllerSets := findLastSetting(settings, key, isController)
	onBroker, brokerValue, brokerSets := findLastSetting(settings, key, isBroker)
	if controllerValue == brokerValue {
		return
	}
	controllerNumber, _ := strconv.Atoi(controllerValue)
	brokerNumber, _ := strconv.Atoi(brokerValue)
	_, replicas, _ := findLastSetting(settings, replicasKey, func(*source.Instance) bool { return true })
	isControllerLower := controllerSets && (!brokerSets || controllerNumber < brokerNumber)
	if replicas == "-1" || isControllerLower {
		s.keysFromController = append(s.keysFromController, key)
	}
	if key != defaultRFKey || replicas != "" {
		return
	}
	location := onBroker.Location
	if slices.Contains(s.keysFromController, key) {
		location = onController.Location
	}
	s.addAssumption(location, "the brokers and the controller differ in default.replication.factor, and which one applies depends on how a topic is created: assumed this one.")
}

func getKafkaDefault(key string) string {
	for _, k := range config.Keys() {
		if k.Name == key {
			return k.Default
		}
	}
	return ""
}

// recordValue stores the value of key for instance, or for all instances if instance is nil.
func (s *setup) recordValue(key string, instance *source.Instance, value string) {
	if s.instanceValues[key] == nil {
		s.instanceValues[key] = map[*source.Instance]string{}
	}
	s.instanceValues[key][instance] = value
}

// checkOmissions rejects a key that one instance sets and that another, of the same role, leaves
// at a different value. The simulation has one configuration for all brokers, and one for each client role.
func (s *setup) checkOmissions(settings []source.Setting, instances []*source.Instance) error {
	roles := map[*source.Instance]catalog.Roles{}
	for _, setting := range settings {
		if !setting.Shared && !setting.IgnoredByComponent {
			roles[setting.Instance] |= catalog.RoleOf(setting.Key)
		}
	}
	clientDefaults, _ := s.client.ResolveSettings(nil, s.simulatedRoles) // the plan reports any error
	for _, key := range slices.Sorted(maps.Keys(s.origins)) {
		origin, values, role := s.origins[key], s.instanceValues[key], catalog.RoleOf(key)
		hasNoPeers := origin.Instance == nil || role == 0
		if hasNoPeers || key == groupKey || key == clients.AckMode {
			continue
		}
		inherited := cmp.Or(clientDefaults[key], getKafkaDefault(key))
		for _, instance := range append(slices.Clone(instances), nil) {
			if value, ok := values[instance]; ok && (instance == nil || instance.Kind != origin.Instance.Kind) {
				inherited = value
			}
		}
		for _, peer := range instances {
			hasRole := roles[peer]&role != 0
			if role == catalog.Broker {
				hasRole = s.isKeySource(peer, key)
			}
			_, isSet := values[peer]
			isOmitted := hasRole && !isSet && peer.Kind == origin.Instance.Kind
			if isOmitted && inherited != s.given[key] {
				return fmt.Errorf("%v: %s is set here and not for the %s at %v, which then has another value: set it for both, audit the two separately, or choose with --set %s=VALUE",
					origin.Location, origin.Name(), role.Names()[0], peer.Location, key)
			}
		}
	}
	return nil
}
