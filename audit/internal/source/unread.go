package source

import (
	"cmp"
	"regexp"
	"slices"

	"github.com/txnsim/txnsim/internal/catalog"
)

// Unread is a line that can affect the simulation and that no reader converted
// to a Setting. The audit must not run unless --set gives one of Keys.
type Unread struct {
	Location Location
	// Reason contains no text from the file, since any of that may be a secret.
	Reason string
	// Keys are the simulator's keys that the line may set.
	Keys []string

	variable string // the name by which a placeholder can read the line
}

// unreadCheck is the keys of a file or a service that must all be read, or must not affect roles.
type unreadCheck struct {
	index *keyIndex
	roles catalog.Roles
}

// addUnreadCheck defers the check of entries until every reader has handled its keys.
func (r *reader) addUnreadCheck(entries []entry, roles catalog.Roles) {
	r.unreadChecks = append(r.unreadChecks, unreadCheck{newKeyIndex(entries), roles})
}

// runUnreadChecks rejects a client's keys that identify an unsupported framework, and records the other unread keys.
func (r *reader) runUnreadChecks() error {
	for _, check := range r.unreadChecks {
		if unsupported := r.matchKeys(check.index); unsupported != nil && check.roles&catalog.Clients != 0 {
			return unsupported
		}
		r.reportUnread(check.index, check.roles)
	}
	return nil
}

// reportUnread records each key of the index that can affect roles, unless a reader has handled its entry.
func (r *reader) reportUnread(index *keyIndex, roles catalog.Roles) {
	for _, key := range index.keys {
		if key.value == "" || r.handledEntries[key.getID()] {
			continue
		}
		name, keys := index.getAffectedKeys(key, roles)
		if len(keys) == 0 {
			continue
		}
		unread := Unread{key.Location, "this looks like Kafka's " + name + ", under a prefix, nesting or spelling that the audit does not read", keys, catalog.NormalizeName(key.key)}
		if key.outerWordCount > 0 {
			unread = Unread{Location: key.Location, Keys: keys, Reason: "Kafka's " + name + " is inside a value (a block scalar, list, command line or JSON string), which the audit does not read"}
		}
		r.Unread = append(r.Unread, unread)
	}
}

// entryID identifies an entry: a flow mapping has several on one line.
type entryID struct {
	Location
	key string
}

func (e entry) getID() entryID { return entryID{e.Location, e.key} }

// markReferences records the variables that the placeholders of value read, directly or through other variables.
func (r *reader) markReferences(value string) {
	for _, match := range placeholderName.FindAllStringSubmatch(value, maxPlaceholders) {
		name := catalog.NormalizeName(cmp.Or(match[1], match[2]))
		if !r.referenced[name] {
			r.referenced[name] = true
			r.markReferences(r.variables[name])
		}
	}
}

var placeholderName = regexp.MustCompile(`\$\{([\w.-]+)|\$(\w+)`)

// dropReferenced removes the unread keys that a setting reads through a placeholder.
func (r *reader) dropReferenced() {
	for _, s := range r.Settings {
		r.markReferences(s.rawValue)
	}
	for _, a := range r.Applications {
		for _, s := range a.Settings {
			r.markReferences(s.rawValue)
		}
	}
	r.Unread = slices.DeleteFunc(r.Unread, func(u Unread) bool { return u.variable != "" && r.referenced[u.variable] })
}
