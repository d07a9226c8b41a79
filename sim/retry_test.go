package sim

import (
	"testing"
	"time"
)

// failingLoop is a Retry whose attempts start at virtual time 0 and always fail, with a backoff of 1s.
type failingLoop struct {
	*World
	retry        Retry
	attemptTimes []time.Duration
}

func startFailingLoop(t *testing.T, fastForward bool) *failingLoop {
	l := &failingLoop{World: New(1)}
	t.Cleanup(l.Close)
	l.FastForward = fastForward
	l.retry.Timer = l.NewTimer(func() {
		l.attemptTimes = append(l.attemptTimes, l.Now())
		l.retry.ScheduleAfterFailure(second)
	})
	l.retry.Timer.ScheduleIn(0)
	return l
}

func TestRetryRunsEveryAttemptWithoutFastForward(t *testing.T) {
	l := startFailingLoop(t, false)
	l.RunUntil(4 * second)
	expectElements(t, "attempts", l.attemptTimes, 0, second, 2*second, 3*second, 4*second)
}

func TestRetrySkipsAttemptsAndResumesInPhase(t *testing.T) {
	l := startFailingLoop(t, true)
	l.RunUntil(50*second + 300*ms)
	l.ResumeRetries()
	l.RunUntil(60 * second)
	expectElements(t, "attempts", l.attemptTimes, 0, second, 5*second, 21*second, 51*second, 52*second, 56*second)
}

func TestRetrySkipsNoAttemptAfterItsDeadline(t *testing.T) {
	l := startFailingLoop(t, true)
	l.retry.Deadline = 9*second + 500*ms
	l.RunUntil(12 * second)
	expectElements(t, "attempts", l.attemptTimes, 0, second, 5*second, 10*second, 11*second, 12*second)
}

func TestResumeRetriesIgnoresARescheduledTimer(t *testing.T) {
	l := startFailingLoop(t, true)
	l.RunUntil(6 * second)
	l.retry.Timer.ScheduleAt(15 * second)
	l.ResumeRetries()
	l.RunUntil(15 * second)
	expectElements(t, "attempts", l.attemptTimes, 0, second, 5*second, 15*second)
}
