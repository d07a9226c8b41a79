package sim

import (
	"slices"
	"strings"
	"testing"
	"time"
)

// Each fault starts at 2s, by time or by trigger, and lasts 5s. A Ping is sent at 3s.
func TestEachFaultKindFiresByTimeAndByTrigger(t *testing.T) {
	getReplyWindow := func(at time.Duration) [2]time.Duration { return [2]time.Duration{at, at + 2*maxOneWayLatency} }
	for _, c := range []struct {
		fault       Fault
		replyWindow [2]time.Duration // when the response to the Ping arrives, if it does
		isActive    func(p pair) bool
	}{
		{fault: Fault{Kind: Crash}, isActive: func(p pair) bool { return !p.server.Up() }},
		{fault: Fault{Kind: PowerLoss}, isActive: func(p pair) bool { return !p.server.Up() }},
		{fault: Fault{Kind: Wipe}, isActive: func(p pair) bool { return !p.server.Up() }},
		{fault: Fault{Kind: Restart}, isActive: func(p pair) bool { return !p.server.Up() }},
		{fault: Fault{Kind: Reset}},
		{fault: Fault{Kind: Pause}, replyWindow: getReplyWindow(7 * second)},
		{fault: Fault{Kind: Partition}, replyWindow: [2]time.Duration{7 * second, 7*second + maxRetransmitDelay + maxOneWayLatency}},
		{fault: Fault{Kind: Hold}, replyWindow: getReplyWindow(8 * second)}, // measured from the first message that can be held
		{fault: Fault{Kind: SlowLink, Delay: second}, replyWindow: getReplyWindow(5 * second)},
		{fault: Fault{Kind: SlowDisk, Delay: second}, replyWindow: getReplyWindow(3 * second), isActive: func(p pair) bool { return p.server.Disk.Delay() == second }},
	} {
		for mode, on := range map[string]*Trigger{"timed": nil, "triggered": {Event: "Note"}} {
			t.Run(string(c.fault.Kind)+"/"+mode, func(t *testing.T) {
				p, f := newPair(t, 1), c.fault
				f.Target = "server"
				f.At = second
				f.On = on
				if on != nil {
					f.Target = Receiver
					f.At = second / 2
				}
				if f.Kind.HasDuration() {
					f.For = 5 * second
				}
				injectFaults(t, p.World, f)
				p.After(second/2, func() { p.clientEnd.sendMessages("Note", 0) })
				p.RunUntil(3 * second)
				p.clientEnd.sendMessages("Ping", 1)
				inactive, _ := p.FaultsInactive()
				hasEndedEarly := inactive && f.Kind.HasDuration() && f.Kind != Hold
				if c.isActive != nil && !c.isActive(p) || hasEndedEarly {
					t.Error("the fault is not active at 3s")
				}
				p.RunUntil(time.Minute)
				inactive, _ = p.FaultsInactive()
				if !inactive || c.isActive != nil && c.isActive(p) {
					t.Error("the fault is still active at 1m")
				}
				startTime := 2 * second
				if f.Kind == Hold {
					startTime = p.serverEnd.times[len(p.serverEnd.times)-1]
				}
				expected := Firing{Fired: true, At: startTime, Target: "server"}
				if f.Kind.HasDuration() {
					expected.End = startTime + f.For
				}
				if f.Kind == Hold {
					expected.HeldMessage = "Ping"
				}
				expectElements(t, "firings", p.Firings(), expected)
				if c.replyWindow[0] == 0 {
					expectEqual(t, "replies", len(p.clientEnd.received), 0)
					expectEqual(t, "closes", p.clientEnd.closeCount, 1)
				} else if at := p.clientEnd.times; len(at) != 1 || at[0] < c.replyWindow[0] || at[0] > c.replyWindow[1] {
					t.Errorf("response at %v, expected within %v", at, c.replyWindow)
				}
			})
		}
	}
}

const resourceFault FaultKind = "resize"

func init() { RegisterFault(FaultDescriptor{Kind: resourceFault, Resource: "queue"}) }

func TestDefinedEffectsAreApplied(t *testing.T) {
	for kind, target := range map[FaultKind]string{Twin: "client", Join: "client", Leave: "client", resourceFault: "orders"} {
		p := newPair(t, 1)
		injectFaults(t, p.World, Fault{Kind: kind, Target: target})
		var targets []*Node
		p.DefineEffect(kind, func(_ Fault, n *Node) (string, func()) {
			targets = append(targets, n)
			return "is affected", nil
		})
		injectFaults(t, p.World, Fault{Kind: kind, Target: target, At: second}, Fault{Kind: kind, Target: target, On: &Trigger{Event: "Note"}})
		p.clientEnd.sendMessages("Note", 1)
		advanceClock(p.World, second)
		expectElements(t, "firings", p.Firings(), Firing{Skip: TargetUnavailable}, Firing{Fired: true, At: 2 * second, Target: target}, Firing{Fired: true, At: second, Target: target})
		expectElements(t, "nodes", targets, p.Node(target), p.Node(target))
	}
}

