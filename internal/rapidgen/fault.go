package rapidgen

import (
	"slices"
	"time"

	"pgregory.net/rapid"

	"github.com/txnsim/txnsim/internal/search"
	"github.com/txnsim/txnsim/sim"
)

// swarm is the subset of kinds and trigger events that one schedule uses (swarm testing).
// A small subset makes its members more likely to interact.
type swarm struct {
	kinds  []sim.FaultKind
	events []fraction
}

func (g *Generators) drawSwarm(t *rapid.T) swarm {
	const size = 4
	var pool swarm
	for range size {
		pool.kinds = append(pool.kinds, selectElement(drawFraction(t, "kind"), g.kinds))
		pool.events = append(pool.events, drawFraction(t, "event"))
	}
	for _, kind := range g.kinds {
		boostOneIn := kind.Descriptor().BoostOneIn
		if boostOneIn > 0 && drawFraction(t, "boost").mapToIndex(boostOneIn) == boostOneIn-1 {
			pool.kinds = append(pool.kinds, kind)
		}
	}
	return pool
}

// anchor holds the draws that determine when an episode starts, and its time scale.
type anchor struct {
	isTriggered   bool
	event, sender fraction
	// position is the occurrence of the event, or else the time within the workload.
	position fraction
	duration time.Duration
}

func (g *Generators) drawAnchor(t *rapid.T, pool swarm) anchor {
	class, eventIndex := drawFraction(t, "trigger").splitInterval(3)
	return anchor{
		isTriggered: class > 0,
		event:       selectElement(eventIndex, pool.events),
		sender:      drawFraction(t, "sender"),
		position:    drawFraction(t, "position"),
		duration:    g.drawDuration(t),
	}
}

// newTrigger also returns the sender, whose roles determine the valid relative targets.
func newTrigger(event *search.TriggerEvent, senderIndex, position fraction) (sim.Trigger, search.TriggerSender) {
	sender := selectElement(senderIndex, event.Senders)
	if event.IsRecovery { // its sender and count depend on the other faults
		return sim.Trigger{Event: event.Name, Reply: event.IsReply, Nth: selectEarlyOccurrence(position)}, sender
	}
	return sim.Trigger{Event: event.Name, Reply: event.IsReply, From: sender.Name, Nth: 1 + position.mapToIndex(sender.Count)}, sender
}

func selectEarlyOccurrence(f fraction) int {
	return selectElement(f, []int{1, 1, 1, 1, 1, 2, 2, 3, 4, 5})
}

// drawFault makes the same draws for every kind, so that changing one field does not shift the later ones.
func (g *Generators) drawFault(t *rapid.T, pool swarm, start anchor, isInEpisode bool) sim.Fault {
	fault := sim.Fault{Kind: selectElement(drawFraction(t, "kind"), pool.kinds)}
	descriptor := fault.Kind.Descriptor()
	target := drawFraction(t, "target")
	offset := drawOffset(t, start, isInEpisode)
	duration := start.duration
	ownDuration := g.drawDuration(t)
	if drawFraction(t, "has own duration").mapToIndex(2) == 1 {
		duration = ownDuration
	}
	until := g.drawUntil(t, fault.Kind)
	peers := drawFraction(t, "peers")
	direction := selectElement(drawFraction(t, "direction"), []sim.Direction{6: sim.Inbound, 7: sim.Outbound})
	delay := drawFraction(t, "delay").mapToLogUniform(5*time.Millisecond, 5*time.Second)

	g.setStartAndTarget(&fault, start, offset, target)
	if descriptor.HasDuration {
		fault.For = duration
		fault.Until = until
	}
	if descriptor.HasPeers {
		fault.Peers = g.selectPeers(peers, fault.Target)
	}
	if descriptor.HasDirection {
		fault.Direction = direction
	}
	if descriptor.HasDelay {
		fault.Delay = delay
	}
	return fault
}

// drawOffset returns the time from the anchor to the fault. In an episode it may fall
// within, or near the end of, another fault that has the anchor's duration.
func drawOffset(t *rapid.T, start anchor, isInEpisode bool) time.Duration {
	magnitude := drawFraction(t, "offset")
	margin := magnitude.mapToLogUniform(time.Millisecond, 5*time.Second)
	offsets := []time.Duration{0, 0, 0, 0, magnitude.mapToLogUniform(100*time.Microsecond, 10*time.Millisecond)}
	if isInEpisode {
		offsets = append(offsets, magnitude.scaleDuration(start.duration).Round(time.Millisecond), max(0, start.duration-margin), start.duration+margin)
	}
	return selectElement(drawFraction(t, "offset class"), offsets)
}

// drawUntil often ends a Hold on an event, so that the message arrives during a later protocol step.
func (g *Generators) drawUntil(t *rapid.T, kind sim.FaultKind) *sim.Trigger {
	class, position := drawFraction(t, "until").splitInterval(6)
	event := selectGroupedElement(drawFraction(t, "until event"), g.eventGroups)
	hasTrigger := class == 5 || kind == sim.Hold && class >= 2
	if event == nil || !hasTrigger {
		return nil
	}
	return &sim.Trigger{Event: event.Name, Reply: event.IsReply, Nth: selectEarlyOccurrence(position)}
}

func (g *Generators) setStartAndTarget(fault *sim.Fault, start anchor, offset time.Duration, target fraction) {
	targetClass, targetIndex := target.splitInterval(4)
	fault.Target = selectGroupedElement(targetIndex, g.targetGroups[fault.Kind])
	event := selectGroupedElement(start.event, g.eventGroups)
	holdsTriggeringMessage := fault.Kind == sim.Hold && len(g.requestGroups) > 0
	if holdsTriggeringMessage && (!event.IsMessage || !start.isTriggered) {
		event = selectGroupedElement(start.event, g.requestGroups)
	}
	if event == nil || !start.isTriggered && !holdsTriggeringMessage {
		fault.At = start.position.scaleDuration(g.profile.WorkloadDuration).Round(100*time.Microsecond) + offset
		return
	}
	trigger, sender := newTrigger(event, start.sender, start.position)
	fault.On = &trigger
	if holdsTriggeringMessage {
		fault.Target = ""
		return
	}
	fault.At = offset
	var relativeTargets []string
	if fault.Kind.AppliesTo(sender.Role) {
		relativeTargets = append(relativeTargets, sim.Sender)
	}
	if event.IsMessage && fault.Kind.AppliesTo(sender.ReceiverRole) {
		relativeTargets = append(relativeTargets, sim.Receiver)
	}
	if targetClass > 0 && len(relativeTargets) > 0 {
		fault.Target = selectElement(targetIndex, relativeTargets)
	}
}

// selectPeers returns nil (every node), one node, or the nodes of some roles.
func (g *Generators) selectPeers(f fraction, target string) []string {
	class, index := f.splitInterval(6)
	var peers []string
	switch class {
	case 0, 1:
		return nil
	case 2:
		peers = []string{selectGroupedElement(index, g.targetGroups[sim.Partition])}
	case 3:
		peers = g.listNodes(sim.Server, sim.Service)
	default:
		peers = g.listNodes(selectElement(index, []sim.Role{sim.Server, sim.Server, sim.Service, sim.Application}))
	}
	return slices.DeleteFunc(peers, func(peer string) bool { return peer == target })
}
