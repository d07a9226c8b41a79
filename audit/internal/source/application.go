package source

import (
	"fmt"
	"slices"
	"strings"

	"github.com/txnsim/txnsim/audit/internal/clients"
	"github.com/txnsim/txnsim/internal/catalog"
	"github.com/txnsim/txnsim/model/config"
)

// MaxApplications limits the applications that differ in their settings, each of which requires a full audit.
const MaxApplications = 64

// Application is a client, or a producer and a consumer, that is audited separately from the others.
type Application struct {
	// Names has a name for each client with these settings, such as "producer orders". Settings are those of the first.
	Names    []string
	Location Location
	// Framework is the name of the framework or the format that has the client.
	Framework string
	// Client is a name from clients.ListNames.
	Client string
	// Pattern is a built-in scenario. If it is empty, the settings determine the pattern.
	Pattern string
	// Settings are in rising order of precedence.
	Settings []Setting
	// Defaults are the framework's, and replace those of the client.
	Defaults config.Settings
	// DependentDefaults maps "key=value" to the defaults that override Defaults if key has that value.
	DependentDefaults map[string]config.Settings
	// Parameters has, for the pattern's parameters that a fix can add, a setting with the file and the syntax for it.
	Parameters  map[string]Setting
	Assumptions []string
	Limits      []clients.Limit

	roles catalog.Roles
}

// FormatName returns up to 3 of a.Names, and the number of the others.
func (a *Application) FormatName() string {
	const maxNames = 3
	if len(a.Names) <= maxNames {
		return strings.Join(a.Names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(a.Names[:maxNames], ", "), len(a.Names)-maxNames)
}

// computeFingerprint returns a text that is equal for two applications only if their audits are.
func (a *Application) computeFingerprint() string {
	values := config.Settings{}
	for _, s := range a.Settings {
		value, _ := s.ResolveValue() // the audit reports the error
		if clients.IsIdentityKey(s.Key) && value != "" {
			value = "given"
		}
		if catalog.IsModelled(s.Key) || catalog.RoleOf(s.Key)&catalog.Clients == 0 || s.Key == clients.AckMode {
			values[s.Key] += value + ","
		}
	}
	return fmt.Sprint(a.Framework, a.Pattern, a.roles, a.Defaults, a.Limits, values)
}

func (a *Application) isTransactional() bool {
	return slices.ContainsFunc(a.Settings, func(s Setting) bool { return s.Key == clients.TransactionalID && s.rawValue != "" })
}

// mergeApplications returns one application with the clients of both.
func mergeApplications(producer, consumer *Application) *Application {
	merged := *producer
	merged.Names = []string{producer.FormatName() + " with " + consumer.FormatName()}
	merged.Settings = slices.Concat(producer.Settings, consumer.Settings)
	merged.Defaults = producer.Defaults.With(consumer.Defaults)
	merged.Limits = slices.Concat(producer.Limits, consumer.Limits)
	merged.Assumptions = slices.Concat(producer.Assumptions, consumer.Assumptions)
	merged.roles = catalog.Clients
	return &merged
}

// applicationSet collects the clients of one log or framework, and merges those with equal settings.
type applicationSet struct {
	list          []*Application
	byFingerprint map[string]*Application
}

// maxStoredNames bounds the memory for a log in which a client is repeatedly created under new names.
const maxStoredNames = 100

func (set *applicationSet) addApplication(a *Application) error {
	fingerprint := a.computeFingerprint()
	equal := set.byFingerprint[fingerprint]
	if equal != nil {
		if len(equal.Names) < maxStoredNames && !slices.Contains(equal.Names, a.Names[0]) {
			equal.Names = append(equal.Names, a.Names[0])
		}
		return nil
	}
	if len(set.list) == MaxApplications {
		return fmt.Errorf("%v: more than %d clients differ in their settings: audit a part of the input", a.Location, MaxApplications)
	}
	if set.byFingerprint == nil {
		set.byFingerprint = map[string]*Application{}
	}
	set.byFingerprint[fingerprint] = a
	set.list = append(set.list, a)
	return nil
}

// pairClients returns the applications to audit. A sole producer and a sole consumer are audited together, and
// a transactional producer with each consumer, whose isolation.level decides whether aborted records are read.
func (set *applicationSet) pairClients() (applications []*Application) {
	byRole := map[catalog.Roles][]*Application{}
	for _, a := range set.list {
		if a.Pattern != "" {
			applications = append(applications, a)
		} else {
			byRole[a.roles] = append(byRole[a.roles], a)
		}
	}
	producers, consumers := byRole[catalog.Producer], byRole[catalog.Consumer]
	hasPairs := false
	for _, producer := range producers {
		isSolePair := len(producers) == 1 && len(consumers) == 1
		if len(consumers) == 0 || !isSolePair && !producer.isTransactional() {
			applications = append(applications, producer)
			continue
		}
		hasPairs = true
		for _, consumer := range consumers {
			applications = append(applications, mergeApplications(producer, consumer))
		}
	}
	if !hasPairs {
		applications = append(applications, consumers...)
	}
	return applications
}
