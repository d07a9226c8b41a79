package sim

import (
	"testing"
	"time"
)

// heartbeats is a client that sends a heartbeat every second, and a server that expires its session.
type heartbeats struct {
	pair
	cycle       Cycle
	sentAt      []time.Duration
	lastRoundAt time.Duration
	expiredAt   time.Duration
}

// sessionRenewer is the server's handler.
type sessionRenewer struct {
	*endpoint
	timer   *Timer
	timeout time.Duration
}

func (r sessionRenewer) Receive(Message, time.Duration) {
	r.timer.ScheduleIn(r.timeout)
	r.AllowSkip(r.timer)
}

// startHeartbeats sends the first heartbeat at virtual time 1s.
func startHeartbeats(t *testing.T, sessionTimeout time.Duration) *heartbeats {
	h := &heartbeats{pair: newPair(t, 1)}
	h.FastForward = true
	h.serverEnd.handler = sessionRenewer{h.serverEnd, h.server.NewTimer(func() { h.expiredAt = h.Now() }), sessionTimeout}
	h.cycle = Cycle{Event: "Heartbeat", Timestamps: [3]*time.Duration{&h.lastRoundAt}}
	h.cycle.Timer = h.client.NewTimer(func() {
		if h.cycle.TrySkipRound(h.clientEnd.Conn, second) {
			return
		}
		h.lastRoundAt = h.Now()
		h.sentAt = append(h.sentAt, h.Now())
		h.clientEnd.sendMessages("Heartbeat", 0)
		h.cycle.Timer.ScheduleIn(second)
	})
	h.cycle.Timer.ScheduleIn(0)
	return h
}

func TestCycleResumesInPhaseForOneRound(t *testing.T) {
	h := startHeartbeats(t, 9*second)
	h.RunUntil(100*second + 300*ms)
	h.server.ResumeCycles()
	expectEqual(t, "timestamp", h.lastRoundAt, 100*second)
	h.RunUntil(time.Hour)
	expectElements(t, "heartbeats", h.sentAt, second, 101*second)
	expectEqual(t, "session expiry", h.expiredAt, 0)
}

func TestSuspendedSessionExpiresOnTimeAfterAFault(t *testing.T) {
	for _, kind := range []FaultKind{Crash, Pause, Partition, Reset, Hold} {
		h := startHeartbeats(t, 9*second)
		fault := Fault{Kind: kind, Target: "client", At: 99*second + 300*ms}
		if kind.HasDuration() {
			fault.For = time.Hour
		}
		injectFaults(t, h.World, fault)
		h.RunUntil(200 * second)
		expectEqual(t, "session expiry after a "+string(kind), h.expiredAt.Truncate(100*ms), 109*second)
	}
}

func TestCycleIsNotSuspendedIfLatencyCouldExpireItsTimeout(t *testing.T) {
	h := startHeartbeats(t, second+ms)
	h.RunUntil(100 * second)
	expectEqual(t, "heartbeat count", len(h.sentAt), 100)
}

func TestIdleScanResumesInPhaseAfterAnEvent(t *testing.T) {
	p := newPair(t, 1)
	p.FastForward = true
	p.RunUntil(time.Minute)
	var scanTimes []time.Duration
	p.server.ScanEvery(10*second, func() (isIdle bool) {
		scanTimes = append(scanTimes, p.Now())
		return true
	})
	advanceClock(p.World, 10*second)
	firstScanAt := scanTimes[0]
	p.RunUntil(firstScanAt + 95*second)
	p.clientEnd.sendMessages("Data", 1)
	p.RunUntil(time.Hour)
	expectElements(t, "scans", scanTimes, firstScanAt, firstScanAt+100*second)
}
