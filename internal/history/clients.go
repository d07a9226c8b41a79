package history

import "github.com/txnsim/txnsim/checker"

// minClientsForReuse is the number of clients from which ids are reused. Only a process that
// restarts throughout a long outage reaches it.
const minClientsForReuse = 10_000

// processClients tracks the client ids of the current process on one node.
type processClients struct {
	entryCount   int // of the history when the process started
	inUse, freed []checker.ClientID
}

// AddClient adds a producer or consumer.
func (r *Recorder) AddClient(c checker.Client) checker.ClientID {
	id := checker.ClientID(len(r.Clients))
	process := r.processes[c.Name]
	if process != nil && len(process.freed) > 0 {
		id = process.freed[len(process.freed)-1]
		process.freed = process.freed[:len(process.freed)-1]
		r.Clients[id] = c
	} else {
		r.Clients = append(r.Clients, c)
	}
	if process != nil {
		process.inUse = append(process.inUse, id)
	}
	return id
}

// RecordProcessStart reports that a new process starts on the node nodeName. If the history has not
// grown since the previous one started, nothing refers to that one's clients, so AddClient may reuse their ids.
func (r *Recorder) RecordProcessStart(nodeName string) {
	if len(r.Clients) < minClientsForReuse {
		return
	}
	if r.processes == nil {
		r.processes = map[string]*processClients{}
	}
	process := r.processes[nodeName]
	if process == nil {
		process = new(processClients)
		r.processes[nodeName] = process
	}
	entryCount := len(r.Ops) + len(r.Txns)
	if entryCount == process.entryCount {
		process.freed = append(process.freed, process.inUse...)
	}
	process.inUse = process.inUse[:0]
	process.entryCount = entryCount
}
