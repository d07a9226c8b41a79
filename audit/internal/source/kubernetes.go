package source

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/txnsim/txnsim/audit/internal/syntax"
	"github.com/txnsim/txnsim/internal/catalog"
)

// resourceFormats names the resources that configure a Kafka client or broker and that the audit does not read, by kind in lower case.
var resourceFormats = map[string]string{
	"kafkamirrormaker":  "MirrorMaker (a KafkaMirrorMaker resource)",
	"kafkamirrormaker2": "MirrorMaker (a KafkaMirrorMaker2 resource)",
	"kafkabridge":       "Strimzi's HTTP bridge (a KafkaBridge resource)",
	"kafka":             "a Kafka resource of an operator other than Strimzi",
	"kafkacluster":      "a KafkaCluster resource of an operator other than Strimzi",
	"kafkatopic":        "a KafkaTopic resource of an operator other than Strimzi",
}

// podPaths are the paths of a pod's specification in a Pod, a controller such as a Deployment, and a CronJob.
var podPaths = [][]string{{"spec"}, {"spec", "template", "spec"}, {"spec", "jobTemplate", "spec", "template", "spec"}}

// variableMap is the keys of a ConfigMap or a Secret that are not files.
type variableMap struct {
	name         string
	variables    []entry
	isReferenced bool
}

// workload is a resource that has a pod.
type workload struct {
	file          string
	resource, pod syntax.Document
}

// readOtherResource reads a resource that is not a Strimzi cluster, node pool or topic.
func (r *reader) readOtherResource(file string, d syntax.Document) error {
	kind := d.Get("kind")
	kindName := strings.ToLower(kind.Value)
	if name := resourceFormats[kindName]; name != "" {
		return &Unsupported{name, Location{file, kind.Line}}
	}
	if kindName == "kafkaconnect" || kindName == "kafkaconnector" {
		r.readConnectResource(file, d)
		return nil
	}
	if kindName == "configmap" || kindName == "secret" {
		return r.readDataResource(file, d, kindName)
	}
	for _, path := range podPaths {
		if pod := d.SelectSubtree(path...); len(pod.SelectSubtree("containers")) > 0 {
			r.workloads = append(r.workloads, workload{file, d, pod})
			return nil
		}
	}
	if values := findBitnamiValues(file, d, "spec", "values"); values != nil {
		return r.readBitnamiValues(values)
	}
	// The items of a List are read one by one, and neither metadata nor status configures anything.
	body := slices.DeleteFunc(slices.Clone(d), func(p syntax.Pair) bool {
		return slices.Contains([]string{"items", "metadata", "status"}, p.Path[0])
	})
	index := newKeyIndex(listEntries(&syntax.File{Name: file, Format: syntax.YAML}, body))
	for _, key := range index.keys {
		_, affectedKeys := index.getAffectedKeys(key, catalog.Any)
		isSpringKey := strings.Contains(catalog.NormalizeName(key.key), "springkafka")
		if len(affectedKeys) > 0 || key.suffix.isConnection() || isSpringKey || brokerVariable.MatchString(key.key) {
			return &Unsupported{"a Kubernetes resource with Kafka settings outside a ConfigMap or a container's env", key.Location}
		}
	}
	if unsupported := r.matchKeys(index); unsupported != nil {
		return unsupported
	}
	return nil
}

var configFileName = regexp.MustCompile(`(?i)\.(properties|ya?ml|json|env|conf|cfg|ini|sql)$`)

