package search

import (
	"slices"
	"time"

	"pgregory.net/rapid"

	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim"
)

// maxEpisodes bounds a schedule. An episode is one fault, or a few that are timed relative to it.
const maxEpisodes = 8

// Generator returns rapid's generator of schedules. rapid is biased toward small
// numbers, so each number that it draws is hashed into the seed of one episode.
// Removing a number, as rapid does to shrink, leaves the other episodes unchanged.
func (p *Profile) Generator() *rapid.Generator[Schedule] {
	bits := rapid.Custom(func(t *rapid.T) (h uint64) {
		for range 3 {
			h = sim.HashCombine(h, rapid.Uint64().Draw(t, "bits"))
		}
		return h
	})
	episodes := rapid.SliceOfN(bits, 1, maxEpisodes)
	return rapid.Custom(func(t *rapid.T) Schedule {
		s := Schedule{Seed: sim.HashCombine(bits.Draw(t, "seed"), bits.Draw(t, "seed")) >> 11} // exact in JSON
		if len(p.Kinds) == 0 {
			return s
		}
		g := newSwarm(p, s.Seed)
		for _, episodeSeed := range episodes.Draw(t, "episodes") {
			g.rand = sim.NewRand(sim.HashCombine(s.Seed, episodeSeed), "episode")
			s.Faults = g.appendEpisode(s.Faults)
		}
		return s
	})
}

// swarm holds the random subset of fault kinds and trigger events enabled for one
// run (swarm testing). A small subset makes its members more likely to interact.
type swarm struct {
	*Profile
	rand   sim.Rand
	kinds  []sim.FaultKind
	events []*event
	// preferredTarget is chosen more often, because some defects need two faults on one node.
	preferredTarget Node
}

func newSwarm(p *Profile, seed uint64) *swarm {
	g := &swarm{Profile: p, rand: sim.NewRand(seed, "swarm")}
	g.preferredTarget = chooseOne(&g.rand, p.Nodes)
	for range 1 + g.rand.Below(6) {
		g.kinds = append(g.kinds, chooseOne(&g.rand, p.Kinds))
	}
	for _, kind := range p.Kinds {
		boostOneIn := kind.Descriptor().BoostOneIn
		if boostOneIn > 0 && g.rand.OneIn(boostOneIn) {
			g.kinds = append(g.kinds, kind)
		}
	}
	for n := 1 + g.rand.Below(6); n > 0 && len(p.events) > 0; n-- {
		g.events = append(g.events, g.chooseEvent(acceptAnyEvent))
	}
	return g
}

func chooseOne[T any](r *sim.Rand, choices []T) T { return choices[r.Below(len(choices))] }

// chooseEvent returns a random event that accept allows, or nil if there is none. It
// chooses a class first, because most events are background and trigger few defects.
func (g *swarm) chooseEvent(accept func(*event) bool) *event {
	preferredClass := chooseOne(&g.rand, []class{
		workloadClass, workloadClass, workloadClass, workloadClass, recoveryClass, recoveryClass, recoveryClass, backgroundClass,
	})
	var chosen *event
	for _, requireClass := range []bool{true, false} {
		totalWeight := 0
		for i := range g.Profile.events {
			e := &g.Profile.events[i]
			eventClass := e.class
			if eventClass == workloadClass && !e.isRecurring() {
				eventClass = backgroundClass
			}
			if !accept(e) || requireClass && eventClass != preferredClass {
				continue
			}
			weight := 1
			if eventClass == recoveryClass && !e.message {
				weight = 2 // a state transition that a program reports with Node.EmitSignal
			}
			totalWeight += weight
			if g.rand.Below(totalWeight) < weight {
				chosen = e
			}
		}
		if chosen != nil {
			break
		}
	}
	return chosen
}

func acceptAnyEvent(*event) bool { return true }

func isRequestEvent(e *event) bool { return e.message && !e.reply }

// appendEpisode appends a fault, and zero or more faults that are timed relative to it.
func (g *swarm) appendEpisode(faults []sim.Fault) []sim.Fault {
	previous, ok := g.generateFirstFault()
	if !ok {
		return faults
	}
	faults = append(faults, previous)
	for g.rand.Below(5) < 2 {
		next := sim.Fault{Kind: chooseOne(&g.rand, g.kinds), On: previous.On, At: previous.At + g.chooseNextFaultDelay(previous)}
		if g.completeFault(&next, nil) {
			faults = append(faults, next)
			previous = next
		}
	}
	return faults
}

