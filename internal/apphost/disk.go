package apphost

import (
	"fmt"

	"github.com/txnsim/txnsim/sim"
)

// File is a *sim.File of any entry type.
type File interface{ Len() int }

// AttachDisks changes the role of the named application's current and future instances to sim.DiskApplication.
func (h *Host) AttachDisks(applicationName string) {
	isStarted := false
	for _, in := range h.instances {
		if in.app.name == applicationName {
			isStarted = true
			in.app.role = sim.DiskApplication
			in.node.Role = sim.DiskApplication
		}
	}
	if !isStarted {
		h.RecordDeployError(fmt.Errorf("Deployment.AttachDisks: no application %q has been started", applicationName))
	}
}

// Files returns the instance's files by name, which survive restarts.
func (p *Process) Files() map[string]File {
	if p.instance.files == nil {
		p.instance.files = map[string]File{}
	}
	return p.instance.files
}
