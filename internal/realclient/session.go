package realclient

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/txnsim/txnsim/app"
	"github.com/txnsim/txnsim/checker"
	"github.com/txnsim/txnsim/internal/apphost"
	"github.com/txnsim/txnsim/internal/history"
	"github.com/txnsim/txnsim/model/cluster"
	"github.com/txnsim/txnsim/model/wire/server"
	"github.com/txnsim/txnsim/sim"
)

// Incarnation is one start of a real program. The world's goroutine calls its methods, which must not block.
type Incarnation interface {
	// SetPaused suspends or resumes the program.
	SetPaused(isPaused bool)
	// Stop requests a clean shutdown. It is called at most once.
	Stop()
	// Kill ends the program and its connections. It is called exactly once, even if the program has exited.
	Kill()
}

// Launcher starts the program that p represents, whose connections must come from the
// server.ClientAddr that is the name of p's node. When the program ends, another goroutine
// calls onExit once. The program is then restarted, unless isFatal fails the run.
type Launcher func(p *apphost.Process, onExit func(err error, isFatal bool)) Incarnation

// Session implements engine.Session for real programs. The goroutine that steps the
// world owns it: any other must call its methods inside Server.Do.
type Session struct {
	Server *server.Server

	spec      Spec
	cluster   *cluster.Cluster
	history   *history.Recorder
	launch    Launcher
	recorders []*recorder // one for each service
	running   []*supervised

	records          map[int64]*sentRecord // by their value in the history
	sends            map[checker.PartitionID][]*sentRecord
	requests         requestQueue
	tables           []*table
	unexpectedOutput error // describes the first effect that has no valid input
}

// supervised is an Incarnation that has not been killed.
type supervised struct {
	Incarnation
	process             *apphost.Process
	task                *sim.Task
	startTime           time.Duration
	isPaused, isStopped bool
}

// NewSession opens a server with options, whose Tap it sets. spec must be valid. Call Close after the run.
func NewSession(spec Spec, c *cluster.Cluster, j *history.Recorder, options server.Options, launch Launcher) (*Session, error) {
	s := &Session{
		spec: spec, cluster: c, history: j, launch: launch,
		records: map[int64]*sentRecord{}, sends: map[checker.PartitionID][]*sentRecord{},
	}
	for _, service := range spec.Services {
		s.recorders = append(s.recorders, newRecorder(s, service))
	}
	options.Tap = s.interceptRequest
	var err error
	s.Server, err = server.New(c, options)
	if err != nil {
		return nil, err
	}
	s.Server.GetOrAddClient(server.Clients).Role = sim.Observer // it has no connections, so it is not a fault target
	s.Server.Open()
	return s, nil
}

// GetWorld returns the world of the run.
func (s *Session) GetWorld() *sim.World { return s.cluster.World }

// Deploy implements engine.Session.
func (s *Session) Deploy(d *app.Deployment) {
	d.Topics(s.spec.listTopics()...)
	s.history.AtomicSets = s.spec.AtomicSets
	if topics := s.spec.listFedTopics(); len(topics) > 0 {
		f := &feeder{session: s, topics: topics, transactional: d.Param(inputParam.Key) == transactional}
		d.Start("feeder", d.Workload.Producers, f.produceInputs)
	}
	for _, service := range s.spec.Services {
		if service.ServesRequests {
			s.requests = newRequestQueue(d.Workload.Records)
			d.Start("caller", 1, s.sendRequests)
		}
		d.Start(service.Name, cmp.Or(service.InstanceCount, d.Workload.Consumers), func(p *app.Process) error { return s.runInstance((*apphost.Process)(p)) })
	}
	// Invariants run between the final read and the checker, so this one can complete the history.
	d.Invariant("every output derives from an input", func() error {
		s.completeFinalRead()
		return s.unexpectedOutput
	})
}

// completeFinalRead adds operations that history.Recorder.DiscardFinalRead removes again.
func (s *Session) completeFinalRead() {
	if len(s.tables) == 0 && len(s.requests.byNumber) == 0 {
		return
	}
	reader := s.history.AddClient(checker.Client{Name: "final-reader", Final: true})
	s.readTables(reader)
	s.exemptFailedRequests(reader)
}

