package app

import (
	"fmt"
	"time"

	"github.com/txnsim/txnsim/checker"
	"github.com/txnsim/txnsim/internal/apphost"
	"github.com/txnsim/txnsim/model/client"
	"github.com/txnsim/txnsim/model/config"
	"github.com/txnsim/txnsim/model/consumer"
	"github.com/txnsim/txnsim/model/event"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/model/producer"
	"github.com/txnsim/txnsim/sim"
	"github.com/txnsim/txnsim/subject"
)

// Process is one incarnation of an instance, from a start to a crash or a return. It has two fields:
//
//	Name  string // the same across restarts and for a zombie's replacement, so it can be a transactional.id
//	Index int    // numbers the instances of an application from 0
type Process apphost.Process

func (p *Process) hostProcess() *apphost.Process { return (*apphost.Process)(p) }

func (p *Process) host() *apphost.Host { return p.hostProcess().Host() }

func (p *Process) node() *sim.Node { return p.hostProcess().Node() }

func (p *Process) buildClientEnv() client.Env {
	c := p.host().Cluster
	return client.Env{Node: p.node(), Brokers: c.Brokers, Features: c.Config.Features, Recorder: p.host().Recorder}
}

// HasFeature reports whether the simulated release, with the scenario's kafka.fix.* settings and accepted defects, has feature.
func (p *Process) HasFeature(feature config.Feature) bool {
	return p.host().Cluster.Config.Features.Has(feature)
}

// Producer returns a producer configured by the scenario's producer.* settings and then by overrides, whose keys
// have no prefix. It panics on settings that Kafka would reject, which ends the search.
func (p *Process) Producer(overrides Settings) *Producer {
	p.node().Task()
	cfg, err := p.host().Cluster.Config.ResolveProducer(overrides)
	if err != nil {
		panic(err)
	}
	p.hostProcess().RecordClientSettings("producer.", overrides)
	p.host().RegisterTimeouts(cfg.RequestTimeout, cfg.DeliveryTimeout)
	if cfg.TransactionalID != "" {
		p.host().RegisterTimeouts(cfg.TransactionTimeout, cfg.MaxBlock)
	}
	p.host().ExtendStallTimeout(cfg.MetadataMaxAge)
	created := producer.New(p.buildClientEnv(), cfg)
	p.hostProcess().AddProducer(created)
	return created
}

// CarefulProducer is Producer with one request in flight, if it is idempotent
// and the scenario does not set max.in.flight.requests.per.connection. That is the workaround for three defects
// of Kafka's idempotence, which docs/defects.md describes.
func (p *Process) CarefulProducer(overrides Settings) *Producer {
	const inFlight = "max.in.flight.requests.per.connection"
	all := p.host().Cluster.Config
	if cfg, err := all.ResolveProducer(overrides); err == nil && cfg.Idempotence && !all.IsSet("producer."+inFlight) {
		overrides = Settings{inFlight: "1"}.With(overrides)
	}
	return p.Producer(overrides)
}

// Consumer is like Producer, with the consumer.* settings.
func (p *Process) Consumer(overrides Settings) *Consumer {
	p.node().Task()
	cfg, err := p.host().Cluster.Config.ResolveConsumer(overrides)
	if err != nil {
		panic(err)
	}
	p.hostProcess().RecordClientSettings("consumer.", overrides)
	cfg.QualifyInstanceID(p.Name)
	p.host().RegisterTimeouts(cfg.RequestTimeout)
	if cfg.Group != "" {
		p.host().RegisterTimeouts(cfg.SessionTimeout)
		p.host().ExtendStallTimeout(cfg.MaxPollInterval)
	}
	p.host().ExtendStallTimeout(cfg.MetadataMaxAge)
	return consumer.New(p.buildClientEnv(), cfg, false)
}

