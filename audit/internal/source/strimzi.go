package source

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/txnsim/txnsim/audit/internal/syntax"
	"github.com/txnsim/txnsim/internal/catalog"
)

// strimziCluster is the state that is merged from the resources of one cluster.
type strimziCluster struct {
	name string
	// storage is the ephemeral volume of spec.kafka, which node pools replace with poolStorage.
	storage, poolStorage entry
	// metadataStorage is an ephemeral volume of dedicated controllers or ZooKeeper.
	metadataStorage   entry
	hasPersistentPool bool
}

// readResource reads a Strimzi resource or a List, and passes any other Kubernetes resource to readOtherResource.
func (r *reader) readResource(file string, d syntax.Document) error {
	d = slices.DeleteFunc(slices.Clone(d), func(p syntax.Pair) bool { return p.IsNull || len(p.Path) == 0 })
	for _, item := range d.SelectSubtree("items").SplitChildren() {
		if err := r.readResource(file, item); err != nil {
			return err
		}
	}
	isStrimzi := strings.HasPrefix(strings.ToLower(d.Get("apiVersion").Value), "kafka.strimzi.io/")
	if !isStrimzi || !slices.Contains([]string{"kafka", "kafkanodepool", "kafkatopic"}, strings.ToLower(d.Get("kind").Value)) {
		return r.readOtherResource(file, d)
	}
	if err := r.checkClusterName(file, d); err != nil {
		return err
	}
	kind := d.Get("kind")
	name := cmp.Or(d.Get("spec", "topicName").Value, d.Get("metadata", "name").Value)
	getField := func(path ...string) entry {
		p := d.Get(path...)
		return entry{key: strings.Join(path, "."), value: p.Value, Location: Location{file, p.Line}, format: syntax.YAML, separator: ": ", owner: file + kind.Value + name}
	}
	appendSetting := func(into *[]Setting, key string, e entry) {
		if e.Line > 0 {
			*into = append(*into, e.toSetting(key))
		}
	}
	first := len(r.Settings)
	switch strings.ToLower(kind.Value) {
	case "kafka":
		appendSetting(&r.Settings, "cluster.brokers", getField("spec", "kafka", "replicas"))
		r.addVersion(getField("spec", "kafka", "version"))
		r.readResourceConfig(getField("kind"), d, "broker", "spec", "kafka", "config")
		r.checkMetadataVersion(getField("spec", "kafka", "metadataVersion"), getField("spec", "kafka", "version"))
		r.strimzi.storage = cmp.Or(r.strimzi.storage, findEphemeralVolume(file, d, "spec", "kafka", "storage"))
		r.strimzi.metadataStorage = cmp.Or(r.strimzi.metadataStorage, findEphemeralVolume(file, d, "spec", "zookeeper", "storage"))
	case "kafkanodepool":
		volume := findEphemeralVolume(file, d, "spec", "storage")
		if getField("spec", "replicas").value == "0" {
			volume = entry{}
		}
		if slices.ContainsFunc(d.SelectSubtree("spec", "roles"), func(p syntax.Pair) bool { return strings.EqualFold(p.Value, "broker") }) {
			appendSetting(&r.poolReplicas, "cluster.brokers", getField("spec", "replicas"))
			r.strimzi.poolStorage = cmp.Or(r.strimzi.poolStorage, volume)
			r.strimzi.hasPersistentPool = r.strimzi.hasPersistentPool || volume.Line == 0
		} else {
			r.strimzi.metadataStorage = cmp.Or(r.strimzi.metadataStorage, volume)
		}
		r.exemptFiles[file] = true
	case "kafkatopic":
		replicas := getField("spec", "replicas")
		if replicas.Line == 0 { // the Topic Operator then requests the cluster's default
			replicas.Line = kind.Line
			replicas.value = "-1"
		}
		appendSetting(&r.Settings, "topic.replication.factor", replicas)
		appendSetting(&r.Settings, "topic.partitions", getField("spec", "partitions"))
		r.readResourceConfig(getField("kind"), d, "topic", "spec", "config")
		for i := range r.Settings[first:] {
			r.Settings[first+i].Topic = name
		}
	}
	return nil
}

