package source

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/txnsim/txnsim/audit/internal/syntax"
	"github.com/txnsim/txnsim/internal/catalog"
)

// bitnamiChart describes a range of versions of Bitnami's Kafka chart.
type bitnamiChart struct {
	versions string
	// signature matches a key, joined with dots, that only these versions and later ones have.
	signature *regexp.Regexp
	// release is the Kafka release of the default image in the last of versions.
	release string
	// nodeGroups are the paths of the values for each StatefulSet, and their default replicaCount.
	nodeGroups []nodeGroup
	// configKeys are the values that hold server.properties, as text or as a map, in rising order of precedence.
	// If the first is set, it replaces the chart's generated file, and with it those of the others that are in appendedKeys.
	configKeys, appendedKeys []string
	// fields are the values that the chart passes as KAFKA_CFG_ variables.
	fields []chartField
}

type nodeGroup struct {
	path         []string
	replicaCount string
}

type chartField struct{ name, key, defaultValue string }

var kraftNodeGroups = []nodeGroup{{[]string{"controller"}, "3"}, {[]string{"broker"}, "0"}}

// bitnamiCharts follows values.yaml and the ConfigMap templates of chart versions 32.4, 31.0 and 22.1. The first match applies.
var bitnamiCharts = []bitnamiChart{
	{
		versions: "32", release: "4.0.0", nodeGroups: kraftNodeGroups, configKeys: []string{"config", "overrideConfiguration"},
		signature: regexp.MustCompile(`(?i)^((controller|broker)\.)?overrideConfiguration\b|^(kraftVersion|existingKraftSecret|defaultInitContainers)\b`),
	},
	{
		versions: "24 to 31", release: "3.9", nodeGroups: kraftNodeGroups,
		configKeys: []string{"config", "extraConfig", "extraConfigYaml"}, appendedKeys: []string{"extraConfig", "extraConfigYaml"},
		signature: regexp.MustCompile(`(?i)^(controller|broker)\.(replicaCount|controllerOnly|persistence|extraConfig|heapOpts)|^extraConfig(Yaml)?\b|` +
			`^listeners\.(client|controller|interbroker|external)\.|^sasl\.(client|enabledMechanisms|interbroker)|^externalAccess\.(controller|broker)\.`),
	},
	{
		versions: "23 or earlier", release: "3.5", nodeGroups: []nodeGroup{{nil, "1"}}, configKeys: []string{"config"},
		signature: regexp.MustCompile(`(?i)^(defaultReplicationFactor|offsetsTopicReplicationFactor|autoCreateTopicsEnable|deleteTopicEnable|logRetention\w+|` +
			`allowPlaintextListener|auth\.(clientProtocol|interBrokerProtocol)|kraft\.enabled|externalZookeeper\.servers|zookeeper\.(enabled|replicaCount)|provisioning\.topics)\b`),
		fields: []chartField{
			{"defaultReplicationFactor", "default.replication.factor", "1"},
			{"offsetsTopicReplicationFactor", "offsets.topic.replication.factor", "1"},
			{"transactionStateLogReplicationFactor", "transaction.state.log.replication.factor", "1"},
			{"transactionStateLogMinIsr", "transaction.state.log.min.isr", "1"},
			{"logRetentionBytes", "log.retention.bytes", "1073741824"},
			{"logRetentionHours", "log.retention.hours", ""},
			{"logRetentionCheckIntervalMs", "log.retention.check.interval.ms", ""},
			{"autoCreateTopicsEnable", "auto.create.topics.enable", ""},
			{"maxMessageBytes", "message.max.bytes", "1000012"},
			{"numPartitions", "num.partitions", ""},
		},
	},
}

// helmValues is the values of one release of a bitnamiChart.
type helmValues struct {
	syntax.Document
	chart *bitnamiChart
	file  string
	// prefix is the path of the values in their file: empty, or that of a subchart or a HelmRelease.
	prefix string
}

var (
	bitnamiRepository = regexp.MustCompile(`(?i)^$|bitnami.*/kafka$|^kafka$`)
	kafkaChartKey     = regexp.MustCompile(`(?i)kraft|controllerOnly|^listeners\.|^sasl\.|topic|ReplicationFactor|replication\.factor|insync|^logRetention`)
	otherChartKey     = regexp.MustCompile(`(?i)^(configurationOverrides|cp-kafka|ingress\.controller|controller\.(ingressClass|admissionWebhooks))`)
)

