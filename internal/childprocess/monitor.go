package childprocess

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/txnsim/txnsim/sim"
)

const (
	// firstFetchTimeout is the virtual time, without lag, within which some child must fetch.
	firstFetchTimeout = 2 * time.Minute
	// busyStartFactor times Options.StartTimeout is the limit for a child that lags until it connects.
	busyStartFactor = 10
)

// monitorState holds the results of sampling the children of a run.
type monitorState struct {
	hasConnected       bool // any child
	hasSuspendedFeeder bool
	fetchWaitDuration  time.Duration // see firstFetchTimeout
	resumeFeeder       []func()      // empty once the feeder runs

	// The counts are of the samples since the recorder's LastProgress changed.
	lastProgress                time.Duration
	sampleCount, lagSampleCount int
	// hasLagged is set if any sample of the run has found a lag.
	hasLagged bool
}

// unacceleratedError reports that a child's clock runs in real time although the run's does not.
type unacceleratedError string

func (e unacceleratedError) Error() string { return string(e) }

// starvationError is a failure of a run without faults that CPU starvation under accelerated clocks can also cause.
type starvationError struct{ error }

// monitorChildren samples the children until the server is closed.
func (r *run) monitorChildren() {
	for !r.isDryRun && r.session.Server.Do(r.sampleChildren) {
		time.Sleep(sampleInterval)
	}
}

// sampleChildren sets the rate of the virtual clock. It is stopped until a child connects, and runs in real
// time while one starts or lags, so that CPU starvation does not expire the cluster's timeouts early.
func (r *run) sampleChildren() {
	if r.ctx.Err() != nil {
		r.abortRun(r.ctx.Err())
	}
	isStarting, isLagging := false, false
	for _, c := range r.children {
		if c.isKilled || c.isPaused {
			continue
		}
		isChildLagging := c.lag.detectLag()
		isLagging = isLagging || isChildLagging
		if c.endpoint.HasAccepted() {
			r.hasConnected = true
			r.identifyClient(c)
			r.verifySpeed(c)
		} else if r.checkStartTimeout(c, isChildLagging) {
			isStarting = true
		}
		if !c.stopTime.IsZero() && time.Since(c.stopTime) > shutdownTimeout {
			c.group.killGroup()
		}
	}
	switch {
	case isStarting && !r.hasConnected:
		r.pace.rate = 0
	case isStarting || isLagging:
		r.pace.rate = 1
	default:
		r.pace.rate = r.clockRate
	}
	r.recordLag(isLagging)
	if len(r.resumeFeeder) > 0 && !isStarting {
		r.resumeFeederAfterFetch(isLagging)
	}
}

// resumeFeederAfterFetch resumes the feeder once a child has fetched. If none does, a run without faults is aborted.
func (r *run) resumeFeederAfterFetch(isLagging bool) {
	if !isLagging {
		r.fetchWaitDuration += time.Duration(r.clockRate * float64(sampleInterval))
	}
	hasFetched := slices.ContainsFunc(r.children, func(c *child) bool { return c.endpoint.HasFetched() })
	isTimedOut := r.fetchWaitDuration > firstFetchTimeout
	switch {
	case hasFetched, isTimedOut && r.hasFaults:
		for _, resume := range r.resumeFeeder {
			resume()
		}
		r.resumeFeeder = nil
	case isTimedOut && r.clockRate > 1 && !r.hasLagged:
		r.abortRun(unacceleratedError(fmt.Sprintf("the program sent no Fetch within %v of virtual time under libfaketime", firstFetchTimeout)))
	case isTimedOut:
		c := r.children[len(r.children)-1]
		r.abortRun(starvationError{fmt.Errorf("%s connected, but no instance sent a Fetch within %v. %s", c.nodeName, firstFetchTimeout, c.log.formatTail())})
	}
}

// checkStartTimeout reports whether c, which has not connected, is still within its start timeout. After
// that, a run without faults is aborted; in another, the brokers may be unreachable.
func (r *run) checkStartTimeout(c *child, isLagging bool) bool {
	if !isLagging {
		c.idleStartDuration += sampleInterval
	}
	timeout := r.options.StartTimeout
	if c.idleStartDuration <= timeout && time.Since(c.startTime)/busyStartFactor <= timeout {
		return true
	}
	if !r.hasFaults || !r.hasConnected {
		r.abortRun(fmt.Errorf("%s did not connect to KAFKA_BOOTSTRAP_SERVERS within --start-timeout %v. %s", c.nodeName, timeout, c.log.formatTail()))
	}
	return false
}

func (r *run) verifySpeed(c *child) {
	if r.clockRate == 1 || c.isSpeedVerified {
		return
	}
	c.isSpeedVerified = true
	if reason := findUnacceleratedProcess(c.group.id, r.shimPath != ""); reason != "" {
		r.abortRun(unacceleratedError(reason))
	}
}

func (r *run) recordLag(isLagging bool) {
	if r.recorder.LastProgress != r.lastProgress {
		r.lastProgress = r.recorder.LastProgress
		r.sampleCount = 0
		r.lagSampleCount = 0
	}
	r.sampleCount++
	if isLagging {
		r.lagSampleCount++
		r.hasLagged = true
	}
}

// wasStarved reports whether a child lagged for over a quarter of the real time since the last progress.
func (r *run) wasStarved() bool { return 4*r.lagSampleCount > r.sampleCount }

// suspendFeeder delays the input until the children are ready, so that they process it in many small batches.
func (r *run) suspendFeeder() {
	r.hasSuspendedFeeder = true
	for _, node := range r.cluster.World.Nodes() {
		if strings.HasPrefix(node.Name, "feeder-") {
			node.Role = sim.Observer // the feeder sets this only once it runs
			r.resumeFeeder = append(r.resumeFeeder, node.Pause())
		}
	}
}
