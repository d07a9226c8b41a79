package app

// MustCount declares that topics hold a running count. The Value of each record that is derived
// from a polled one must be, in decimal, the number of committed records with the polled one's key
// in its partition, up to and including it. A key's last count must include all of them.
func (d *Deployment) MustCount(topics ...string) {
	for _, name := range topics {
		d.requireLog(name)
		d.host().Recorder.AddCountTopic(name)
	}
}