// readDataResource reads the files in a ConfigMap or a Secret, and records its other keys as variables.
func (r *reader) readDataResource(file string, d syntax.Document, kind string) error {
	data := d.SelectSubtree("data")
	if kind == "secret" {
		for i, p := range data {
			decoded, _ := base64.StdEncoding.DecodeString(p.Value) // a placeholder for a secret has no settings
			data[i].Value, data[i].IsBlockScalar = string(decoded), false
		}
		data = append(data, d.SelectSubtree("stringData")...)
	}
	variables := &variableMap{name: kind + "/" + d.Get("metadata", "name").Value}
	for _, p := range data {
		if !configFileName.MatchString(p.Key()) {
			variables.variables = append(variables.variables, listEntries(&syntax.File{Name: file, Format: syntax.Env}, syntax.Document{p})...)
			variables.variables[len(variables.variables)-1].separator = ": "
		} else if mayConfigureKafka(p) {
			name := filepath.Join(file, variables.name, p.Key())
			if err := r.readEmbeddedFile(file, name, p); err != nil {
				return err
			}
		}
	}
	r.variableMaps = append(r.variableMaps, variables)
	return nil
}

// mayConfigureKafka reports whether the file in p, a key of a ConfigMap, has a key of a Kafka client or broker.
func mayConfigureKafka(p syntax.Pair) bool {
	if strings.Contains(p.Key(), "log4j") {
		return false
	}
	index := newKeyIndex([]entry{{key: "file", value: p.Value, format: syntax.YAML}})
	return flinkSQLOption.MatchString(p.Value) || kafkaVariable.MatchString(p.Value) || slices.ContainsFunc(index.keys, func(key indexedKey) bool {
		_, affectedKeys := index.getAffectedKeys(key, catalog.Any)
		isFrameworkKey := key.valueMentionsKafka && embeddedFrameworkKey.MatchString(key.key)
		return len(affectedKeys) > 0 || key.suffix.isConnection() || slices.Contains(brokerOnlyKeys, key.suffix.name) && key.valueMentionsKafka || isFrameworkKey
	})
}

var kafkaVariable = regexp.MustCompile(`name: *"?\w*(KAFKA_|BOOTSTRAP_SERVERS)`)

var embeddedFrameworkKey = regexp.MustCompile(`(?i)^(spring|quarkus|mp|micronaut)(\.|$)|^connector\.class$`)

// readEmbeddedFile reads p, a value in file, as a file called name.
func (r *reader) readEmbeddedFile(file, name string, p syntax.Pair) error {
	if flinkSQLOption.MatchString(p.Value) {
		return r.readFlinkSQL(file, strings.Repeat("\n", p.Line)+p.Value)
	}
	if unsupported := matchText(name, p.Value); unsupported != nil {
		return &Unsupported{unsupported.Name, Location{file, p.Line}}
	}
	f, err := syntax.ParseEmbedded(file, name, p)
	if err != nil {
		return err
	}
	return r.readFile(f)
}

// listNameValuePairs returns the variables of a list such as a container's env. One with valueFrom is a placeholder for itself.
func listNameValuePairs(file string, list syntax.Document) (variables []entry) {
	for _, item := range list.SplitChildren() {
		name, value := item.Get("name"), item.Get("value")
		e := entry{key: name.Value, value: value.Value, Location: Location{file, cmp.Or(value.Line, name.Line)}, format: syntax.Env, separator: ": ", owner: file}
		e.isBlockScalar = value.IsBlockScalar
		e.value = dependentVariable.ReplaceAllString(e.value, "$${$1}")
		if len(item.SelectSubtree("valueFrom")) > 0 {
			e.value = "${" + e.key + "}"
		}
		variables = append(variables, e)
	}
	return variables
}

// dependentVariable matches Kubernetes's reference to an earlier variable of the same container.
var dependentVariable = regexp.MustCompile(`\$\((\w+)\)`)

// addContainers adds a service for each container of r.workloads, and for each ConfigMap of variables that no container refers to.
func (r *reader) addContainers() {
	for _, w := range r.workloads {
		for _, list := range []string{"initContainers", "containers"} {
			for index, container := range w.pod.SelectSubtree(list).SplitChildren() {
				r.addContainer(w, fmt.Sprint(w.file, "/", w.resource.Get("metadata", "name").Value, "/", list, index), container, list == "initContainers")
			}
		}
	}
	for _, m := range r.variableMaps {
		if !m.isReferenced && len(m.variables) > 0 {
			s := r.getOrAddService(m.variables[0].File + "/" + m.name)
			s.environment, s.location = m.variables, m.variables[0].Location
			s.isVariableMap = true
		}
	}
}