func TestTriggersSelectOneEvent(t *testing.T) {
	for _, c := range []struct {
		on     Trigger
		second time.Duration // in which the fault fires, or 0
		sender string
	}{
		{Trigger{Event: "Ping"}, 1, "client"},
		{Trigger{Event: "Ping", Nth: 1}, 1, "client"},
		{Trigger{Event: "Ping", Nth: 2}, 2, "other"},
		{Trigger{Event: "Ping", Nth: 2, From: "client"}, 3, "client"},
		{Trigger{Event: "Ping", Nth: 2, Reply: true}, 2, "server"},
		{Trigger{Event: "Ping", From: "server"}, 0, ""},
		{Trigger{Event: "Ping", Nth: 5}, 0, ""},
		{Trigger{Event: "Note"}, 0, ""},
	} {
		p := newPair(t, 1)
		other := addHost(p.World, "other", Application).dialHost(p.server)
		injectFaults(t, p.World, Fault{Kind: Pause, Target: Sender, On: &c.on})
		for _, e := range []*endpoint{p.clientEnd, other, p.clientEnd, other} {
			e.sendMessages("Ping", 0)
			advanceClock(p.World, second)
		}
		got := p.Firings()[0]
		got.At /= second
		got.End /= second
		expectEqual(t, "firing", got, Firing{Fired: c.second != 0, At: c.second, End: c.second, Target: c.sender})
	}
}

func TestUntilTriggerEndsFault(t *testing.T) {
	for name, c := range map[string]struct {
		noteTimes []time.Duration
		healTime  time.Duration
	}{
		"ends at the event":           {[]time.Duration{3 * second, 4 * second, 5 * second}, 4 * second},
		"counts from the end of For":  {[]time.Duration{second, 3 * second, 5 * second}, 5 * second},
		"times out without the event": {[]time.Duration{3 * second, time.Minute}, 2*second + MaxUntilWait},
	} {
		p := newPair(t, 1)
		injectFaults(t, p.World, Fault{Kind: SlowDisk, Target: "server", Delay: 1, For: 2 * second, Until: &Trigger{Event: "Note", Nth: 2}})
		for _, at := range c.noteTimes {
			p.After(at, func() { p.clientEnd.sendMessages("Note", 0) })
		}
		advanceClock(p.World, time.Hour)
		inactive, since := p.FaultsInactive()
		expectEqual(t, name, since-second, c.healTime)
		expectEqual(t, name+": healed once", inactive && p.server.Disk.Delay() == 0, true)
	}
}

func TestEndOnEndsOnlyAnActiveFault(t *testing.T) {
	for name, c := range map[string]struct {
		noteTimes []time.Duration
		healTime  time.Duration
	}{
		"matches while active":     {[]time.Duration{second, 3 * second, 4 * second}, 3 * second},
		"matches before the start": {[]time.Duration{second, second, 3 * second}, 7 * second},
		"never matches":            {[]time.Duration{3 * second}, 7 * second},
	} {
		p := newPair(t, 1)
		injectFaults(t, p.World, Fault{Kind: SlowDisk, Target: "server", Delay: 1, At: 2 * second, For: 5 * second, EndOn: &Trigger{Event: "Note", Nth: 2}})
		for _, at := range c.noteTimes {
			p.After(at, func() { p.clientEnd.sendMessages("Note", 0) })
		}
		advanceClock(p.World, time.Hour)
		expectEqual(t, name, p.Firing(0).End-second, c.healTime)
	}
}

func TestPartitionsAffectOnlyNamedLinks(t *testing.T) {
	for _, c := range []struct {
		direction Direction
		peers     []string
		expected  string // the messages that are delivered
	}{
		{BothWays, nil, "observer"},
		{Inbound, nil, "out observer"},
		{Outbound, nil, "in other observer"},
		{BothWays, []string{"other"}, "in out observer"},
	} {
		p := newPair(t, 1)
		other, observer := addHost(p.World, "other", Service).dialHost(p.server), addHost(p.World, "observer", Observer).dialHost(p.server)
		advanceClock(p.World, second)
		partition := Fault{Kind: Partition, Target: "server", Direction: c.direction, Peers: c.peers, For: time.Minute}
		shortPartition := partition
		shortPartition.For = ms // the end of this fault must not end the overlapping one
		injectFaults(t, p.World, partition, shortPartition)
		for _, e := range []*endpoint{p.clientEnd, p.serverEnd, other, observer} {
			e.sendMessages("Note", 0)
		}
		advanceClock(p.World, 10*second)
		var delivered []string
		for i, e := range []*endpoint{p.clientEnd, p.serverEnd, other, observer} {
			if len(e.peer.handler.(*endpoint).received) > 0 {
				delivered = append(delivered, []string{"in", "out", "other", "observer"}[i])
			}
		}
		expectEqual(t, "delivered", strings.Join(delivered, " "), c.expected)
	}
}

