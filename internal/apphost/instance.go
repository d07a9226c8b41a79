package apphost

import (
	"fmt"
	"strconv"
	"time"

	"github.com/txnsim/txnsim/model/config"
	"github.com/txnsim/txnsim/model/event"
	"github.com/txnsim/txnsim/sim"
)

// restartDelay is the supervisor's delay before it restarts a failed process.
const restartDelay = time.Second

// instance is a machine that runs an application under a supervisor.
type instance struct {
	host    *Host
	app     *application
	node    *sim.Node
	rand    sim.Rand
	name    string
	index   int
	process *Process
	files   map[string]File

	finished  bool // main returned nil without a shutdown request
	isRemoved bool // it has left or been replaced, and is not restarted
	lastErr   error
}

func (h *Host) addInstance(a *application, nodeName, name string, index int) *instance {
	in := &instance{host: h, app: a, name: name, index: index, rand: h.World.Rand("workload of " + nodeName)}
	in.node = h.World.AddNode(nodeName, a.role, (*program)(in))
	in.node.CallDelay = h.Cluster.Config.Workload.CallDelay
	h.instances = append(h.instances, in)
	return in
}

// program implements sim.Program for an instance.
type program instance

func (m *program) Start() {
	in := (*instance)(m)
	if in.isRemoved {
		in.node.Exit()
		return
	}
	p := &Process{Name: in.name, Index: in.index, instance: in}
	in.process = p
	in.host.Recorder.RecordProcessStart(in.node.Name)
	p.tasks = append(p.tasks, in.node.Go(func() { p.exitWithResult(in.app.main(p)) }))
}

func (m *program) Stop() {
	m.process.stopping = true
	m.process.mailbox.Changed.Broadcast()
}

func (p *Process) exitWithResult(err error) {
	p.instance.node.Task()
	if !p.stopping && err == nil {
		p.instance.finished = true
	}
	if !p.stopping && err != nil {
		p.instance.lastErr = err
		if p.instance.node.IsObserved(event.KindProcessExited) {
			sim.Emit(p.instance.node, event.ProcessExited{Err: err})
		}
		p.instance.host.World.After(restartDelay, p.instance.node.Start)
	}
	p.instance.node.Exit()
}

// describePendingWork returns the empty string if the instance is quiescent.
func (in *instance) describePendingWork() string {
	if !in.node.Up() {
		if in.finished || in.isRemoved {
			return ""
		}
		return "is not running"
	}
	for _, t := range in.process.tasks {
		if !t.Done() && !t.Idle {
			return "is still at work"
		}
	}
	for _, p := range in.process.producers {
		if p.HasIncompleteBatches() {
			return "still has records to deliver"
		}
	}
	return ""
}

// describeStall adds the blocked call and the last exit error to describePendingWork.
func (in *instance) describeStall() string {
	description := in.describePendingWork()
	if description == "" {
		return ""
	}
	for _, t := range in.process.tasks {
		if in.node.Up() && !t.Done() && !t.Idle {
			description = "is still in " + t.LastCall()
		}
	}
	if in.lastErr != nil {
		description += fmt.Sprintf(" (it last exited with: %v)", in.lastErr)
	}
	return description
}

func (h *Host) findActiveInstance(n *sim.Node) *instance {
	for _, in := range h.instances {
		if in.node == n && !in.isRemoved && !in.finished {
			return in
		}
	}
	return nil
}

// injectTwin pauses n and starts a replacement, as an orchestrator does for an unresponsive process.
func (h *Host) injectTwin(_ sim.Fault, n *sim.Node) (description string, heal func()) {
	old := h.findActiveInstance(n)
	if old == nil || !n.Up() {
		return "", nil
	}
	name := old.name + "b"
	for i := 2; h.World.Node(name) != nil; i++ {
		name = old.name + "b" + strconv.Itoa(i)
	}
	old.isRemoved = true
	resume := n.Pause()
	twin := h.addInstance(old.app, name, old.name, old.index)
	twin.node.ReplaceNode(n)
	h.World.After(0, twin.node.Start)
	return "freezes, and " + name + " is started in its place", func() {
		n.EmitFaultEnd("wakes up, a zombie")
		resume()
	}
}

func (h *Host) injectJoin(_ sim.Fault, n *sim.Node) (description string, heal func()) {
	old := h.findActiveInstance(n)
	if old == nil || old.app.stateful {
		return "", nil
	}
	in := old.app.addInstance()
	h.World.After(0, in.node.Start)
	return "is joined by " + in.name, nil
}

// injectLeave shuts n down permanently, unless it is the last active instance of its application.
func (h *Host) injectLeave(_ sim.Fault, n *sim.Node) (description string, heal func()) {
	leaving := h.findActiveInstance(n)
	if leaving == nil || leaving.app.stateful || !n.Up() || n.Stopping() {
		return "", nil
	}
	for _, in := range h.instances {
		if in != leaving && in.app == leaving.app && !in.isRemoved && !in.finished {
			leaving.isRemoved = true
			n.Shutdown(func() {})
			return "shuts down for good", nil
		}
	}
	return "", nil
}

// application is a set of instances that run the same main function.
type application struct {
	host               *Host
	name               string
	main               func(*Process) error
	role               sim.Role
	stateful           bool
	instanceCount      int // excludes twins
	claimedRecordCount int // of the workload
}

// AddApplication creates instanceCount nodes that run main. Instances of a stateful application never join or leave.
func (h *Host) AddApplication(name string, instanceCount int, stateful bool, main func(*Process) error) {
	isNameTaken := h.World.Node(name+"-1") != nil
	if isNameTaken || instanceCount < 1 || instanceCount > config.MaxClients {
		h.RecordDeployError(fmt.Errorf("Deployment.Start(name=%q, instances=%d): the name must be unique and instances must be in [1, %d]", name, instanceCount, config.MaxClients))
		return
	}
	a := &application{host: h, name: name, main: main, role: sim.Application, stateful: stateful}
	for range instanceCount {
		a.addInstance()
	}
}

func (a *application) addInstance() *instance {
	a.instanceCount++
	name := a.name + "-" + strconv.Itoa(a.instanceCount)
	return a.host.addInstance(a, name, name, a.instanceCount-1)
}