func (r *reader) addContainer(w workload, name string, container syntax.Document, isInitContainer bool) {
	if len(container) == 0 {
		return
	}
	s := r.getOrAddService(name)
	image := container.Get("image")
	s.location = Location{w.file, container[0].Line}
	s.image = entry{key: "image", value: image.Value, Location: Location{w.file, image.Line}, format: syntax.Env, separator: ": "}
	s.replicas = w.resource.Get("spec", "replicas").Value
	s.isInitContainer = isInitContainer
	for _, field := range []string{"command", "args"} {
		for _, p := range container.SelectSubtree(field) {
			s.addCommand(entry{key: field, value: p.Value, Location: Location{w.file, p.Line}, format: syntax.Env, isBlockScalar: p.IsBlockScalar})
		}
	}
	r.resolveEnvironment(s, w.file, container)
	isPersistent := len(w.resource.SelectSubtree("spec", "volumeClaimTemplates")) > 0
	for _, volume := range w.pod.SelectSubtree("volumes").SplitChildren() {
		isPersistent = isPersistent || slices.ContainsFunc(volume, func(p syntax.Pair) bool { return len(p.Path) > 1 && !slices.Contains(ephemeralVolumes, p.Path[0]) })
	}
	s.isEphemeral = !isPersistent
	s.mounts = slices.Clone(s.commands)
	for _, p := range slices.Concat(container.SelectSubtree("volumeMounts"), w.pod.SelectSubtree("volumes")) {
		s.mounts = append(s.mounts, entry{value: p.Value, Location: Location{w.file, p.Line}})
	}
}

var ephemeralVolumes = []string{"emptyDir", "configMap", "secret", "projected", "downwardAPI", "ephemeral"}

// resolveEnvironment sets s.environment from the envFrom and the env of container, with the ConfigMaps and Secrets that are given.
func (r *reader) resolveEnvironment(s *service, file string, container syntax.Document) {
	for _, source := range container.SelectSubtree("envFrom").SplitChildren() {
		for kind, field := range map[string]string{"configmap": "configMapRef", "secret": "secretRef"} {
			name := source.Get(field, "name")
			m := r.findVariableMap(kind, name.Value)
			location := Location{file, name.Line}
			switch {
			case m != nil:
				m.isReferenced = true
				for _, e := range m.variables {
					e.key = source.Get("prefix").Value + e.key
					s.environment = append(s.environment, e)
				}
			case name.Line > 0 && kind == "secret":
				r.addAssumption(location, "this Secret is not given: assumed that it has no Kafka settings other than credentials.")
			case name.Line > 0:
				s.unreadSource.Location = location
				s.unreadReason = "the ConfigMap of this envFrom is not given, and may hold Kafka settings: add it to the files to audit"
			}
		}
	}
	env := container.SelectSubtree("env")
	variables := listNameValuePairs(file, env)
	i := 0
	for _, item := range env.SplitChildren() {
		for kind, field := range map[string]string{"configmap": "configMapKeyRef", "secret": "secretKeyRef"} {
			m := r.findVariableMap(kind, item.Get("valueFrom", field, "name").Value)
			if m == nil {
				continue
			}
			m.isReferenced = true
			index := slices.IndexFunc(m.variables, func(e entry) bool { return e.key == item.Get("valueFrom", field, "key").Value })
			if index >= 0 {
				variables[i].value, variables[i].Location = m.variables[index].value, m.variables[index].Location
			}
		}
		i++
	}
	s.environment = append(s.environment, variables...)
}

// findVariableMap returns the ConfigMap or Secret called name, or nil if it is not given.
func (r *reader) findVariableMap(kind, name string) *variableMap {
	index := slices.IndexFunc(r.variableMaps, func(m *variableMap) bool { return m.name == kind+"/"+name })
	if index < 0 || name == "" {
		return nil
	}
	return r.variableMaps[index]
}
