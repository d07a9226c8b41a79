package sim

import (
	"slices"
	"strings"
	"time"
)

func isRunning(n *Node) bool { return n.up && !n.Stopping() }

func applyCrash(_ Fault, n *Node) (description string, heal func()) {
	if !isRunning(n) {
		return "", nil
	}
	n.Exit()
	return "crashes", n.startAfterCrash
}

func applyPowerLoss(_ Fault, n *Node) (description string, heal func()) {
	if !isRunning(n) {
		return "", nil
	}
	n.powerOff()
	return "loses power, and with it unflushed writes", n.startAfterReboot
}

func applyWipe(_ Fault, n *Node) (description string, heal func()) {
	if !isRunning(n) {
		return "", nil
	}
	n.Exit()
	n.Disk.eraseFiles()
	return "crashes and loses its disk", n.startAfterCrash
}

func applyRestart(_ Fault, n *Node) (description string, heal func()) {
	if !isRunning(n) {
		return "", nil
	}
	n.Shutdown(func() {})
	return "begins a clean shutdown", func() {
		if !n.Stopping() {
			n.startAfterReboot()
			return
		}
		w := n.world
		restart := w.faults.healing
		w.faults.pendingCount++ // the fault stays active until the program has restarted
		n.onExit = func() {
			w.After(0, func() {
				w.faults.pendingCount--
				w.faults.lastChange = w.now
				w.faults.healing = restart
				n.startAfterReboot()
			})
		}
	}
}

func (n *Node) startAfterCrash() {
	n.EmitFaultEnd("starts again")
	n.Start()
}

// startAfterReboot differs from startAfterCrash in that ephemeral storage is lost.
func (n *Node) startAfterReboot() {
	if !n.Disk.Ephemeral {
		n.startAfterCrash()
		return
	}
	n.Disk.eraseFiles()
	n.EmitFaultEnd("starts again with an empty disk, as its storage is ephemeral")
	n.Start()
}

func applyPause(_ Fault, n *Node) (description string, heal func()) {
	if !n.up {
		return "", nil
	}
	resume := n.Pause()
	return "freezes", func() {
		n.EmitFaultEnd("wakes up")
		resume()
	}
}

func applyPartition(f Fault, n *Node) (description string, heal func()) {
	undo := n.world.changeLinks(f, n, func(l *link, sign int) { l.partitionCount += sign })
	verbs := map[Direction]string{BothWays: "is cut off from ", Inbound: "stops hearing ", Outbound: "stops reaching "}
	return verbs[f.Direction] + formatPeers(f, n), func() {
		n.EmitFaultEnd("is reconnected to " + formatPeers(f, n))
		undo()
		n.world.resumeStalledConns()
	}
}

func applySlowLink(f Fault, n *Node) (description string, heal func()) {
	undo := n.world.changeLinks(f, n, func(l *link, sign int) { l.delay += time.Duration(sign) * f.Delay })
	return "has its traffic with " + formatPeers(f, n) + " slowed by " + FormatDuration(f.Delay), func() {
		n.EmitFaultEnd("has its network back at full speed")
		undo()
	}
}

func applySlowDisk(f Fault, n *Node) (description string, heal func()) {
	n.Disk.delay += f.Delay
	return "has its disk slowed by " + FormatDuration(f.Delay), func() {
		n.EmitFaultEnd("has its disk back at full speed")
		n.Disk.delay -= f.Delay
	}
}

func applyReset(f Fault, n *Node) (description string, heal func()) {
	for _, c := range n.conns {
		if !c.closed && affectsPeer(f, n, c.Peer()) {
			c.resetConnection()
			description = "has its connections to " + formatPeers(f, n) + " reset"
		}
	}
	return description, nil
}

func affectsPeer(f Fault, n, peer *Node) bool {
	return peer != n && peer.Role != Observer && (len(f.Peers) == 0 || slices.Contains(f.Peers, peer.alias))
}

// changeLinks changes the links that f affects, including those of nodes that are added before undo is called.
func (w *World) changeLinks(f Fault, n *Node, change func(l *link, sign int)) (undo func()) {
	var links []*link
	isUndone := false
	changeLink := func(l *link) {
		links = append(links, l)
		change(l, 1)
	}
	addPeer := func(peer *Node) {
		if isUndone || !affectsPeer(f, n, peer) {
			return
		}
		if f.Direction != Inbound {
			changeLink(n.getOrAddLink(peer))
		}
		if f.Direction != Outbound {
			changeLink(peer.getOrAddLink(n))
		}
	}
	for _, peer := range w.nodes {
		addPeer(peer)
	}
	w.faults.onAdd = append(w.faults.onAdd, addPeer)
	return func() {
		isUndone = true
		for _, l := range links {
			change(l, -1)
		}
	}
}

func formatPeers(f Fault, target *Node) string {
	if len(f.Peers) == 0 {
		return "everyone"
	}
	// A target that is relative to the trigger can be one of the peers.
	isTarget := func(peer string) bool { return peer == target.alias && len(f.Peers) > 1 }
	return strings.Join(slices.DeleteFunc(slices.Clone(f.Peers), isTarget), ", ")
}
