package txnsim

import (
	"github.com/txnsim/txnsim/internal/engine"
	"github.com/txnsim/txnsim/model/config"
)

// Setup holds the configuration of a report's runs: KafkaVersion, IsVersionAssumed, Client,
// AcceptedDefects, the non-default Settings, and the ApplicationSettings that code sets.
type Setup = engine.Setup

func (s *Simulator) newSetup() Setup {
	setup := Setup{
		KafkaVersion:        s.engine.Config.Version.String(),
		IsVersionAssumed:    !s.engine.Config.Version.IsReleased(),
		Client:              s.engine.Config.Library.Name,
		AcceptedDefects:     append([]string{}, s.scenario.Accept...),
		Settings:            s.engine.Config.ListNonDefaultSettings(s.scenario.Protocol.Params...),
		ApplicationSettings: map[string]Settings{},
	}
	if extension := s.engine.Config.Extension; extension != nil {
		setup.Extension = extension.Name
	}
	for _, name := range setup.AcceptedDefects {
		defect, _ := config.FindDefect(name) // New validated name
		for key, value := range defect.FixSettings() {
			if setup.Settings[key] == value {
				delete(setup.Settings, key)
			}
		}
	}
	return setup
}

func (r *Report) addApplicationSetting(application, key, value string) {
	if r.Setup.ApplicationSettings[application] == nil {
		r.Setup.ApplicationSettings[application] = Settings{}
	}
	r.Setup.ApplicationSettings[application][key] = value
}