// Process records a polled record's side effect outside Kafka, such as an email. A group must give
// each record one effect: this call, or a Send of a copy. Call it also for a record that the
// application filters out. For an effect that commits with a database transaction, call Tx.Process.
func (p *Process) Process(r Record) {
	p.node().Call("Process").Idle = false
	if r.Origin.Record.Value == 0 {
		panic(fmt.Sprintf("Process.Process: the record must come from a poll or a query, but the record with Topic=%q has no Origin", r.Topic))
	}
	p.host().Recorder.RecordSuccess(checker.Op{
		Kind: checker.Process, Client: r.Origin.Reader, Reader: r.Origin.Reader, Source: r.Origin.Record, Offset: r.Offset, Start: p.Now(),
	})
	sim.Emit(p.node(), event.RecordProcessed{Record: r.Origin.Record.Value})
}

// Running returns true until a clean shutdown begins. The process is killed 30 s later.
func (p *Process) Running() bool { return !p.hostProcess().IsStopping() }

// Go starts another task in the process. If the task returns an error, the process exits.
func (p *Process) Go(task func() error) {
	p.node().Task()
	p.hostProcess().StartTask(task)
}

// Now returns the virtual time.
func (p *Process) Now() time.Duration { return p.node().Now() }

// Sleep blocks the task for d, to simulate processing time.
func (p *Process) Sleep(d time.Duration) { p.node().Call("Sleep").Sleep(d) }

// Idle is Sleep for a task that polls for work every d and has found none. A
// run ends when every task is idle, or has returned, or receives only empty polls.
func (p *Process) Idle(d time.Duration) { p.sleepWhileIdle(d, (*sim.Task).Sleep) }

// IdleUntilCommit is Idle for a loop that can find work only after a commit in a database or in
// Kafka, and does not depend on the time. A search skips most of its iterations until then.
func (p *Process) IdleUntilCommit(d time.Duration) { p.sleepWhileIdle(d, (*sim.Task).SleepBeforeRetry) }

func (p *Process) sleepWhileIdle(d time.Duration, sleep func(*sim.Task, time.Duration)) {
	task := p.node().Call("Idle")
	p.host().RegisterIdleInterval(d)
	task.Idle = true
	sleep(task, d)
	task.Idle = false
}

// Point names a failpoint: a location in the code at which the search
// injects faults. Every client call is already a failpoint.
func (p *Process) Point(name string) { p.node().Call(name) }

// Rand returns the instance's deterministic random number generator.
func (p *Process) Rand() *sim.Rand { return p.hostProcess().Rand() }

// Reach records a coverage point, which a scenario can require.
func (p *Process) Reach(c sim.Case) { p.host().World.Reach(c) }

// Logf emits a trace entry, whose text follows the process name in a counterexample. A polled
// Record in args is formatted as "record 7", and becomes a subject of the entry.
func (p *Process) Logf(format string, args ...any) {
	if p.node().IsObserved(event.KindLogged) {
		sim.Emit(p.node(), newLoggedEvent(format, args...))
	}
}

// Assertf fails the run at once, whichever guarantees are expected, unless condition
// is true. It then never returns. Its arguments are formatted as for Logf.
func (p *Process) Assertf(condition bool, format string, args ...any) {
	if condition {
		return
	}
	task := p.node().Task()
	p.Logf("fails an assertion: "+format, args...)
	logged := newLoggedEvent(format, args...)
	p.host().World.Fail(&apphost.AssertionError{Node: p.node().Name, Message: logged.Message.String(), Mentions: logged.Mentions})
	task.Sleep(sim.Never)
}

func newLoggedEvent(format string, args ...any) event.Logged {
	logged := event.Logged{Message: sim.Text{Format: format, Args: make([]any, len(args))}}
	for i, arg := range args {
		if r, ok := arg.(Record); ok && r.Origin.Record.Value != 0 {
			arg = kafka.RecordIDs{r.Origin.Record.Value}
		}
		if source, ok := arg.(subject.Source); ok {
			logged.Mentions = append(logged.Mentions, source.Subjects()...)
		}
		logged.Message.Args[i] = arg
	}
	// The application may mutate the arguments later, so they are rendered now.
	logged.Message = sim.Textf("%s", logged.Message.String())
	return logged
}
