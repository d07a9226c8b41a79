package audit

import (
	"slices"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/audit/internal/clients"
	"github.com/txnsim/txnsim/internal/catalog"
)

// franz-go can fetch from a committed offset at a former leader whose metadata
// is stale. That broker returns OFFSET_OUT_OF_RANGE, and the client applies
// ConsumeResetOffset (source.go, handleReqResp). The model does the same, but that requires a long
// network partition that overlaps a restart, which a search of DefaultRuns runs rarely generates.

// noReset is the value of auto.offset.reset that corresponds to kgo.NoResetOffset().AtStart().
const noReset = "none"

// markFranzResetRisk changes ok to unknown in r for each guarantee that such a reset can violate.
func (a *Audit) markFranzResetRisk(r *Report) {
	s, p := a.setup, a.plan
	canReset := s.client == clients.FranzGo && s.simulatedRoles&catalog.Consumer != 0 && p.settings[clients.OffsetReset] != noReset
	if !canReset || !p.usesGroup() {
		return
	}
	var guarantees []txnsim.Guarantee
	// The other patterns with a group deduplicate their input.
	if slices.Contains(p.apps, consume) || slices.Contains(p.apps, transform) {
		guarantees = append(guarantees, txnsim.NoDuplicates)
	}
	if p.settings[clients.OffsetReset] == "latest" {
		guarantees = append(guarantees, txnsim.NoLoss)
	}
	r.markUndecided(guarantees, "franz-go resets its offset if a former leader rejects the committed one as out of range, which the search rarely reaches, "+
		"and then repeats or skips records: use kgo.ConsumeResetOffset(kgo.NoResetOffset().AtStart()), exit on a fetch error, "+
		"and add --set "+clients.OffsetReset+"="+noReset)
}
