package audit

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/txnsim/txnsim/audit/internal/clients"
	"github.com/txnsim/txnsim/audit/internal/source"
	"github.com/txnsim/txnsim/internal/catalog"
	"github.com/txnsim/txnsim/model/config"
)

const (
	versionKey       = "kafka.version"
	brokersKey       = "cluster.brokers"
	groupKey         = "consumer.group.id"
	instanceKey      = "consumer.group.instance.id"
	replicasKey      = "topic.replication.factor"
	defaultRFKey     = "broker.default.replication.factor"
	topicMinISRKey   = "topic.min.insync.replicas"
	minISRKey        = "broker.min.insync.replicas"
	topicUncleanKey  = "topic.unclean.leader.election.enable"
	brokerUncleanKey = "broker.unclean.leader.election.enable"
	offsetsRFKey     = "broker.offsets.topic.replication.factor"
	txnRFKey         = "broker.transaction.state.log.replication.factor"
	retentionKey     = "broker.log.retention.ms"
	commitKey        = clients.CommitOrder
)

// setup is the user's configuration, converted to the simulator's keys.
type setup struct {
	client       *clients.Client
	clientReason string
	apps         []string
	appsReason   string
	// application is the client of a log or a framework. It is the zero value for any other.
	application source.Application

	given   config.Settings
	origins map[string]source.Setting // the file setting that supplies each given key, unless it is from --set
	// anchorSettings has, for each role in the files, the setting whose file and syntax a fix uses to add a key.
	anchorSettings  map[catalog.Roles]source.Setting
	configuredRoles catalog.Roles // the roles that the files configure
	simulatedRoles  catalog.Roles // the client roles that use the user's settings; any other uses assumed settings

	// keysFromController lists the broker settings that the cluster takes from its controller.
	keysFromController []string
	// instanceValues maps a key and an instance to the value. The nil instance has the value for all instances.
	instanceValues map[string]map[*source.Instance]string

	assumptions []string // the assumptions made while reading the files
	notes       []string
	lossRisks   []lossRisk
	unmodelled  []string
}

// newSetup converts input to the simulator's keys, applies o.Set, and selects the client and the patterns.
// application is nil unless a log or a framework has the client.
func newSetup(input *source.Input, application *source.Application, o Options) (*setup, error) {
	s := &setup{given: config.Settings{}, origins: map[string]source.Setting{}, anchorSettings: map[catalog.Roles]source.Setting{}}
	s.instanceValues = map[string]map[*source.Instance]string{}
	if err := s.checkOtherServices(input.OtherServices, o.Client); err != nil {
		return nil, err
	}
	for _, assumption := range input.Assumptions {
		s.addAssumption(assumption.Location, assumption.Text)
	}
	for _, n := range input.Notes {
		s.notes = append(s.notes, n.String())
	}
	if len(input.Profiles) > 0 {
		s.assumptions = append(s.assumptions, fmt.Sprintf("Spring's active profiles are %.100q.", strings.Join(input.Profiles, ",")))
	}
	if application != nil {
		s.application = *application
		for _, assumption := range application.Assumptions {
			s.addAssumption(source.Location{}, assumption)
		}
	}
	if err := s.selectClient(input, o.Client); err != nil {
		return nil, err
	}
	settings, err := s.selectTopic(input.Settings, o.Topic)
	if err != nil {
		return nil, err
	}
	overrides := o.Set.With()
	if err := s.applyVersion(settings, overrides); err != nil {
		return nil, err
	}
	settings = s.selectByProcessRole(settings, input.Instances, overrides)
	for _, setting := range settings {
		if role := catalog.RoleOf(setting.Key); role != 0 && !setting.Shared && !setting.IgnoredByComponent {
			// A broker's setting that is added to a dedicated controller has no effect.
			if s.configuredRoles&role == 0 || !isDedicatedController(setting.Instance) {
				s.anchorSettings[role] = setting
			}
			s.configuredRoles |= role
		}
	}
	if err := s.selectApps(settings, overrides, cmp.Or(o.App, s.application.Pattern)); err != nil {
		return nil, err
	}
	for _, setting := range settings {
		if err := s.applySetting(setting, overrides); err != nil {
			return nil, err
		}
	}
	if err := s.checkUnread(input.Unread, overrides); err != nil {
		return nil, err
	}
	if err := s.checkOmissions(settings, input.Instances); err != nil {
		return nil, err
	}
	if err := s.checkValues(); err != nil {
		return nil, err
	}
	s.lossRisks = s.findLossRisks(settings)
	s.resolveDefaultReplicas(overrides)
	if s.client == clients.Spring && s.simulatedRoles&catalog.Consumer != 0 && application == nil {
		s.assumptions = append(s.assumptions, "Listeners have the files' settings: those of a @KafkaListener or a container factory in code are not read (--set gives them).")
	}
	for key, value := range overrides {
		s.given[key] = s.client.NormalizeValue(key, value)
	}
	if o.App == "" && s.application.Pattern != "" {
		s.appsReason = "for " + s.application.Framework
	} else if o.App == "" {
		s.inferApps()
	}
	return s, nil
}

// resolveSettings returns the simulator's settings for given, with the defaults of the framework and of the client.
func (s *setup) resolveSettings(given config.Settings) (config.Settings, error) {
	defaults := s.application.Defaults.With()
	for assignment, dependent := range s.application.DependentDefaults {
		key, value, _ := strings.Cut(assignment, "=")
		if cmp.Or(given[key], defaults[key]) == value {
			maps.Copy(defaults, dependent)
		}
	}
	// A framework's defaults for brokers are what it requires of a cluster that the files do not describe.
	maps.DeleteFunc(defaults, func(key, _ string) bool { return catalog.RoleOf(key)&s.configuredRoles&catalog.Broker != 0 })
	return s.client.ResolveSettings(defaults.With(given), s.simulatedRoles)
}

// addNote appends a formatted note for location, unless it is a duplicate or the limit is reached.
func (s *setup) addNote(location source.Location, format string, args ...any) {
	text := source.Note{Location: location, Text: fmt.Sprintf(format, args...)}.String()
	if len(s.notes) < 2*source.MaxNotes && !slices.Contains(s.notes, text) {
		s.notes = append(s.notes, text)
	}
}

// addAssumption appends text, prefixed with location, to s.assumptions unless it is a duplicate.
func (s *setup) addAssumption(location source.Location, text string) {
	line := source.Note{Location: location, Text: text}.String()
	if !slices.Contains(s.assumptions, line) {
		s.assumptions = append(s.assumptions, line)
	}
}