// checkClusterName rejects resources of two clusters, whose settings and node pools would be merged.
func (r *reader) checkClusterName(file string, d syntax.Document) error {
	name := d.Get("metadata", "labels", "strimzi.io/cluster")
	if strings.EqualFold(d.Get("kind").Value, "kafka") {
		name = d.Get("metadata", "name")
	}
	r.strimzi.name = cmp.Or(r.strimzi.name, name.Value)
	if name.Value != "" && !strings.EqualFold(name.Value, r.strimzi.name) {
		return fmt.Errorf("%v: this resource belongs to a second Kafka cluster: audit each cluster separately", Location{file, name.Line})
	}
	return nil
}

// checkMetadataVersion reports a 4.x cluster with an earlier metadata.version, which lacks the features that the model would enable.
func (r *reader) checkMetadataVersion(metadataVersion, version entry) {
	metadata, software := releasePattern.FindStringSubmatch(metadataVersion.value), releasePattern.FindStringSubmatch(version.value)
	if metadata == nil || software == nil || software[1] == "3" || slices.Equal(metadata[1:3], software[1:3]) {
		return
	}
	reason := "metadataVersion is not the release of spec.kafka.version, and a cluster between two releases is not modelled"
	r.Unread = append(r.Unread, Unread{Location: metadataVersion.Location, Reason: reason, Keys: []string{"kafka.version"}})
}

// findEphemeralVolume returns the type of the storage at path, or of one of its JBOD volumes, if that is ephemeral.
func findEphemeralVolume(file string, d syntax.Document, path ...string) entry {
	for _, p := range d.SelectSubtree(path...) {
		if len(p.Path) > 0 && p.Path[len(p.Path)-1] == "type" && strings.EqualFold(p.Value, "ephemeral") {
			return entry{value: "ephemeral", Location: Location{file, p.Line}}
		}
	}
	return entry{}
}

// addStrimziStorage adds cluster.storage if any broker has an ephemeral volume.
func (r *reader) addStrimziStorage() {
	volume := r.strimzi.storage
	if len(r.poolReplicas) > 0 {
		volume = r.strimzi.poolStorage
	}
	if volume.Line > 0 {
		r.addEphemeralStorage(true, volume.Location, "type: persistent-claim")
		if r.strimzi.hasPersistentPool {
			r.addAssumption(volume.Location, "some brokers have ephemeral storage: simulated as if all had.")
		}
	} else if r.strimzi.metadataStorage.Line > 0 {
		r.addEphemeralStorage(false, r.strimzi.metadataStorage.Location, "")
	}
}

// readResourceConfig adds the settings of role under path in d. It also adds a setting with
// no name, since a resource with no config still implies that Kafka's defaults apply.
func (r *reader) readResourceConfig(kind entry, d syntax.Document, role string, path ...string) {
	prefix := strings.Join(path, ".") + "."
	formatPrefix := func(name string) string {
		if name == "replication.factor" {
			return "spec.replicas: "
		}
		return prefix + name + ": "
	}
	r.Settings = append(r.Settings, Setting{Key: role + ".", Location: kind.Location, formatSiblingPrefix: formatPrefix})
	for _, e := range listEntries(&syntax.File{Name: kind.File, Format: syntax.YAML}, d.SelectSubtree(path...)) {
		name := e.key
		e.key = prefix + name
		e.owner = kind.owner
		k, ok := catalog.FindKey(name, false)
		switch {
		case !ok:
			r.reportMisspelling(e, name)
		case k.Roles()&catalog.ParseRole(role) == 0:
			r.addNote(e.Location, "%s is not a setting of a %s, and is ignored.", name, role)
		default:
			s := e.toSetting(role + "." + k.Name)
			s.formatSiblingPrefix = formatPrefix
			s.resolve = r.variables.expandShell
			r.Settings = append(r.Settings, s)
		}
	}
}

// addStrimziBrokerCount sets cluster.brokers to the total replicas of the node pools, which replace spec.kafka.replicas.
func (r *reader) addStrimziBrokerCount() {
	if len(r.poolReplicas) == 0 {
		return
	}
	sum := r.poolReplicas[0]
	total := 0
	for _, pool := range r.poolReplicas {
		n, err := strconv.Atoi(pool.rawValue)
		if err != nil {
			r.Settings = append(r.Settings, pool) // validation rejects it, with its line
			return
		}
		total += n
	}
	sum.rawValue = strconv.Itoa(total)
	if len(r.poolReplicas) > 1 {
		sum.assignmentPrefix = ""
	}
	r.Settings = append(slices.DeleteFunc(r.Settings, func(s Setting) bool { return s.Key == sum.Key }), sum)
}
