package source

import (
	"slices"
	"strings"
)

// InstanceKind is the mechanism by which the files distinguish one Instance from the others.
type InstanceKind uint8

// The kinds of Instance.
const (
	// ServiceInstance is a Compose service, a Kubernetes container or a node group of a Helm chart.
	ServiceInstance InstanceKind = iota
	// NodeFileInstance is the files of the Kafka node with one node.id.
	NodeFileInstance
	// PrefixInstance is the keys under one of an application's prefixes, such as orders.kafka.
	PrefixInstance
)

// Instance is one of several Kafka nodes or clients that have separate settings.
// A key that an instance omits does not take the value of another instance.
type Instance struct {
	Kind     InstanceKind
	Location Location
	// IsBroker and IsController are a node's process.roles. A client has neither.
	IsBroker, IsController bool

	roles Setting // process.roles, if the node has it
}

// NewDefault returns the setting that a controller has by omitting the broker key name.
// It has the location and the syntax of the controller's process.roles.
func (i *Instance) NewDefault(name, value string) Setting {
	s := i.roles
	s.Key = "broker." + name
	s.rawValue = value
	s.assignmentPrefix = i.roles.FormatSibling(name, "")
	s.resolve = nil
	return s
}

// getOrAddInstance returns the instance that has id, and creates it at location if there is none.
func (r *reader) getOrAddInstance(kind InstanceKind, id string, location Location) *Instance {
	key := instanceKey{kind, id}
	if r.instances[key] == nil {
		r.instances[key] = &Instance{Kind: kind, Location: location}
		r.Instances = append(r.Instances, r.instances[key])
	}
	return r.instances[key]
}

type instanceKey struct {
	kind InstanceKind
	id   string
}

// assignNode assigns settings to instance, and sets its roles from their process.roles.
func assignNode(instance *Instance, settings []Setting) {
	for i := range settings {
		settings[i].Instance = instance
		if settings[i].Key == "broker.process.roles" {
			instance.roles = settings[i]
		}
	}
	roles, _ := instance.roles.ResolveValue()
	instance.IsController = strings.Contains(strings.ToLower(roles), "controller")
	instance.IsBroker = !instance.IsController || strings.Contains(strings.ToLower(roles), "broker")
	if instance.IsController {
		instance.Location = instance.roles.Location
	}
}

// assignNodeFile assigns the settings of a file to a node, if they identify one. Those of any other file apply to every node.
func (r *reader) assignNodeFile(settings []Setting) {
	for _, key := range []string{"broker.node.id", "broker.broker.id", "broker.process.roles"} {
		index := slices.IndexFunc(settings, func(s Setting) bool { return s.Key == key && !s.IgnoredByComponent })
		if index >= 0 {
			assignNode(r.getOrAddInstance(NodeFileInstance, settings[index].rawValue, settings[index].Location), settings)
			return
		}
	}
}

// HasSingleRole reports whether the node runs without the other role of a KRaft cluster.
func (i *Instance) HasSingleRole() bool { return i.roles.Key != "" && i.IsBroker != i.IsController }

// addEphemeralStorage records that a broker, or else a controller, has no persistent volume. fixText is the line that gives it one.
func (r *reader) addEphemeralStorage(isBroker bool, location Location, fixText string) {
	const key = "cluster.storage"
	if !isBroker {
		r.Unread = append(r.Unread, Unread{Location: location, Reason: "the cluster's metadata is on ephemeral storage, and the loss of metadata is not modelled", Keys: []string{key}})
		return
	}
	r.Settings = append(r.Settings, Setting{Key: key, Location: location, rawValue: "ephemeral", formatValue: func(string) string { return fixText }})
}
