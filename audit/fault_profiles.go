package audit

import (
	"cmp"
	"strconv"

	"github.com/txnsim/txnsim/model/config"
)

// listFaultProfiles returns the settings among which the runs of app are divided. The first
// profile has every fault kind. The others have a few kinds, which then coincide about
// ten times as often. All stay within the default fault budget.
func (p *plan) listFaultProfiles(app string, given config.Settings) []config.Settings {
	if p.settings["faults"] != "" {
		return []config.Settings{nil}
	}
	profiles := []config.Settings{nil}
	if len(p.simulators) == 0 { // loss of an under-replicated record is independent of the pattern, so only the first searches for it
		profiles = append(profiles, config.Settings{"faults": "partition,power-loss,wipe"})
	}
	if app == produce {
		return profiles
	}
	switch app {
	case transactions:
		// A partition can be offline while its coordinator is online only with extra brokers.
		outage := config.Settings{"faults": "crash,restart"}
		brokers, err := strconv.Atoi(given[brokersKey])
		if err != nil {
			brokers = outageBrokerCount
		}
		brokers = min(brokers, outageBrokerCount)
		if brokers > p.getInt(brokersKey, 0) {
			outage[brokersKey] = strconv.Itoa(brokers)
			outage["workload.partitions"] = cmp.Or(given["workload.partitions"], outage[brokersKey])
		}
		profiles = append(profiles, outage)
	default: // stop the application between two of its steps
		profiles = append(profiles, config.Settings{"faults": "crash,twin"})
	}
	return profiles
}

// outageBrokerCount is the cluster size in the outage profile of transactions.
const outageBrokerCount = 5
