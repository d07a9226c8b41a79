package sim

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"
)

// The reference model is a table of due times. Timers set, cancel and reschedule each other
// as they fire, on a coarse clock so that many times are equal.
func TestTimersMatchReferenceModel(t *testing.T) {
	forEachSeed(t, 200, func(seed uint64) {
		w := newWorld(t, seed)
		r := w.Rand("test")
		timers := make([]*Timer, 1+r.Below(60))
		due := slices.Repeat([]time.Duration{Never}, len(timers))
		remainingMutations := 1000
		mutateTimer := func() {
			remainingMutations--
			i, at := r.Below(len(timers)), w.Now()+r.Between(-3, 40)
			switch r.Below(5) {
			case 0:
				timers[i].Stop()
				due[i] = Never
			case 1:
				timers[i].ScheduleBy(at)
				due[i] = max(min(at, due[i]), w.Now())
			default:
				timers[i].ScheduleAt(at)
				due[i] = max(at, w.Now())
			}
		}
		for i := range timers {
			timers[i] = w.NewTimer(func() {
				if due[i] != w.Now() || slices.Min(due) != w.Now() {
					t.Fatalf("seed %d: timer %d fired at %v, and the due times are %v", seed, i, w.Now(), due)
				}
				due[i] = Never
				for n := r.Below(4); n > 0 && remainingMutations > 0; n-- {
					mutateTimer()
				}
			})
		}
		for remainingMutations > 0 {
			mutateTimer()
			advanceClock(w, r.Between(0, 2))
			if w.NextEventTime() > slices.Min(due) || slices.Min(due) <= w.Now() {
				t.Errorf("at %v, NextEventTime is %v, and the due times are %v", w.Now(), w.NextEventTime(), due)
			}
		}
		w.RunUntil(Never)
		expectEqual(t, "the earliest timer left", slices.Min(due), Never)
	})
}

// The due times span all magnitudes, so that events pass through every wheel. They come from a small
// set, so that equal times are queued with both short and long delays.
func TestEventsFireByTimeAndThenInOrderOfQueueing(t *testing.T) {
	forEachSeed(t, 200, func(seed uint64) {
		w := newWorld(t, seed)
		r := w.Rand("test")
		times := make([]time.Duration, 1+r.Below(60))
		for i := range times {
			times[i] = time.Duration(r.Uint64() >> (2 + r.Below(62)))
		}
		var at []time.Duration
		var got, expected []int
		var scheduleEvent func()
		scheduleEvent = func() {
			i := len(at)
			at = append(at, max(times[r.Below(len(times))], w.Now()))
			expected = append(expected, i)
			w.After(at[i]-w.Now(), func() {
				expectEqual(t, "the clock", w.Now(), at[i])
				got = append(got, i)
				if r.OneIn(2) {
					scheduleEvent()
				}
			})
		}
		for range 300 {
			scheduleEvent()
			if r.OneIn(100) {
				w.RunUntil(times[r.Below(len(times))] / 2)
			}
		}
		w.RunUntil(Never)
		slices.SortStableFunc(expected, func(a, b int) int { return cmp.Compare(at[a], at[b]) })
		expectElements(t, "order", got, expected...)
	})
}

func TestStopAndFailInterruptRunUntil(t *testing.T) {
	w := newWorld(t, 1)
	first := errors.New("first")
	w.After(1*second, w.Stop)
	w.After(3*second, func() {
		w.Fail(first)
		w.Fail(errors.New("second"))
	})
	w.After(4*second, func() { t.Error("an event ran after Fail") })
	var times []time.Duration
	for _, until := range []time.Duration{2 * second, 2 * second, second, Never, Never} {
		w.RunUntil(until)
		times = append(times, w.Now())
	}
	expectElements(t, "the clock", times, second, 2*second, 2*second, 3*second, 3*second)
	expectEqual(t, "failure", w.Failure(), first)
	expectEqual(t, "events", w.EventCount(), 2)
}

