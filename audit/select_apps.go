package audit

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/audit/internal/clients"
	"github.com/txnsim/txnsim/audit/internal/source"
	"github.com/txnsim/txnsim/internal/catalog"
	"github.com/txnsim/txnsim/internal/suggest"
	"github.com/txnsim/txnsim/model/config"
)

// The patterns that can be inferred from the files.
const (
	produce      = "produce"
	consume      = "consume"
	transactions = "transactions"
	transform    = "consume-transform-produce"
)

// Apps returns the valid values of Options.App.
func Apps() []string {
	return slices.DeleteFunc(txnsim.Builtins(), func(name string) bool { return strings.Contains(name, "/") })
}

// selectApps sets s.simulatedRoles, and sets s.apps to name. If name is empty, inferApps replaces s.apps.
func (s *setup) selectApps(settings []source.Setting, overrides config.Settings, name string) error {
	s.simulatedRoles = s.configuredRoles & catalog.Clients
	for key := range overrides {
		s.simulatedRoles |= catalog.RoleOf(key) & catalog.Clients
	}
	if overrides[commitKey] != "" {
		s.simulatedRoles |= catalog.Consumer
	}
	for _, setting := range settings {
		if setting.IgnoredByComponent && !setting.Shared && catalog.IsModelled(setting.Key) {
			s.simulatedRoles |= catalog.RoleOf(setting.Key) & catalog.Clients
		}
	}
	name = strings.ToLower(name)
	if name != "" && !slices.Contains(Apps(), name) {
		return fmt.Errorf("unknown pattern %q: %s", name, suggest.FormatChoices(name, Apps()))
	}
	s.apps = []string{name}
	switch name {
	case "":
		s.simulatedRoles = cmp.Or(s.simulatedRoles, catalog.Producer)
	case consume, idempotentConsumer:
		s.simulatedRoles |= catalog.Consumer
	case transform, streamProcessor:
		s.simulatedRoles |= catalog.Clients
	default:
		s.simulatedRoles |= catalog.Producer
	}
	return nil
}

// inferApps sets s.apps from the settings. A transactional application gets two patterns,
// since the files do not show whether its consumer is upstream or downstream of its producer.
func (s *setup) inferApps() {
	isTransactional := s.given[clients.TransactionalID] != ""
	all, _ := s.resolveSettings(s.given) // the plan reports any error
	hasConsumer := s.simulatedRoles&catalog.Consumer != 0
	switch {
	case isTransactional && !hasConsumer:
		s.apps, s.appsReason = []string{transactions}, "the producer is transactional"
	case isTransactional && (all[clients.AutoCommit] != "false" || all[commitKey] != ""):
		s.apps, s.appsReason = []string{transactions, consume}, "the producer is transactional, and the consumer commits outside its transactions"
	case isTransactional:
		s.apps, s.appsReason = []string{transactions, transform}, "the producer is transactional, and the consumer may follow it or feed it"
	case hasConsumer:
		s.apps, s.appsReason = []string{consume}, "there are consumer settings"
	case s.configuredRoles&catalog.Producer != 0:
		s.apps, s.appsReason = []string{produce}, "there are producer settings"
	default:
		s.apps, s.appsReason = []string{produce}, "assumed; --app changes it"
	}
}