func TestResetDropsInFlightMessages(t *testing.T) {
	p := newPair(t, 1)
	p.clientEnd.sendMessages("Note", 1)
	p.serverEnd.sendMessages("Note", 2)
	injectFaults(t, p.World, Fault{Kind: Reset, Target: "client"})
	advanceClock(p.World, second)
	expectElements(t, "delivered", append(p.clientEnd.received, p.serverEnd.received...))
	expectElements(t, "closes", []int{p.clientEnd.closeCount, p.serverEnd.closeCount}, 1, 1)
}

func TestSkippedFaultsReportTheirReason(t *testing.T) {
	p := newPair(t, 1)
	addHost(p.World, "observer", Observer)
	addHost(p.World, "down", Server).Exit()
	p.SetFaultFilter(func(kind FaultKind, _ *Node) bool { return kind != Wipe })
	faults := []Fault{
		{Kind: Crash, Target: "nobody"}, {Kind: Crash, Target: "observer"}, {Kind: PowerLoss, Target: "client"},
		{Kind: Crash, Target: "down"}, {Kind: Pause, Target: "down"}, {Kind: Reset, Target: "down"},
		{Kind: Wipe, Target: "server"}, {Kind: Crash, Target: "server", On: &Trigger{Event: "Ping"}},
	}
	injectFaults(t, p.World, faults...)
	p.DisarmTriggers()
	p.clientEnd.sendMessages("Ping", 1)
	advanceClock(p.World, second)
	unavailable := slices.Repeat([]Firing{{Skip: TargetUnavailable}}, 6)
	expectElements(t, "firings", p.Firings(), append(unavailable, Firing{Skip: OverBudget}, Firing{Skip: NotTriggered})...)
	expectElements(t, "replies", p.clientEnd.received, 1)
}

func TestRestartWaitsForTheShutdown(t *testing.T) {
	for stopTime, expected := range map[time.Duration]time.Duration{second: 2 * second, 5 * second: 5 * second, Never: shutdownTimeout} {
		w := newWorld(t, 1)
		h := addHost(w, "n", Application)
		h.shutdownDuration = stopTime
		injectFaults(t, w, Fault{Kind: Restart, Target: "n", For: 2 * second})
		w.RunUntil(time.Hour)
		expectElements(t, "starts", h.startTimes, 0, expected)
		expectEqual(t, "up and not stopping", h.Up() && !h.Stopping(), true)
	}
}

func TestFaultsTargetTheReplacementNode(t *testing.T) {
	p := newPair(t, 1)
	twin := addHost(p.World, "twin", Application)
	twin.ReplaceNode(p.client.Node)
	injectFaults(t, p.World, Fault{Kind: Crash, Target: "client", On: &Trigger{Event: "Note", From: "client"}, For: time.Hour})
	twin.dialHost(p.server).sendMessages("Note", 1)
	advanceClock(p.World, second)
	expectElements(t, "up", []bool{p.client.Up(), twin.Up()}, true, false)
}

func TestValidateRejectsInvalidFaults(t *testing.T) {
	on := &Trigger{Event: "Ping"}
	for expected, f := range map[string]Fault{
		"unknown kind":        {Kind: "flood", Target: "n"},
		"kind=crash requires": {Kind: Crash, On: on},
		"kind=hold requires":  {Kind: Hold, On: on, At: second},
		"requires a trigger":  {Kind: Crash, Target: Sender},
		"must each be":        {Kind: Crash, Target: "n", For: -1},
		"between 0s and":      {Kind: Crash, Target: "n", At: Never},
		"no duration":         {Kind: Reset, Target: "n", Until: on},
		`direction="up"`:      {Kind: Partition, Target: "n", Direction: "up"},
		"no direction":        {Kind: Reset, Target: "n", Direction: Inbound},
		"no peers":            {Kind: Pause, Target: "n", Peers: []string{"m"}},
		"requires delay":      {Kind: SlowDisk, Target: "n"},
		"has no delay":        {Kind: Pause, Target: "n", Delay: 1},
		`got event=""`:        {Kind: Pause, Target: "n", Until: &Trigger{}},
		"nth=-1":              {Kind: Pause, Target: "n", On: &Trigger{Event: "Ping", Nth: -1}},
	} {
		if err := f.Validate(); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%+v: got %v, expected %q", f, err, expected)
		}
	}
}
