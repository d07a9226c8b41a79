package checker

// groupPartition identifies a GroupStart.
type groupPartition struct {
	group     string
	partition PartitionID
}

func (c *checker) indexGroupStarts() map[groupPartition]*GroupStart {
	if len(c.GroupStarts) == 0 {
		return nil
	}
	starts := make(map[groupPartition]*GroupStart, len(c.GroupStarts))
	for i := range c.GroupStarts {
		start := &c.GroupStarts[i]
		starts[groupPartition{start.Group, start.Partition}] = start
	}
	return starts
}

// predatesStart reports whether r precedes start, which may be nil, so that the group need not
// process r. The offset alone is insufficient: after a truncation a newer record can have a
// lower one.
func (c *checker) predatesStart(r *record, start *GroupStart) bool {
	if start == nil || r.firstEntry == none || c.entries[r.firstEntry].offset >= start.Offset {
		return false
	}
	return r.send == none || c.Ops[r.send].Start <= start.Time
}
