// Package catalog lists the configuration keys of Kafka and its clients, to distinguish
// a misspelt key from one that is not modelled.
package catalog

import (
	_ "embed"
	"maps"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/agnivade/levenshtein"

	"github.com/txnsim/txnsim/model/config"
)

// Roles is a bit set of configurable components.
type Roles uint8

// The bits of Roles, and their common unions.
const (
	Producer Roles = 1 << iota
	Consumer
	Topic
	Broker

	Clients = Producer | Consumer
	Servers = Topic | Broker
	Any     = Clients | Servers
)

var roleNames = []string{"producer", "consumer", "topic", "broker"}

// ParseRole returns the role with the given name, or 0.
func ParseRole(name string) Roles {
	if i := slices.Index(roleNames, name); i >= 0 {
		return 1 << i
	}
	return 0
}

// RoleOf returns the role of a full key, such as "producer.acks", or 0.
func RoleOf(key string) Roles {
	name, _, _ := strings.Cut(key, ".")
	return ParseRole(name)
}

// Names returns the name of each role in the set.
func (r Roles) Names() (names []string) {
	for i, name := range roleNames {
		if r&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	return names
}

// IsSingle reports whether the set has exactly one role.
func (r Roles) IsSingle() bool { return r != 0 && r&(r-1) == 0 }

// Key is a configuration key, with the roles for which each implementation accepts it.
type Key struct {
	Name                            string
	Java, Librdkafka, Scala, Sarama Roles
}

// Roles returns the roles for which any implementation accepts the key.
func (k Key) Roles() Roles { return k.Java | k.Librdkafka | k.Scala | k.Sarama }

//go:embed keys.txt
var keysFile string

type index struct {
	exact    map[string]*Key
	relaxed  map[string]*Key
	names    []string
	modelled map[string]bool
}

var loadIndex = sync.OnceValue(func() *index {
	x := &index{exact: map[string]*Key{}, relaxed: map[string]*Key{}, modelled: map[string]bool{}}
	var heading []string
	for line := range strings.Lines(keysFile) {
		if line[0] == '#' {
			continue
		}
		if line[0] == '[' {
			heading = strings.Fields(strings.Trim(line, "[]\n"))
			continue
		}
		for name := range strings.FieldsSeq(line) {
			x.addKey(name, heading[0], heading[1:]...)
		}
	}
	for _, k := range config.Keys() {
		x.modelled[k.Name] = true
		if role, name, _ := strings.Cut(k.Name, "."); ParseRole(role) != 0 && x.exact[name] == nil {
			x.addKey(name, "java", role)
		}
	}
	x.names = slices.Sorted(maps.Keys(x.exact))
	return x
})

func (x *index) addKey(name, family string, roles ...string) {
	k := x.exact[name]
	if k == nil {
		k = &Key{Name: name}
		x.exact[name], x.relaxed[NormalizeName(name)] = k, k
	}
	set := map[string]*Roles{"java": &k.Java, "librdkafka": &k.Librdkafka, "scala": &k.Scala, "sarama": &k.Sarama}[family]
	for _, role := range roles {
		*set |= ParseRole(role)
	}
}

// NormalizeName drops case and punctuation, so that all relaxed-binding variants of name compare equal.
func NormalizeName(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

// FindKey looks name up case-insensitively. If relaxed is set, it also ignores punctuation.
func FindKey(name string, relaxed bool) (Key, bool) {
	k := loadIndex().exact[strings.ToLower(name)]
	if k == nil && relaxed {
		k = loadIndex().relaxed[NormalizeName(name)]
	}
	if k == nil {
		return Key{}, false
	}
	return *k, true
}

// IsModelled reports whether the simulator has a full key, such as "producer.acks".
func IsModelled(key string) bool { return loadIndex().modelled[key] }

// SuggestKey returns the key of which name is probably a misspelling.
func SuggestKey(name string) (string, bool) {
	if k, ok := FindKey(name, true); ok {
		return k.Name, true
	}
	for _, unit := range []string{".ms", ".enable"} {
		if k, ok := FindKey(name+unit, false); ok && strings.Contains(name, ".") {
			return k.Name, true
		}
	}
	return FindNearest(strings.ToLower(name), loadIndex().names)
}

// FindNearest returns the element of names with the least edit distance from name,
// if that is within a limit of 1 to 3 that grows with the length of name.
func FindNearest(name string, names []string) (nearest string, ok bool) {
	if len(name) < 3 {
		return "", false
	}
	maxDistance := min(1+len(name)/7, 3)
	for _, other := range names {
		// These filters avoid computing the edit distance for most unrelated keys.
		lengthDifference := max(len(name)-len(other), len(other)-len(name))
		if lengthDifference > maxDistance {
			continue
		}
		sharesFirstOrLastByte := name[0] == other[0] || name[len(name)-1] == other[len(other)-1]
		if !sharesFirstOrLastByte {
			continue
		}
		d := levenshtein.ComputeDistance(name, other)
		if d == 2 && sortBytes(name) == sortBytes(other) {
			d = 1 // a transposition counts as one edit
		}
		if d <= maxDistance {
			nearest, ok = other, true
			maxDistance = d - 1
		}
	}
	return nearest, ok
}

func sortBytes(s string) string { return string(slices.Sorted(slices.Values([]byte(s)))) }
