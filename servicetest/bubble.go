package servicetest

import (
	"errors"
	"fmt"
	"regexp"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// The watchdog checks the virtual clock every checkInterval of real time. It fails the run after
// maxLockedChecks stalled checks with all goroutines on a mutex, or maxStalledChecks of any kind.
const (
	checkInterval    = 250 * time.Millisecond
	maxLockedChecks  = 3
	maxStalledChecks = 120
)

// runInBubble runs f under testing/synctest, and returns an error for a stalled clock, a
// panic or a goroutine leak. f must call reportProgress whenever its clock advances.
func runInBubble(t *testing.T, client Client, f func(reportProgress func()) error) error {
	var progressCount atomic.Int64
	started, done := make(chan bubble, 1), make(chan error, 1)
	go func() {
		var b bubble
		err := errors.New("the run was terminated by runtime.Goexit, for example from t.Fatal")
		defer func() {
			if recover() != nil { // synctest has detected permanently blocked goroutines
				err = fmt.Errorf("the service leaks goroutines: these were still blocked after every instance was killed:\n\n%v", b.listGoroutines())
			}
			done <- err
		}()
		synctest.Test(t, func(*testing.T) {
			defer func() {
				if v := recover(); v != nil {
					err = fmt.Errorf("panic: %v\n\n%s", v, debug.Stack())
				}
			}()
			b = getCurrentBubble()
			started <- b
			err = f(func() { progressCount.Add(1) })
		})
	}()

	ticker := time.NewTicker(checkInterval)
	defer ticker.Stop()
	w := watchdog{client: client}
	for {
		select {
		case err := <-done:
			return err
		case w.bubble = <-started:
		case <-ticker.C:
			if err := w.checkProgress(progressCount.Load()); err != nil {
				return err
			}
		}
	}
}

type watchdog struct {
	client                      Client
	bubble                      bubble
	progressCount               int64
	stalledChecks, lockedChecks int // consecutive
}

func (w *watchdog) checkProgress(progressCount int64) error {
	if progressCount != w.progressCount || w.bubble == "" {
		w.progressCount, w.stalledChecks, w.lockedChecks = progressCount, 0, 0
		return nil
	}
	// The clock advances only when every goroutine is durably blocked.
	blockingStacks := slices.DeleteFunc(w.bubble.listGoroutines(), func(g string) bool { return strings.Contains(getStackHeader(g), "(durable)") })
	w.stalledChecks++
	w.lockedChecks++
	if len(blockingStacks) == 0 || slices.ContainsFunc(blockingStacks, func(g string) bool { return !strings.Contains(getStackHeader(g), "Mutex.") }) {
		w.lockedChecks = 0
	}
	hasMeterGoroutine := slices.ContainsFunc(blockingStacks, func(g string) bool { return strings.Contains(g, "go-metrics.(*meterArbiter)") })
	switch {
	case w.stalledChecks >= maxLockedChecks && hasMeterGoroutine:
		return errors.New("the virtual clock has stalled on the global ticker of sarama's meters. " +
			"Set metrics.UseNilMetrics = true, from github.com/rcrowley/go-metrics, in an init function of the test")
	case w.lockedChecks >= maxLockedChecks && w.client == FranzGo && !synctestsTag:
		return fmt.Errorf("the virtual clock has stalled on a mutex. Run go test with -tags synctests: "+
			"without it franz-go uses sync.Mutex, and testing/synctest cannot advance the clock while a goroutine waits for one.\n\n%v", blockingStacks)
	case w.lockedChecks >= maxLockedChecks:
		return fmt.Errorf("the virtual clock has stalled on a sync.Mutex whose holder waits for network I/O or a timer. "+
			"testing/synctest cannot advance the clock meanwhile, unless the test is built with the overlay, which sarama, kafka-go and database/sql need:\n\n"+
			"\tgo test -overlay \"$(go run github.com/txnsim/txnsim/servicetest/overlay)\"\n\n%v", blockingStacks)
	case w.stalledChecks >= maxStalledChecks:
		return fmt.Errorf("the virtual clock has not advanced for %v of real time. A goroutine busy-loops, or blocks outside the synctest bubble, "+
			"such as on a real socket:\n\n%v", maxStalledChecks*checkInterval, blockingStacks)
	}
	return nil
}

// bubble is the name of a testing/synctest bubble in goroutine stack headers, such as "synctest bubble 1".
type bubble string

var bubbleName = regexp.MustCompile(`synctest bubble \d+`)

func getCurrentBubble() bubble {
	header := make([]byte, 128)
	return bubble(bubbleName.Find(header[:runtime.Stack(header, false)]))
}

// stacks is a list of goroutine stack traces in the format of runtime.Stack, one element per goroutine.
type stacks []string

func (b bubble) listGoroutines() stacks {
	all := make([]byte, 16<<20)
	return slices.DeleteFunc(strings.Split(string(all[:runtime.Stack(all, true)]), "\n\n"), func(g string) bool {
		return bubble(bubbleName.FindString(getStackHeader(g))) != b
	})
}

func getStackHeader(stack string) string {
	header, _, _ := strings.Cut(stack, "\n")
	return header
}

func (s stacks) String() string {
	const maxStacks = 3
	if len(s) > maxStacks {
		s = append(s[:maxStacks:maxStacks], fmt.Sprintf("and %d more", len(s)-maxStacks))
	}
	return strings.Join(s, "\n\n")
}
