package app

import (
	"github.com/txnsim/txnsim/internal/apphost"
)

// Measurement is a value that a process or a database recorded during a run. It has a Name,
// which ends in its unit unless it is a count, a Node, a virtual time At, and a Value.
type Measurement = apphost.Measurement

// Measure records a value that the history does not contain, for Result.Measurements.
func (p *Process) Measure(name string, value float64) {
	p.host().RecordMeasurement(p.node().Name, name, value)
}
