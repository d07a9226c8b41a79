package wire

import "github.com/txnsim/txnsim/sim"

// AddClient starts the node that represents a real client. Faults apply to it as to any
// application node, but the real process keeps running: a crash only closes its connections,
// without calling their closed callbacks. restarted, if not nil, is called after each restart of
// the node.
func AddClient(w *sim.World, name string, restarted func()) *sim.Node {
	p := &externalProgram{}
	p.node = w.AddNode(name, sim.Application, p)
	p.node.Start()
	p.restarted = restarted
	return p.node
}

// externalProgram represents a program that runs outside the simulation.
type externalProgram struct {
	node      *sim.Node
	restarted func()
}

func (p *externalProgram) Start() {
	if p.restarted != nil {
		p.restarted()
	}
}

func (p *externalProgram) Stop() { p.node.Exit() }
