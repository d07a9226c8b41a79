package timeline

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/txnsim/txnsim/model/broker"
	"github.com/txnsim/txnsim/model/group"
	"github.com/txnsim/txnsim/model/txn"
	"github.com/txnsim/txnsim/sim"
)

// lane is the vertical line of one node in a diagram.
type lane struct {
	name   string
	roles  []string // at the story's first entry
	x      int
	tracks [4]int // the y coordinate up to which a slow message occupies each track
}

// allocateTrack reserves the first track that is free from top to bottom, or else the last, and
// returns its index.
func (l *lane) allocateTrack(top, bottom int) (i int) {
	for i < len(l.tracks)-1 && l.tracks[i] > top {
		i++
	}
	l.tracks[i] = bottom
	return i
}

// buildLanes orders the nodes from left to right: producers, servers, and then the other nodes.
func buildLanes(r *Run, rows []row) (lanes []*lane) {
	laneOrder := map[string]int{}
	for _, row := range rows {
		laneOrder[row.Node] = 0
		if row.Level == sim.Delivery {
			laneOrder[row.From] = 0
		}
	}
	writers := map[string]bool{}
	for i := range r.Trace.Entries {
		if e := &r.Trace.Entries[i]; e.Message == "Produce" && !e.Reply {
			writers[e.From] = true
		}
	}
	for name := range laneOrder {
		if !writers[name] {
			laneOrder[name] = map[sim.Role]int{sim.Server: 1, sim.Service: 2, sim.Application: 3, sim.Observer: 4}[r.Trace.Roles[name].Base()]
		}
		lanes = append(lanes, &lane{name: name})
	}
	slices.SortFunc(lanes, func(a, b *lane) int {
		return cmp.Or(laneOrder[a.name]-laneOrder[b.name], cmp.Compare(a.name, b.name))
	})
	return lanes
}

// labelRoles labels each broker that leads a partition or coordinates an id in r.Focus, as of the
// story's first entry.
func labelRoles(r *Run, lanes []*lane) {
	if len(r.Story) == 0 {
		return
	}
	roles := map[string]map[string]string{}
	for _, c := range r.Trace.Changes {
		if !r.Focus.HasSnapshot(c.Snapshot) {
			continue
		}
		if roles[c.Node] == nil {
			roles[c.Node] = map[string]string{}
		}
		role := ""
		switch f := c.Snapshot.(type) {
		case broker.Replica:
			if f.IsLeader {
				role = "leads " + f.String()
			}
		case txn.Status:
			role = "txn coordinator"
		case group.Status:
			role = "group coordinator"
		}
		// A role that does not exist yet is attributed to the first node that has it.
		if c.Entry < r.Story[0].Index || !isRoleAssigned(roles, c.Snapshot.Key()) {
			roles[c.Node][c.Snapshot.Key()] = role
		}
	}
	for _, l := range lanes {
		all := slices.Compact(slices.Sorted(maps.Values(roles[l.name])))
		l.roles = slices.DeleteFunc(all, func(d string) bool { return d == "" })
		if len(l.roles) > maxRoles {
			l.roles = slices.DeleteFunc(l.roles, func(d string) bool { return strings.HasPrefix(d, "leads") })
		}
	}
}

const maxRoles = 3

func isRoleAssigned(roles map[string]map[string]string, key string) bool {
	for _, nodeRoles := range roles {
		if nodeRoles[key] != "" {
			return true
		}
	}
	return false
}