// findBitnamiValues returns the values of Bitnami's Kafka chart in d, at the top or under kafka, or nil.
func findBitnamiValues(file string, d syntax.Document, path ...string) *helmValues {
	for _, root := range [][]string{append(slices.Clone(path), "kafka"), path} {
		values := slices.DeleteFunc(d.SelectSubtree(root...), func(p syntax.Pair) bool { return len(p.Path) == 0 })
		hasKey := func(pattern *regexp.Regexp) bool {
			return slices.ContainsFunc(values, func(p syntax.Pair) bool { return pattern.MatchString(p.Key()) })
		}
		if hasKey(otherChartKey) || !bitnamiRepository.MatchString(values.Get("image", "repository").Value) {
			continue
		}
		index := slices.IndexFunc(bitnamiCharts, func(chart bitnamiChart) bool { return hasKey(chart.signature) })
		mentionsKafka := len(root) > len(path) || kafkaMention.MatchString(filepath.Base(file)) || hasKey(kafkaChartKey) ||
			slices.ContainsFunc(values, func(p syntax.Pair) bool { return kafkaMention.MatchString(p.Value) })
		if index >= 0 && mentionsKafka {
			return &helmValues{values, &bitnamiCharts[index], file, strings.TrimPrefix(strings.Join(root, ".")+".", ".")}
		}
	}
	return nil
}

// getEntry returns the value at path. Its Line is 0 if there is none.
func (v *helmValues) getEntry(path ...string) entry {
	p := v.Get(path...)
	if p.IsNull {
		p.Line = 0
	}
	return entry{key: v.prefix + strings.Join(path, "."), value: p.Value, Location: Location{v.file, p.Line}, format: syntax.YAML, separator: ": ", owner: v.file}
}

// getEntryOrDefault is getEntry, with defaultValue at the first line of the values if there is none.
func (v *helmValues) getEntryOrDefault(defaultValue string, path ...string) entry {
	e := v.getEntry(path...)
	if e.Line == 0 {
		e.value, e.Line = defaultValue, v.Document[0].Line
	}
	return e
}

// readBitnamiValues adds the brokers, the release and the provisioned topics of v.
func (r *reader) readBitnamiValues(v *helmValues) error {
	if strings.EqualFold(v.Get("enabled").Value, "false") {
		return fmt.Errorf("%v: this Kafka chart is disabled, so its values configure no cluster", v.getEntry("enabled").Location)
	}
	r.addAssumption(Location{File: v.file}, "read as the values of Bitnami's Kafka chart, version "+v.chart.versions+".")
	brokerCount := 0
	var countSetting Setting
	for _, group := range v.chart.nodeGroups {
		replicas := v.getEntryOrDefault(group.replicaCount, append(slices.Clone(group.path), "replicaCount")...)
		count, err := strconv.Atoi(replicas.value)
		if err != nil {
			return fmt.Errorf("%v: replicaCount is not an integer", replicas.Location)
		}
		if count == 0 {
			continue
		}
		node, err := r.readNodeGroup(v, group, replicas)
		if err != nil {
			return err
		}
		if node.IsBroker {
			countSetting = replicas.toSetting("cluster.brokers")
			if brokerCount > 0 { // two groups have brokers, so no single line gives their number
				countSetting.assignmentPrefix = ""
			}
			brokerCount += count
		}
	}
	if brokerCount == 0 {
		return fmt.Errorf("%s: the sum of the brokers' replicaCount is 0", v.file)
	}
	countSetting.rawValue = strconv.Itoa(brokerCount)
	r.Settings = append(r.Settings, countSetting)
	r.addChartVersion(v)
	r.readProvisionedTopics(v)
	r.checkChartCommands(v)
	return r.readExtraResources(v)
}

