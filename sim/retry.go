package sim

import "time"

const (
	// retryGrowthFactor multiplies the time between two attempts after each repeated failure.
	retryGrowthFactor = 4
	// maxRetryRounds and maxRetryPeriod keep the product of a round count and a period from overflowing.
	maxRetryRounds = 1 << 20
	maxRetryPeriod = time.Hour
)

// Retry is a loop of attempts that fail until the state of another node changes.
//
// If an attempt fails although the world has not changed since the previous failure,
// World.FastForward skips an exponentially growing number of attempts. World.ResumeRetries resumes
// the loop in phase. The remaining attempts detect any change that is not reported to it.
type Retry struct {
	// Timer starts the next attempt. It may have other uses between attempts.
	Timer *Timer
	// Deadline, if not zero, is the time from which no attempt is skipped.
	Deadline time.Duration

	changeCount int64 // of the world, at the latest failure
	roundCount  int64 // the number of periods from the latest failure to the next attempt
	isListed    bool  // in World.suspendedRetries

	due, period time.Duration // of the first skipped attempt
	postponedTo time.Duration
}

// RecordFailure counts a failed attempt.
func (r *Retry) RecordFailure() {
	w := r.Timer.world
	if r.changeCount == w.changeCount && r.roundCount > 0 {
		r.roundCount = min(r.roundCount*retryGrowthFactor, maxRetryRounds)
		return
	}
	r.changeCount = w.changeCount
	r.roundCount = 1
}

// ScheduleAfterFailure calls RecordFailure, and schedules the next attempt after backoff.
func (r *Retry) ScheduleAfterFailure(backoff time.Duration) {
	r.RecordFailure()
	r.Timer.Stop()
	r.ScheduleBy(r.Timer.world.Deadline(backoff), backoff)
}

// ScheduleBy is Timer.ScheduleBy for an attempt at due, which would be repeated every period.
func (r *Retry) ScheduleBy(due, period time.Duration) {
	w := r.Timer.world
	isRepeated := r.roundCount > 1 && r.changeCount == w.changeCount
	if !w.FastForward || !isRepeated || period <= 0 || period > maxRetryPeriod {
		r.Timer.ScheduleBy(due)
		return
	}
	postponedTo := due + min(time.Duration(r.roundCount-1)*period, Never-due)
	if r.Deadline != 0 {
		postponedTo = min(postponedTo, due+computeSkippedTime(r.Deadline-due, period))
	}
	if postponedTo >= r.Timer.due {
		return
	}
	r.Timer.ScheduleAt(postponedTo)
	r.due = due
	r.period = period
	r.postponedTo = postponedTo
	if !r.isListed {
		r.isListed = true
		w.suspendedRetries = append(w.suspendedRetries, r)
	}
}

// Resume schedules the next attempt in phase, if attempts are being skipped.
func (r *Retry) Resume() {
	if r.isListed && r.Timer.due == r.postponedTo {
		r.Timer.ScheduleBy(r.due + computeSkippedTime(r.Timer.world.now-r.due, r.period))
	}
}

// ResumeRetries reports a change after which a failed attempt on any node could succeed. Faults,
// Node.ResumeCycles and the start of a program or a listener call it.
func (w *World) ResumeRetries() {
	w.changeCount++
	if len(w.suspendedRetries) == 0 {
		return
	}
	for _, r := range w.suspendedRetries {
		r.Resume()
		r.isListed = false
	}
	w.suspendedRetries = w.suspendedRetries[:0]
}

// SleepBeforeRetry is Sleep between the attempts of a Retry.
func (t *Task) SleepBeforeRetry(backoff time.Duration) {
	if t.retry == nil {
		t.retry = &Retry{Timer: t.timer}
	}
	t.retry.ScheduleAfterFailure(backoff)
	t.suspendTask(t.timer.due)
}