var errReturned = errors.New("Service.Run returned nil")

// runInstance is the process that represents one incarnation in the world. If that crashes
// it is never resumed, and AdvanceTo finds its node down.
func (s *Session) runInstance(p *apphost.Process) error {
	if old := s.findSupervised(p.Node()); old != nil {
		s.killIncarnation(old)
	}
	s.Server.RegisterClientNode(p.Node())
	current := &supervised{process: p, task: p.Node().Task(), startTime: p.Now()}
	s.running = append(s.running, current)
	var exit error
	var exited sim.Cond
	current.Incarnation = s.launch(p, func(err error, isFatal bool) {
		s.Server.Do(func() {
			if isFatal && s.IsRunning(p) {
				s.cluster.World.Fail(fmt.Errorf("%s %w", p.Node().Name, err))
			}
			exit = cmp.Or(err, errReturned)
			exited.Broadcast()
		})
	})
	s.Server.YieldToClients()
	exited.WaitUntil(current.task, sim.Never, func() bool { return exit != nil })
	return exit
}

// IsRunning reports whether the incarnation that p represents has been neither killed nor replaced.
func (s *Session) IsRunning(p *apphost.Process) bool {
	current := s.findSupervised(p.Node())
	return current != nil && current.process == p && p.Node().Up()
}

func (s *Session) findSupervised(n *sim.Node) *supervised {
	for _, current := range s.running {
		if current.process.Node() == n {
			return current
		}
	}
	return nil
}

func (s *Session) getRecorder(p *apphost.Process) *recorder {
	return s.recorders[slices.IndexFunc(s.recorders, func(r *recorder) bool { return r.Name == p.ApplicationName() })]
}

func (s *Session) interceptRequest(from *sim.Node, request sim.Message) (onResponse func()) {
	if current := s.findSupervised(from); current != nil {
		return s.getRecorder(current.process).recordRequest(current.process, request)
	}
	return nil
}

// AdvanceTo implements engine.Session. It advances the world at the server's rate, and
// applies the state of each node to its incarnation.
func (s *Session) AdvanceTo(until time.Duration) {
	world := s.cluster.World
	for world.Now() < until && world.Failure() == nil {
		s.Server.RunStep(context.Background(), until)
		for _, current := range slices.Backward(s.running) {
			if current.process.Node().Up() {
				s.syncIncarnation(current)
			} else {
				s.killIncarnation(current)
			}
		}
	}
	// The run is checked once every incarnation is idle. One in a restart loop is never idle.
	for _, current := range s.running {
		r := s.getRecorder(current.process)
		current.task.Idle = r.isCaughtUp() || r.isInactiveSince(current.startTime)
	}
}

func (s *Session) syncIncarnation(c *supervised) {
	if c.isPaused != c.process.Node().Paused() {
		c.isPaused = !c.isPaused
		c.SetPaused(c.isPaused)
		s.Server.YieldToClients()
	}
	if c.process.IsStopping() && !c.isStopped {
		c.isStopped = true
		c.Stop()
		s.Server.YieldToClients()
	}
}

func (s *Session) killIncarnation(current *supervised) {
	current.Kill()
	s.Server.YieldToClients()
	s.running = slices.DeleteFunc(s.running, func(other *supervised) bool { return other == current })
}

// Close kills every incarnation and closes the server.
func (s *Session) Close() {
	for _, current := range s.running {
		current.Kill()
	}
	s.running = nil
	s.Server.Close()
}

// ListFinalRecords returns the records of topic that the final read returned at
// read_committed, in offset order within each partition. Call it from an invariant.
func (s *Session) ListFinalRecords(topic string) (records []Record) {
	for op := range s.history.ListFinalReads(topic) {
		if sent := s.records[op.Record.Value]; sent != nil {
			record := sent.content
			record.Offset = op.Offset
			records = append(records, record)
		}
	}
	return records
}