func (g *swarm) generateFirstFault() (sim.Fault, bool) {
	f := sim.Fault{Kind: chooseOne(&g.rand, g.kinds)}
	if len(g.events) == 0 || f.Kind != sim.Hold && g.rand.OneIn(3) {
		f.At = g.rand.Between(0, g.WorkloadDuration).Round(100 * time.Microsecond)
		ok := g.completeFault(&f, nil)
		return f, ok
	}
	e := chooseOne(&g.rand, g.events)
	if f.Kind == sim.Hold && (!e.message || e.reply && g.rand.OneIn(2)) {
		// A delayed request can change state, whereas a delayed reply is discarded.
		e = g.chooseEvent(isRequestEvent)
		if e == nil {
			return f, false
		}
	}
	from := chooseOne(&g.rand, e.senders)
	f.On = &sim.Trigger{Event: e.name, Reply: e.reply, From: from.Name, Nth: 1 + g.rand.Below(from.count)}
	if e.class == recoveryClass {
		f.On.From = ""
		f.On.Nth = 1 + g.rand.Below(1+g.rand.Below(6))
	}
	if f.Kind == sim.Hold {
		g.setFaultEnd(&f)
		return f, true
	}
	if g.rand.OneIn(3) {
		f.At = g.chooseShortDelay()
	}
	var relativeTargets []string
	if f.Kind.AppliesTo(from.Role) {
		relativeTargets = append(relativeTargets, sim.Sender)
	}
	if e.message && f.Kind.AppliesTo(from.to) {
		relativeTargets = append(relativeTargets, sim.Receiver)
	}
	ok := g.completeFault(&f, relativeTargets)
	return f, ok
}

// completeFault sets the target of f and the fields that its descriptor enables.
// It returns false if the scenario has no valid target.
func (g *swarm) completeFault(f *sim.Fault, relativeTargets []string) bool {
	descriptor := f.Kind.Descriptor()
	f.Target = g.chooseTarget(&descriptor, relativeTargets)
	if descriptor.HasPeers {
		f.Peers = g.choosePeers(f.Target)
	}
	if descriptor.HasDirection && g.rand.OneIn(4) {
		f.Direction = chooseOne(&g.rand, []sim.Direction{sim.Inbound, sim.Outbound})
	}
	if descriptor.HasDelay {
		f.Delay = chooseLogUniform(&g.rand, 5*time.Millisecond, 5*time.Second)
	}
	if descriptor.HasDuration {
		g.setFaultEnd(f)
	}
	return f.Target != ""
}

// chooseTarget prefers relativeTargets, which are the endpoints of the fault's trigger.
func (g *swarm) chooseTarget(descriptor *sim.FaultDescriptor, relativeTargets []string) string {
	switch {
	case descriptor.Resource == kafka.TopicResource && len(g.Topics) > 0:
		return chooseOne(&g.rand, g.Topics)
	case descriptor.Resource != "":
		return ""
	case len(relativeTargets) > 0 && !g.rand.OneIn(4):
		return chooseOne(&g.rand, relativeTargets)
	case slices.Contains(descriptor.Roles, g.preferredTarget.Role) && g.rand.OneIn(4):
		return g.preferredTarget.Name
	default:
		return g.chooseNode(descriptor.Roles)
	}
}

// chooseNode returns the name of a node that has one of roles. It chooses a role
// first, so that the probability of a broker does not depend on the client count.
func (g *swarm) chooseNode(roles []sim.Role) string {
	preferredRole := chooseOne(&g.rand, []sim.Role{sim.Server, sim.Server, sim.Server, sim.Server, sim.Application, sim.Application, sim.Application, sim.Service})
	var name string
	for _, requireRole := range []bool{true, false} {
		candidateCount := 0
		for _, n := range g.Nodes {
			if !slices.Contains(roles, n.Role) || requireRole && n.Role.Base() != preferredRole {
				continue
			}
			candidateCount++
			if g.rand.OneIn(candidateCount) {
				name = n.Name
			}
		}
		if name != "" {
			break
		}
	}
	return name
}

// choosePeers returns nil (every node), one node, or the nodes of some roles.
func (g *swarm) choosePeers(target string) (peers []string) {
	var roles []sim.Role
	switch g.rand.Below(6) {
	case 0, 1:
		return nil
	case 2:
		peer := g.chooseNode(sim.Partition.Descriptor().Roles)
		if peer == target {
			return nil
		}
		return []string{peer}
	case 3:
		roles = []sim.Role{sim.Server, sim.Service}
	default:
		roles = []sim.Role{chooseOne(&g.rand, []sim.Role{sim.Server, sim.Server, sim.Service, sim.Application})}
	}
	for _, n := range g.Nodes {
		if n.Name != target && slices.Contains(roles, n.Role.Base()) {
			peers = append(peers, n.Name)
		}
	}
	return peers
}