// readExtraResources reads the resources in extraDeploy, each of which is a mapping or the text of one.
func (r *reader) readExtraResources(v *helmValues) error {
	for index, item := range v.SelectSubtree("extraDeploy").SplitChildren() {
		var err error
		if len(item[0].Path) > 0 {
			err = r.readResource(v.file, item)
		} else if mayConfigureKafka(item[0]) {
			err = r.readEmbeddedFile(v.file, v.file+"/extraDeploy/"+index+".yaml", item[0])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) addChartVersion(v *helmValues) {
	tag := v.getEntryOrDefault(v.chart.release, "image", "tag")
	if v.getEntry("image", "tag").Line == 0 {
		r.addAssumption(Location{File: v.file}, "image.tag is not set: assumed Kafka "+tag.value+", the default of the last such chart (--set kafka.version=RELEASE).")
	}
	s := tag.toSetting("kafka.version")
	s.resolve = func(tag string) (string, error) { return getImageVersion("kafka:" + tag) }
	r.Settings = append(r.Settings, s)
}

// readNodeGroup adds the settings of the StatefulSet group, whose replicaCount is replicas, and returns its Instance.
func (r *reader) readNodeGroup(v *helmValues, group nodeGroup, replicas entry) (*Instance, error) {
	getPath := func(names ...string) []string { return slices.Concat(group.path, names) }
	for _, name := range []string{"existingConfigmap", "secretConfig", "existingSecretConfig", "extraEnvVarsCM"} {
		for _, e := range []entry{v.getEntry(name), v.getEntry(getPath(name)...)} {
			if e.value != "" {
				return nil, &Unsupported{"Bitnami's Helm values with " + name, e.Location}
			}
		}
	}
	settings, err := r.listGroupSettings(v, group)
	if err != nil {
		return nil, err
	}
	roles := replicas.toSetting("broker.process.roles")
	roles.rawValue = "broker"
	if slices.Equal(group.path, []string{"controller"}) {
		roles.rawValue = "controller,broker"
		if strings.EqualFold(v.Get(getPath("controllerOnly")...).Value, "true") {
			roles.rawValue = "controller"
		}
	}
	roles.formatSiblingPrefix = v.newKeyFormatter(group)
	if group.path == nil {
		roles.Key = "broker."
	}
	settings = append(settings, roles)
	node := r.getOrAddInstance(ServiceInstance, v.file+"/"+strings.Join(group.path, "."), replicas.Location)
	assignNode(node, settings)
	r.Settings = append(r.Settings, settings...)
	if persistence := v.getEntry(getPath("persistence", "enabled")...); strings.EqualFold(persistence.value, "false") {
		r.addEphemeralStorage(node.IsBroker, persistence.Location, persistence.key+": true")
	}
	return node, nil
}

// newKeyFormatter returns the function that formats the start of a line that adds a broker key to group.
func (v *helmValues) newKeyFormatter(group nodeGroup) func(name string) string {
	return func(name string) string {
		for _, f := range v.chart.fields {
			if f.key == name {
				return v.prefix + f.name + ": "
			}
		}
		if group.path == nil {
			return v.prefix + "extraEnvVars: " + entry{format: syntax.Env, separator: "="}.formatKey("kafka.cfg.", name)
		}
		return v.prefix + v.chart.configKeys[len(v.chart.configKeys)-1] + "." + name + ": "
	}
}

// listGroupSettings returns the broker settings of group, in rising order of precedence.
func (r *reader) listGroupSettings(v *helmValues, group nodeGroup) (settings []Setting, err error) {
	addSetting := func(e entry, name string) {
		k, _ := catalog.FindKey(name, e.isVariable())
		if k.Java&catalog.Broker == 0 {
			r.reportMisspelling(e, name)
			return
		}
		s := e.toSetting("broker." + k.Name)
		s.owner = v.file + "/" + strings.Join(group.path, ".")
		// The chart strips an underscore, which keeps Helm from printing a large number with an exponent.
		s.resolve = func(raw string) (string, error) { return r.variables.expandShell(strings.TrimPrefix(raw, "_")) }
		settings = append(settings, s)
	}
	hasOwnFile := false
	for i, name := range v.chart.configKeys {
		common, err := v.listConfigEntries(name)
		if err != nil {
			return nil, err
		}
		own, err := v.listConfigEntries(append(slices.Clone(group.path), name)...)
		if err != nil {
			return nil, err
		}
		if i == 0 && len(own) > 0 {
			common = nil
		}
		hasOwnFile = hasOwnFile || i == 0 && len(common)+len(own) > 0
		for _, e := range slices.Concat(common, own) {
			if hasOwnFile && slices.Contains(v.chart.appendedKeys, name) {
				r.addNote(e.Location, "the chart ignores %s if config is set.", name)
			} else {
				addSetting(e.entry, e.name)
			}
		}
	}
	variables := slices.Concat(listNameValuePairs(v.file, v.SelectSubtree("extraEnvVars")), listNameValuePairs(v.file, v.SelectSubtree(append(slices.Clone(group.path), "extraEnvVars")...)))
	if v.chart.fields == nil || hasOwnFile {
		// Whether the image applies variables to a mounted server.properties depends on its version.
		r.addUnreadCheck(variables, catalog.Servers)
		r.reportLegacyFields(v)
		return settings, nil
	}
	for _, f := range v.chart.fields {
		if e := v.getEntryOrDefault(f.defaultValue, f.name); e.value != "" {
			addSetting(e, f.key)
		}
	}
	for _, e := range variables {
		if name, ok := strings.CutPrefix(strings.ToUpper(e.key), "KAFKA_CFG_"); ok {
			addSetting(e, name)
		}
	}
	return settings, nil
}

// reportLegacyFields adds a note for each value that only an earlier chart, or one without config, reads.
func (r *reader) reportLegacyFields(v *helmValues) {
	for _, f := range bitnamiCharts[len(bitnamiCharts)-1].fields {
		if e := v.getEntry(f.name); e.Line > 0 {
			r.addNote(e.Location, "the chart ignores %s from version 24, and if config is set.", f.name)
		}
	}
}

// configEntry is an entry of a value that holds server.properties, and the name of its broker key.
type configEntry struct {
	entry
	name string
}

// listConfigEntries returns the keys of the value at path, which is a map or the text of a properties file.
func (v *helmValues) listConfigEntries(path ...string) (list []configEntry, err error) {
	f := &syntax.File{Name: v.file, Format: syntax.YAML, Documents: []syntax.Document{v.SelectSubtree(path...)}}
	prefix := v.prefix + strings.Join(path, ".") + "."
	if text := v.Get(path...); text.Line > 0 {
		prefix = ""
		f, err = syntax.ParseEmbedded(v.file, "server.properties", text)
		if err != nil {
			return nil, err
		}
	}
	for _, e := range listEntries(f, slices.Concat(f.Documents...)) {
		name := e.key
		e.key = prefix + name
		if !e.isNull {
			list = append(list, configEntry{e, name})
		}
	}
	return list, nil
}

// readProvisionedTopics adds the topics that the chart's provisioning job creates.
func (r *reader) readProvisionedTopics(v *helmValues) {
	if !strings.EqualFold(v.Get("provisioning", "enabled").Value, "true") {
		return
	}
	for index := range v.SelectSubtree("provisioning", "topics").SplitChildren() {
		path := []string{"provisioning", "topics", index}
		first := len(r.Settings)
		replicas := v.getEntry(append(path, "replicationFactor")...)
		name := v.getEntry(append(path, "name")...)
		if replicas.Line == 0 {
			replicas = v.getEntryOrDefault("1", "provisioning", "replicationFactor")
		}
		r.Settings = append(r.Settings, replicas.toSetting(replicationFactorKey))
		name.owner += "/" + name.value
		r.readResourceConfig(name, v.Document, "topic", append(path, "config")...)
		for i := first; i < len(r.Settings); i++ {
			r.Settings[i].Topic = cmp.Or(name.value, index)
		}
	}
}

// checkChartCommands reports the Kafka keys in the values that replace or add commands.
func (r *reader) checkChartCommands(v *helmValues) {
	commands := slices.DeleteFunc(slices.Clone(v.Document), func(p syntax.Pair) bool {
		return p.Path[0] == "extraDeploy" || !slices.ContainsFunc(p.Path, func(name string) bool {
			return slices.Contains([]string{"command", "args", "sidecars", "extraProvisioningCommands", "preScript", "postScript"}, name)
		})
	})
	r.addUnreadCheck(listEntries(&syntax.File{Name: v.file, Format: syntax.YAML}, commands), catalog.Servers)
}

// checkOtherValues reports the Kafka keys of f that are outside values, as in an umbrella chart.
func (r *reader) checkOtherValues(f *syntax.File, values *helmValues) {
	isInsideValues := func(e entry) bool { return strings.HasPrefix(strings.ToLower(e.key), values.prefix) }
	r.addUnreadCheck(slices.DeleteFunc(listEntries(f, slices.Concat(f.Documents...)), isInsideValues), catalog.Any)
}
