package sim

// HealFaults ends every active fault at the current time, regardless of its For and
// Until. It does not affect faults that have not started.
func (w *World) HealFaults() {
	for _, in := range w.faults.injections {
		if in.active {
			in.Until = nil
			in.end.ScheduleIn(0)
		}
	}
}
