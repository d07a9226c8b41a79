package audit

import (
	"slices"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/audit/internal/clients"
)

// listLimits returns the behaviours of the client and of its framework that p does not simulate.
func (s *setup) listLimits(p *plan) []clients.Limit {
	return slices.Concat(s.client.ListLimits(p.settings, s.simulatedRoles), s.application.Limits)
}

// findLimitReason returns the Reason of the first of limits that can violate g, or "".
func findLimitReason(limits []clients.Limit, g txnsim.Guarantee) string {
	index := slices.IndexFunc(limits, func(limit clients.Limit) bool { return slices.Contains(limit.Guarantees, g) })
	if index < 0 {
		return ""
	}
	return limits[index].Reason
}

// markLimits changes ok to unknown in r for each guarantee that a limit of the model affects.
func (a *Audit) markLimits(r *Report) {
	for _, limit := range a.setup.listLimits(a.plan) {
		r.markUndecided(limit.Guarantees, limit.Reason+". That is not modelled: test the service itself, with servicetest (Go) or txnsim test (any language)")
	}
}
