package sim

import (
	"slices"
	"time"
)

// One-way latencies, as within a data centre. One packet in TailLatencyOneIn takes up to MaxTailLatency longer.
const (
	MinLatency         = 100 * time.Microsecond
	MaxLatency         = 500 * time.Microsecond
	TailLatencyOneIn   = 64
	MaxTailLatency     = 5 * time.Millisecond
	maxRetransmitDelay = 3 * time.Second
)

// link is the path from one node to another, shared by their connections.
type link struct {
	rand           Rand
	partitionCount int
	delay          time.Duration
}

func (n *Node) getOrAddLink(peer *Node) *link {
	if len(n.links) <= peer.index {
		n.links = append(n.links, make([]*link, len(n.world.nodes)-len(n.links))...)
	}
	if n.links[peer.index] == nil {
		n.links[peer.index] = linkSlab.New(n.world.arena)
		n.links[peer.index].rand = NewRand(HashString(n.world.seed, n.Name), peer.Name)
	}
	return n.links[peer.index]
}

func (l *link) drawLatency() time.Duration {
	d := l.delay + scaleBetween(l.rand.pcg.Uint64(), MinLatency, MaxLatency) // unlike Between, this is inlined
	if d%TailLatencyOneIn == 0 {
		d += l.rand.Between(0, MaxTailLatency)
	}
	return d
}

// maxStalledConns is the number of stalled connections above which abandoned connection attempts are dropped.
const maxStalledConns = 20_000

// stallConn holds c until resumeStalledConns. Clients redial throughout a long
// outage, so it drops the SYNs of those that have closed, as TCP eventually does.
func (w *World) stallConn(c *Conn) {
	if len(w.stalled) >= maxStalledConns && len(w.stalled) == cap(w.stalled) {
		w.stalled = slices.DeleteFunc(w.stalled, func(c *Conn) bool {
			if c.peer.closed && c.inbox.Len() > 0 && c.inbox.Front().kind == syn {
				c.inbox.Clear()
			}
			return c.inbox.Len() == 0
		})
	}
	w.stalled = append(w.stalled, c)
}

// resumeStalledConns resumes the connections that are no longer blocked. After a partition,
// each waits for its own retransmission backoff, so data on an old connection can arrive after data on a new one.
func (w *World) resumeStalledConns() {
	w.stalled = slices.DeleteFunc(w.stalled, func(c *Conn) bool {
		if c.inbox.Len() == 0 {
			return true
		}
		if c.isBlocked(c.inbox.Front()) {
			return false
		}
		if p := c.inbox.Front(); p.hold != nil {
			c.timer.ScheduleAt(p.at)
		} else {
			c.timer.ScheduleIn(c.link.rand.Between(0, min(max(w.now-p.at, 0), maxRetransmitDelay)))
		}
		return true
	})
}