func TestDeadlineSaturates(t *testing.T) {
	w := newWorld(t, 1)
	w.RunUntil(second)
	expectEqual(t, "deadline", w.Deadline(Never-1), Never)
	w.After(Never, func() { t.Error("a timer with delay Never fired") })
	w.RunUntil(Never)
}

func TestTimersAreCancelledWhenTheirProgramExits(t *testing.T) {
	w := newWorld(t, 1)
	h := addHost(w, "n", Application)
	ticks := 0
	h.Every(second, func() { ticks++ })
	h.After(20*second, func() { t.Error("a timer outlived a crash") })
	injectFaults(t, w, Fault{Kind: Crash, Target: "n", At: 10 * second, For: second})
	w.RunUntil(time.Minute)
	expectEqual(t, "ticks", ticks, 10)
}

func TestPauseDefersTimers(t *testing.T) {
	w := newWorld(t, 1)
	h := addHost(w, "n", Application)
	var fired []string
	startTimer := func(name string, at time.Duration) *Timer {
		t := h.NewTimer(func() { fired = append(fired, fmt.Sprint(name, "@", w.Now())) })
		t.ScheduleAt(at)
		return t
	}
	startTimer("b", 2*second)
	startTimer("a", second)
	stopped, moved := startTimer("stopped", second), startTimer("moved", second)
	w.After(5*second, h.Pause())
	w.After(3*second, h.Pause()) // pauses nest
	w.After(4*second, func() {
		stopped.Stop()
		moved.ScheduleAt(7 * second)
	})
	w.RunUntil(Never)
	expectElements(t, "fired", fired, "a@5s", "b@5s", "moved@7s")
}

func TestCrashEndsPause(t *testing.T) {
	w := newWorld(t, 1)
	h := addHost(w, "n", Application)
	var ran []time.Duration
	h.onStart = func() { h.After(0, func() { ran = append(ran, w.Now()) }) }
	h.After(second, func() { t.Error("a deferred timer outlived a crash") })
	injectFaults(t, w,
		Fault{Kind: Pause, Target: "n", For: 5 * second},
		Fault{Kind: Crash, Target: "n", At: 2 * second, For: second},
		Fault{Kind: Pause, Target: "n", At: 4 * second, For: 3 * second}) // the end of the first pause must not end this pause
	w.After(4500*ms, h.onStart)
	w.RunUntil(Never)
	expectElements(t, "ran", ran, 3*second, 7*second)
}

func TestRandStreamsAreDeterministicAndDistinct(t *testing.T) {
	samples := map[uint64]bool{}
	counts := map[time.Duration]int{}
	for seed := range uint64(1000) {
		for _, name := range []string{"", "ab", "ba"} {
			r, duplicate := NewRand(seed, name), NewRand(seed, name)
			expectEqual(t, "the same stream", r.Uint64(), duplicate.Uint64())
			samples[r.Uint64()] = true
			counts[r.Between(-1, 1)]++
		}
	}
	expectEqual(t, "distinct streams", len(samples), 3000)
	if len(counts) != 3 || min(counts[-1], counts[0], counts[1]) < 900 {
		t.Errorf("Between(-1, 1) counts = %v, expected 3 values with at least 900 each", counts)
	}
}

// Each event is a message with a short delay that resets a long timeout, as in a healthy cluster.
func BenchmarkEventLoop(b *testing.B) {
	for _, actors := range []int{10, 100, 1000} {
		b.Run(fmt.Sprint("actors=", actors), func(b *testing.B) {
			w := newWorld(b, 1)
			r := w.Rand("bench")
			for range actors {
				timeout := w.NewTimer(func() {})
				var next *Timer
				next = w.NewTimer(func() {
					timeout.ScheduleIn(30 * second)
					next.ScheduleIn(r.Between(MinLatency, MaxLatency))
					if w.EventCount() >= int64(b.N) {
						w.Stop()
					}
				})
				next.ScheduleIn(0)
			}
			b.ReportAllocs()
			b.ResetTimer()
			w.RunUntil(Never)
		})
	}
}
