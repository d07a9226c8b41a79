package engine

import (
	"encoding/binary"
	"reflect"
	"slices"

	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim"
)

// classifier hashes the events of one kind into classes. Two events are in the same class
// if they differ only in identities and quantities, such as nodes, records and offsets.
type classifier struct {
	kindHash uint64
	// fieldPaths has the index sequence of each field that determines the class.
	fieldPaths [][]int
}

// classifierCache has the classifier of each kind of event that has occurred.
type classifierCache map[*sim.EventKind]*classifier

// classifySignal returns the hash of a typed event's class, or of the name of a message or call.
func (cache *classifierCache) classifySignal(s *sim.Signal) uint64 {
	switch {
	case s.Payload != nil:
		return cache.getOrAdd(s.Payload).classifyEvent(s.Payload)
	case s.Reply:
		return hashName(1, s.Event)
	default:
		return hashName(uint64(s.From.Role)<<1, s.Event)
	}
}

func (cache *classifierCache) getOrAdd(event sim.Event) *classifier {
	c := (*cache)[event.Kind()]
	if c == nil {
		c = &classifier{kindHash: hashName(0, event.Kind().String()), fieldPaths: listClassFields(reflect.TypeOf(event), nil)}
		if *cache == nil {
			*cache = classifierCache{}
		}
		(*cache)[event.Kind()] = c
	}
	return c
}

// hashName folds name into hash. It takes eight bytes at a time, because it runs for every message.
func hashName(hash uint64, name string) uint64 {
	for ; len(name) >= 8; name = name[8:] {
		hash = sim.HashCombine(hash, binary.LittleEndian.Uint64([]byte(name[:8])))
	}
	var tail [8]byte
	copy(tail[:], name)
	return sim.HashCombine(hash, binary.LittleEndian.Uint64(tail[:]))
}

// classifyEvent returns the hash of the event's class.
func (c *classifier) classifyEvent(event sim.Event) uint64 {
	value := reflect.ValueOf(event)
	hash := c.kindHash
	for _, path := range c.fieldPaths {
		field := value.FieldByIndex(path)
		switch {
		case field.Kind() == reflect.String:
			hash = hashName(hash, field.String())
		case field.Kind() == reflect.Slice:
			hash = sim.HashCombine(hash, uint64(min(field.Len(), 1)))
		case field.CanInt():
			hash = sim.HashCombine(hash, uint64(field.Int()))
		case field.CanUint():
			hash = sim.HashCombine(hash, field.Uint())
		case field.Bool():
			hash = sim.HashCombine(hash, 1)
		default:
			hash = sim.HashCombine(hash, 0)
		}
	}
	return hash
}

// listClassFields returns the paths of the flags, enumerations, error codes and lists of records (empty or not) in t, and of
// the strings that name a request or a kind of fault, or are the format of a sim.Text.
func listClassFields(t reflect.Type, prefix []int) [][]int {
	if t.Kind() != reflect.Struct {
		return nil
	}
	var paths [][]int
	for field := range t.Fields() {
		path := slices.Concat(prefix, field.Index)
		isClassField := false
		switch field.Type.Kind() {
		case reflect.Struct:
			paths = append(paths, listClassFields(field.Type, path)...)
		case reflect.Bool, reflect.Uint8:
			isClassField = true
		case reflect.Int8, reflect.Int16, reflect.Int32, reflect.Int:
			isClassField = field.Type.Implements(reflect.TypeFor[error]())
		case reflect.Slice:
			isClassField = field.Type == reflect.TypeFor[kafka.RecordIDs]()
		case reflect.String:
			isRequestName := field.Name == "Name" && t.Name() == "Request"
			isClassField = isRequestName || field.Type == reflect.TypeFor[sim.FaultKind]() || t == reflect.TypeFor[sim.Text]()
		}
		if isClassField {
			paths = append(paths, path)
		}
	}
	return paths
}
